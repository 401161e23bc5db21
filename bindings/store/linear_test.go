package store_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
)

var accounts = []string{"a", "b", "c"}

// A request is a call of package bank, on accounts.
type request struct {
	export, key, other string
	old, value         int64
}

// A ledger is the store's state. A missing account is not in it.
type ledger = map[string]int64

func (q request) perform(h *cordon.Handle) (string, error) {
	var result any
	var err error
	switch key := "account/" + q.key; q.export {
	case "Get":
		result, err = try[string](h, q.export, key)
	case "Add":
		result, err = try[int64](h, q.export, key, q.value)
	case "Swap":
		result, err = try[bool](h, q.export, key, strconv.FormatInt(q.old, 10), strconv.FormatInt(q.value, 10))
	case "Delete":
		err = do(h, q.export, key)
	case "Move":
		result, err = try[int64](h, q.export, q.key, q.other, "")
	case "Accounts":
		result, err = try[ledger](h, q.export)
	}
	return fmt.Sprint(result), err
}

func (q request) model(l ledger) (result any) {
	key := "account/" + q.key
	n, found := l[key]
	switch q.export {
	case "Get":
		if !found {
			return ""
		}
		return n
	case "Add":
		l[key] += q.value
		return l[key]
	case "Swap":
		if found && n == q.old {
			l[key] = q.value
		}
		return found && n == q.old
	case "Delete":
		delete(l, key)
	case "Move":
		l[key]--
		l["account/"+q.other]++
		l["moves"]++
		return l["moves"]
	case "Accounts":
		all := maps.Clone(l)
		delete(all, "moves")
		return all
	}
	return nil
}

var bankModel = porcupine.Model{
	Init:  func() any { return ledger{} },
	Equal: func(a, b any) bool { return maps.Equal(a.(ledger), b.(ledger)) },
	Step: func(state, input, output any) (bool, any) {
		next := maps.Clone(state.(ledger))
		return fmt.Sprint(input.(request).model(next)) == output.(string), next
	},
}

// eachServing runs a test on each back end, with a pool and with calls that overlap, while the plugin is upgraded again and again.
func eachServing(t *testing.T, test func(*testing.T, *cordon.Handle)) {
	for name, backend := range map[string]func() store.Backend{"memory": store.Memory, "bolt": func() store.Backend { return durable(t) }} {
		for kind, pkg := range map[string][]byte{"pool": bank(), "concurrent": concurrentBank()} {
			t.Run(name+" "+kind, func(t *testing.T) {
				r := newRig(t, backend(), policy.AllowAsync())
				h, ended := r.install("p", pkg, cordon.WithPooledInstances(3)), make(chan struct{})
				var upgrader sync.WaitGroup
				defer upgrader.Wait()
				defer close(ended)
				upgrader.Go(func() {
					for {
						select {
						case <-ended:
							return
						case <-time.After(5 * time.Millisecond):
							if err := r.Install(t.Context(), "p", pkg); err != nil {
								t.Error(err)
							}
						}
					}
				})
				test(t, h)
			})
		}
	}
}

func TestHistoriesAreLinearizable(t *testing.T) {
	const clients, each = 6, 120
	exports := []string{"Get", "Get", "Add", "Swap", "Delete", "Move", "Move", "Accounts"}
	eachServing(t, func(t *testing.T, h *cordon.Handle) {
		history, start := make([]porcupine.Operation, clients*each), time.Now()
		var all sync.WaitGroup
		for client := range clients {
			all.Go(func() {
				r := rand.New(rand.NewPCG(7, uint64(client)))
				for i := range each {
					q := request{exports[r.IntN(len(exports))], accounts[r.IntN(3)], accounts[r.IntN(3)], r.Int64N(3) - 1, r.Int64N(3) - 1}
					called := time.Since(start)
					result, err := q.perform(h)
					if err != nil {
						t.Error(err)
					}
					history[client*each+i] = porcupine.Operation{ClientId: client, Input: q, Call: int64(called), Output: result, Return: int64(time.Since(start))}
				}
			})
		}
		all.Wait()
		if got := porcupine.CheckOperationsTimeout(bankModel, history, 5*time.Minute); got != porcupine.Ok {
			t.Errorf("the history is %s", got)
		}
	})
}

func TestNoTransactionSeesHalfOfAnother(t *testing.T) {
	eachServing(t, func(t *testing.T, h *cordon.Handle) {
		var all sync.WaitGroup
		for client := range 6 {
			all.Go(func() {
				for i := range 60 {
					err := do(h, "Audit", accounts)
					if client%2 == 0 && err == nil {
						err = do(h, "Move", accounts[i%3], accounts[(i+client+1)%3], "")
					}
					if err != nil {
						t.Error(err)
						return
					}
				}
			})
		}
		all.Wait()
	})
}
