package main

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Nothing here depends on how fast the machine is.
func main() {
	start := time.Now()
	time.Sleep(2 * time.Millisecond)
	println(time.Since(start) >= 2*time.Millisecond, start.Year() > 2000)

	never := time.NewTimer(time.Hour)
	select {
	case <-never.C:
		println("too early")
	case t := <-time.After(time.Millisecond):
		println(t.After(start))
	}
	println(never.Reset(time.Nanosecond))
	time.Sleep(time.Millisecond)
	println(never.Stop(), never.Stop())
	select {
	case <-never.C:
		println("stale")
	default:
	}

	var wg sync.WaitGroup
	var stopped []*time.Timer
	for i := range 40 {
		wg.Add(1)
		time.AfterFunc(time.Duration(i*7%5)*time.Millisecond, wg.Done)
		stopped = append(stopped, time.AfterFunc(time.Duration(1+i*3%7)*time.Hour, func() { println("rang") }))
	}
	for _, t := range stopped {
		t.Stop()
	}
	wg.Wait()

	ticker := time.NewTicker(time.Millisecond)
	a, b := <-ticker.C, <-ticker.C
	ticker.Stop()
	println(b.After(a))

	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), start, 1), time.Millisecond)
	defer cancel()
	for ctx.Err() == nil {
	}
	println(errors.Is(ctx.Err(), context.DeadlineExceeded), ctx.Value(start).(int))

	vienna, err := time.LoadLocation("Europe/Vienna")
	println(time.Unix(1720000000, 0).In(vienna).String(), err == nil)
	_, err = time.LoadLocation("Nowhere/Land")
	println(err.Error())
}
