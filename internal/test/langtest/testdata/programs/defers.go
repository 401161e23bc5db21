// Defer, panic and recover: nested, repeated, and through every kind of call.
package main

import "runtime"

func report(label string, v any) {
	switch v := v.(type) {
	case nil:
		println(label, "nil")
	case string:
		println(label, v)
	case int:
		println(label, v)
	case error:
		println(label, v.Error())
	}
}

type catcher struct{ label string }

func (c catcher) catch() { report(c.label, recover()) }

type embedder struct{ *catcher }

func catchAs[T any](label string) { report(label, recover()) }

func through(arm func()) {
	defer func() { report("escaped", recover()) }()
	arm()
}

func results() (a int, b string) {
	defer func() { a, b = a*2, b+"!" }()
	defer func(n int) { a += n }(a)
	return 21, "done"
}

func unnamed() int {
	defer func() { recover() }()
	defer panic("late")
	return 7
}

func count(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		defer println("iterator ends")
		for i := range n {
			if !yield(i) {
				return
			}
		}
	}
}

func onlyInRange() (total int) {
	for i := range count(3) {
		for j := range count(i) {
			defer func() { total = total*10 + i + j }()
		}
		if i == 2 {
			return 9
		}
	}
	return 1
}

func recoverInRange() (s string) {
	for range count(1) {
		defer func() { s = recover().(string) }()
	}
	panic("from the function")
}

func depth(n int) {
	defer func() {
		if v := recover(); n%2 == 0 {
			panic(v.(int) + 1)
		} else {
			panic(v.(int) * 2)
		}
	}()
	if n == 0 {
		panic(0)
	}
	depth(n - 1)
}

func main() {
	c := catcher{"method"}
	through(func() { defer c.catch(); panic(1) })
	through(func() { f := c.catch; defer f(); panic(2) })
	through(func() { f := (*catcher).catch; defer f(&c); panic(3) })
	through(func() { var i interface{ catch() } = embedder{&c}; defer i.catch(); panic(4) })
	through(func() { var i interface{ catch() } = &c; f := i.catch; defer f(); panic(5) })
	through(func() { defer catchAs[int]("generic"); panic(6) })
	through(func() { defer func() { c.catch() }(); panic("too deep to recover") })
	through(func() { defer recover(); panic("not by defer recover()") })
	through(func() { defer func() { defer recover() }(); panic("but by this") })
	through(func() { defer func() { report("once", recover()); report("twice", recover()) }(); panic(7) })
	through(func() { defer panic("second"); panic("first") })
	through(func() {
		defer func() {
			through(func() { panic("inner") })
			through(func() {})
			report("outer", recover())
		}()
		panic(8)
	})
	through(func() { depth(9) })
	through(func() {
		m, s, ch := map[int]int{1: 1}, []int{1, 2}, make(chan int)
		defer func() { _, open := <-ch; println(len(m), s[0], s[1], open) }()
		defer close(ch)
		defer delete(m, 1)
		defer copy(s, []int{5})
		defer clear(s)
		for i := range 3 {
			defer println("loop", i)
		}
	})
	println(results())
	println(unnamed(), onlyInRange(), recoverInRange())

	done := make(chan bool)
	go func() {
		defer close(done)
		defer func() { report("exit", recover()) }()
		defer func() { defer func() { report("while exiting", recover()) }(); panic(9) }()
		runtime.Goexit()
		println("not reached")
	}()
	<-done
}
