package sync

import "github.com/cordon/cordon/internal/guest/rt"

// A Once does one thing once.
type Once struct {
	started, done bool
	waiting       rt.Queue
}

// Do calls f if it is the first call. No call returns before that one has.
func (o *Once) Do(f func()) {
	if !o.done {
		o.first(f)
	}
}

func (o *Once) first(f func()) {
	if o.started {
		o.waiting.Wait("sync.Mutex.Lock")
		return
	}
	o.started = true
	defer o.finish()
	f()
}

func (o *Once) finish() {
	o.done = true
	o.waiting.WakeAll()
}

// OnceFunc returns a function that calls f the first time. If f panics, every call does.
func OnceFunc(f func()) func() {
	var (
		once     Once
		returned bool
		failure  any
	)
	run := func() {
		defer func() {
			f = nil
			if !returned {
				failure = recover()
				panic(failure)
			}
		}()
		f()
		returned = true
	}
	return func() {
		once.Do(run)
		if !returned {
			panic(failure)
		}
	}
}

// OnceValue is like OnceFunc, and keeps f's result.
func OnceValue[T any](f func() T) func() T {
	var v T
	run := OnceFunc(func() { v = f() })
	return func() T {
		run()
		return v
	}
}

// OnceValues is like OnceFunc, and keeps f's results.
func OnceValues[T1, T2 any](f func() (T1, T2)) func() (T1, T2) {
	var (
		v1 T1
		v2 T2
	)
	run := OnceFunc(func() { v1, v2 = f() })
	return func() (T1, T2) {
		run()
		return v1, v2
	}
}
