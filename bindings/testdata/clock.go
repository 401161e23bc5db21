// Package plugin uses the clock and random numbers.
package plugin

import (
	"context"
	oldrand "math/rand"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"
)

// Day tells what happens in a day of timers, and when.
func Day() (events []string) {
	note := func(what string) { events = append(events, time.Now().Format("15:04 ")+what) }
	ctx, cancel := context.WithTimeout(context.Background(), 23*time.Hour)
	defer cancel()
	go func() {
		time.Sleep(9 * time.Hour)
		note("woke")
	}()
	time.AfterFunc(90*time.Minute, func() { note("rang") })
	time.AfterFunc(time.Hour, func() { note("stopped") }).Stop()
	for ticks := time.Tick(8 * time.Hour); ; {
		select {
		case <-ticks:
			note("tick")
		case <-ctx.Done():
			note(ctx.Err().Error())
			return events
		}
	}
}

// Race depends on both the clock and the source in every way that it can.
func Race() (trace []string) {
	var wg sync.WaitGroup
	for range 10 {
		wg.Go(func() {
			time.Sleep(rand.N(time.Millisecond))
			trace = append(trace, time.Now().Format(time.RFC3339Nano), strconv.Itoa(oldrand.Int()))
		})
	}
	wg.Wait()
	return append(trace, strconv.Itoa(Spin(time.Millisecond)))
}

// Spin counts the turns of a loop that never blocks, until a timeout.
func Spin(d time.Duration) (turns int) {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	for ; ctx.Err() == nil; turns++ {
	}
	return turns
}

// Late counts the turns of a loop that begin after its context's deadline.
func Late(d time.Duration) (turns int) {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	for deadline, _ := ctx.Deadline(); ctx.Err() == nil; {
		if time.Now().After(deadline) {
			turns++
		}
	}
	return turns
}

// Sleep returns how long it took.
func Sleep(d time.Duration) time.Duration {
	start := time.Now()
	time.Sleep(d)
	return time.Since(start)
}
