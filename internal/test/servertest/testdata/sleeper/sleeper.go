// Package sleeper leaves goroutines and timers behind it.
package sleeper

import "time"

var never = make(chan int)

//cordon:start
func Start() { go func() { <-never }() }

//cordon:stop
func Stop() { go func() { time.Sleep(time.Hour) }() }

func Add(a, b int) int {
	ready := make(chan bool)
	for _, wait := range []func(){
		func() { <-never },
		func() { time.Sleep(time.Hour) },
		func() { <-time.NewTicker(time.Hour).C },
	} {
		go func() {
			ready <- true
			wait()
		}()
		<-ready
	}
	time.AfterFunc(time.Hour+time.Duration(a*1000003), func() { close(never) }) // the tests vary this number
	time.Sleep(10 * time.Microsecond)
	return a + b
}
