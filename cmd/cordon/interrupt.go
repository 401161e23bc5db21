package main

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cordon/cordon/internal/diag"
)

// interruptGrace is how long the command has to wind up after an interrupt.
const interruptGrace = 5 * time.Second

// An interrupter ends the command's context at a signal, and the process if that does not end in time.
type interrupter struct {
	signals chan os.Signal
	// extra is a time.Duration, which is added to the grace.
	extra atomic.Int64
}

func catchInterrupt() (context.Context, *interrupter) {
	i := &interrupter{signals: make(chan os.Signal, 1)}
	signal.Notify(i.signals, os.Interrupt)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-i.signals
		signal.Stop(i.signals) // a second one ends the process at once
		cancel()
		// Output that no one reads would hold it for ever.
		time.Sleep(interruptGrace)
		time.Sleep(time.Duration(i.extra.Load()))
		os.Exit(status(diag.Errorf(diag.CallCanceled, "interrupted")))
	}()
	return ctx, i
}

// forServer has SIGTERM count as an interrupt, and allows for a shutdown that takes some time. The receiver may be nil.
func (i *interrupter) forServer(shutdown time.Duration) {
	if i != nil {
		i.extra.Store(int64(shutdown))
		signal.Notify(i.signals, syscall.SIGTERM)
	}
}
