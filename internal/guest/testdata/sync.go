package main

import (
	"iter"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

func catch(f func()) {
	defer func() {
		switch r := recover().(type) {
		case error:
			println("error:", r.Error())
		case string:
			println("string:", r)
		default:
			println("no panic")
		}
	}()
	f()
}

func locks() {
	var (
		wg               sync.WaitGroup
		mu               sync.Mutex
		rw               sync.RWMutex
		count, a, b, bad int
	)
	for range 8 {
		wg.Go(func() {
			for range 200 {
				mu.Lock()
				n := count
				runtime.Gosched()
				count = n + 1
				mu.Unlock()
				rw.Lock()
				a++
				runtime.Gosched()
				b++
				rw.Unlock()
				rw.RLocker().Lock()
				runtime.Gosched()
				if a != b {
					bad++
				}
				rw.RUnlock()
			}
		})
	}
	wg.Wait()
	println(count, a, bad, mu.TryLock(), mu.TryLock(), rw.TryRLock(), rw.TryRLock(), rw.TryLock())
	catch(wg.Done)
}

func cond() {
	c := sync.NewCond(new(sync.Mutex))
	var wg sync.WaitGroup
	turn := 0
	for i := 4; i >= 0; i-- {
		wg.Go(func() {
			c.L.Lock()
			defer c.L.Unlock()
			for turn != i {
				c.Wait()
			}
			print(i, " ")
			turn++
			c.Broadcast()
		})
	}
	wg.Wait()
	println()
}

func once() {
	var (
		o     sync.Once
		wg    sync.WaitGroup
		ready bool
		early atomic.Int32
	)
	for range 4 {
		wg.Go(func() {
			o.Do(func() { runtime.Gosched(); ready = true })
			if !ready {
				early.Add(1)
			}
		})
	}
	wg.Wait()
	calls := 0
	value := sync.OnceValue(func() int { calls++; return 7 })
	println(early.Load(), value(), value(), calls)
	failing := sync.OnceFunc(func() { calls++; panic("once") })
	catch(failing)
	catch(failing)
	println(calls)
}

// Each of these loops would hang a scheduler that never took a turn away.
func spins() {
	var flag atomic.Bool
	go flag.Store(true)
	for !flag.Load() {
	}
	var mu sync.Mutex
	set := false
	go func() { mu.Lock(); set = true; mu.Unlock() }()
	for done := false; !done; {
		mu.Lock()
		done = set
		mu.Unlock()
	}
	c := make(chan int, 1)
	go func() { c <- 1 }()
	for len(c) == 0 {
	}
	<-c
	go close(c)
	for open := true; open; {
		select {
		case _, open = <-c:
		default:
		}
	}
	println("spun")
}

func fairness() {
	a, b := make(chan int), make(chan int)
	close(a)
	close(b)
	n := 0
	for range 2000 {
		select {
		case <-a:
			n++
		case <-b:
		}
	}
	println(n > 700 && n < 1300)
}

func atomics() {
	var v atomic.Value
	println(v.Load() == nil, v.CompareAndSwap(nil, 1), v.CompareAndSwap(2, 3), v.Swap(4).(int))
	catch(func() { v.Store("x") })
	catch(func() { v.Swap(nil) })
	catch(func() { v.CompareAndSwap("a", 1) })
	var p atomic.Pointer[int]
	println(p.CompareAndSwap(nil, new(5)), *p.Swap(nil), p.Load() == nil)
	var u atomic.Uint32
	println(u.Or(6), u.And(3), u.Add(^uint32(0)))

	var m sync.Map
	_, loaded := m.LoadOrStore("a", 1)
	println(loaded, m.CompareAndSwap("a", 1, 2), m.CompareAndDelete("a", 1))
	m.Range(func(k, v any) bool { println(k.(string), v.(int)); return true })
	pool := sync.Pool{New: func() any { return "new" }}
	println(pool.Get().(string))
}

func pull() {
	next, stop := iter.Pull(slices.Values([]int{1, 2, 3}))
	println(next())
	println(next())
	stop()
	println(next())
	next, _ = iter.Pull(func(yield func(int) bool) { panic("inside") })
	catch(func() { next() })
	done := make(chan bool)
	go func() {
		defer close(done)
		next, _ := iter.Pull(func(yield func(int) bool) { runtime.Goexit() })
		next()
		println("not reached")
	}()
	<-done
}

func goexit() {
	done := make(chan bool)
	go func() {
		defer close(done)
		func() {
			defer func() { println("recovered", recover().(string)) }()
			defer panic("during Goexit")
			defer func() { println(recover() == nil) }()
			runtime.Goexit()
		}()
		println("not reached")
	}()
	<-done
}

func callers() {
	pcs := make([]uintptr, 2)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)])
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		println(f.Function, f.Line)
	}
	pc, _, line, ok := runtime.Caller(1)
	println(runtime.FuncForPC(pc).Name(), line, ok)
}

// A trace taken while recovering shows where the panic began.
func stack() {
	defer func() {
		recover()
		trace := string(debug.Stack())
		println(strings.HasPrefix(trace, "goroutine 1 [running]:\n"), strings.Contains(trace, "\npanic("), strings.Contains(trace, "\nmain.fail()\n\t"))
	}()
	fail()
}

//go:noinline
func fail() { panic("here") }

func main() {
	stack()
	locks()
	cond()
	once()
	spins()
	fairness()
	atomics()
	pull()
	goexit()
	callers()
	catch(func() { panic(nil) })
}
