// Package keeper counts, and keeps its count in the vault between versions.
package keeper

import (
	"context"
	"errors"
	"time"

	"github.com/cordon/cordon/internal/test/servertest/testdata/base"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

type Settings struct{ OnStart, OnStop string }

//cordon:settings
var Config Settings

//cordon:extension worker
type Worker struct {
	Host  town.Host
	Vault town.Vault
	n     int
	open  bool
	// seen says how the last order that watched its context ended.
	seen string
	kept context.Context
}

//cordon:start
func (w *Worker) Start() error {
	w.n, w.open = w.Vault.Load(), true
	return base.Obey(w.Host, Config.OnStart)
}

//cordon:stop
func (w *Worker) Stop() error {
	if err := base.Obey(w.Host, Config.OnStop); err != nil {
		return err
	}
	w.Vault.Save(w.n)
	w.open = false
	return nil
}

func (w *Worker) Count() (version, n int) {
	if !w.open {
		panic("counting while stopped")
	}
	w.n++
	return 3, w.n
}

func (w *Worker) Seen() string { return w.seen }

func (w *Worker) Do(ctx context.Context, order string) (int, error) {
	switch order {
	case "receive":
		<-ctx.Done()
	case "select":
		select {
		case <-ctx.Done():
		case <-time.After(5 * time.Second):
		}
	case "derive":
		child, cancel := context.WithCancel(ctx)
		defer cancel()
		<-child.Done()
		ctx = child
	case "poll":
		for ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
	case "sleep":
		start := time.Now()
		time.Sleep(5 * time.Second)
		w.seen = time.Since(start).String()
		return 3, nil
	case "fetch":
		_ = w.Vault.Fetch(ctx, "wait")
	case "keep":
		w.kept = ctx
		return 3, nil
	case "kept":
		<-ctx.Done()
		ctx = w.kept
	default:
		return 3, base.Obey(w.Host, order)
	}
	w.seen = errors.Join(errors.New(order), ctx.Err()).Error()
	return 3, nil
}

//cordon:on priority=999999
func (w *Worker) OnChat(e town.Chat) error { return base.Obey(w.Host, e.Orders[3]) }

func (w *Worker) Size(b []byte) int { return len(b) }

func (w *Worker) Double(b []byte) int { return len(append(b, b...)) }

func (w *Worker) Make(n int) []byte { return make([]byte, n) }
