// Package plugin implements zoo.Keeper. Tests run it both natively and in the sandbox.
package plugin

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cordon/cordon/internal/test/contracttest/zoo"
	"github.com/cordon/cordon/kernel"
)

type base struct {
	Host zoo.Host // injected, though its struct is embedded and unexported
	n    int
}

// Count is an export by promotion.
func (b *base) Count() int {
	b.n++
	return b.n
}

// Keeper implements zoo.Keeper.
//
//cordon:extension keeper
type Keeper struct {
	base
	sync.Mutex
}

// Relay sends v through the host.
func (k *Keeper) Relay(v zoo.All) zoo.All { return k.Host.Echo(v) }

// Several reaches the host the other way.
func (*Keeper) Several(ctx context.Context, n int, times ...time.Time) (string, int, []time.Time, error) {
	return kernel.Host[zoo.Host](ctx).Several(ctx, n+1, "plugin", times...)
}

// Inspect says what the plugin sees of a binding's failure.
func (k *Keeper) Inspect(kind string) (code, message string, matches, zero bool) {
	at, counts, err := k.Host.Fail(kind)
	if e := (*kernel.Error)(nil); errors.As(err, &e) {
		code, message = e.Code, e.Message
	}
	return code, message, errors.Is(err, &kernel.Error{Code: "zoo.closed"}), at.IsZero() && counts == nil
}

type wrapped struct{ error }

func (w wrapped) Error() string { return "wrapped: " + w.error.Error() }
func (w wrapped) Unwrap() error { return w.error }

// Pass returns a binding's error, wrapped.
func (k *Keeper) Pass(kind string) error {
	if _, _, err := k.Host.Fail(kind); err != nil {
		return wrapped{err}
	}
	return nil
}

// Feed uses one sub-service twice.
func (k *Keeper) Feed(pen string, since time.Time, ids []int) (string, error) {
	p := k.Host.Pen(context.Background(), pen, since)
	if _, err := p.Animal().Feed(nil); err != nil {
		return "", err
	}
	return p.Animal(ids...).Feed(map[string]int{"hay": 2})
}

// Meet makes n async calls at once, and adds their results.
func (k *Keeper) Meet(n int) (sum int) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() {
			if got, err := k.Host.Meet(context.Background(), i); err == nil {
				k.Lock()
				defer k.Unlock()
				sum += got
			}
		})
	}
	wg.Wait()
	return sum
}

// Cycle tries to send a value that contains itself.
func (k *Keeper) Cycle(kind string) *zoo.Node {
	defer func() { _ = recover() }()
	var v zoo.All
	node := &zoo.Node{}
	switch kind {
	case "result":
		node.Next = node
		return node
	case "pointer":
		node.Next, v.Node = node, node
	case "branches":
		node.Named, v.Node = map[string]*zoo.Node{"a": node, "b": node}, node
	case "map":
		v.Tree = zoo.Tree{}
		v.Tree["self"] = v.Tree
	case "slice":
		v.Forest = zoo.Forest{{}}
		v.Forest[0][0] = v.Forest
	case "plain":
		v.Chain = &zoo.Chain{}
		v.Chain.Next = v.Chain
	}
	k.Host.Echo(v)
	return nil
}
