// Goroutines, channels and select, in programs whose output no schedule changes.
package main

import "runtime"

func sieve(n int) {
	source := make(chan int)
	go func(out chan<- int) {
		for i := 2; ; i++ {
			out <- i
		}
	}(source)
	var in <-chan int = source
	for range n {
		prime, out := <-in, make(chan int, 2)
		print(prime, " ")
		go func(in <-chan int) {
			for v := range in {
				if v%prime != 0 {
					out <- v
				}
			}
		}(in)
		in = out
	}
	println()
}

type job struct {
	id      int
	payload [40]string
}

func pool() {
	jobs, results, quit := make(chan job), make(chan any), make(chan struct{})
	for range 5 {
		go func() {
			for {
				select {
				case j := <-jobs:
					results <- j.id * len(j.payload[39])
				case <-quit:
					results <- nil
					return
				}
			}
		}()
	}
	total, next, pending := 0, job{payload: [40]string{39: "abc"}}, 100
	for feed := jobs; pending > 0; {
		select {
		case feed <- next:
			if next.id++; next.id == 100 {
				feed = nil
			}
		case r := <-results:
			total += r.(int)
			pending--
		}
	}
	close(quit)
	for range 5 {
		<-results
	}
	println(total)
}

func selects() {
	a, b := make(chan string, 1), make(chan string, 1)
	seen := map[string]bool{}
	for range 200 {
		select {
		case a <- "a":
			seen[<-a] = true
		case b <- "b":
			seen[<-b] = true
		}
	}
	a <- "last"
	close(a)
	for range 2 {
		select {
		case v, ok := <-a:
			println(len(seen), v, ok, len(a), cap(a))
		case <-b:
		}
	}
	go func() { b <- "spun" }()
	for done := false; !done; {
		select {
		case v := <-b:
			println(v)
			done = true
		default:
			runtime.Gosched()
		}
	}
}

func main() {
	sieve(30)
	pool()
	selects()
}
