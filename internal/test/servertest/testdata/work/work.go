// Package work is all of the plugins service and overlap but their directives.
package work

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/internal/test/servertest/town"
	"github.com/cordon/cordon/kernel"
)

var (
	counts  = map[string]int{}
	jobs    chan chan int
	mailbox = make(chan string)
	lock    sync.Mutex
	flag    atomic.Bool
	next    func() (int, bool)
	give    func(int) bool
	held    <-chan time.Time
	sink    []byte
)

func note(what string) error {
	return kernel.Host[town.Host](context.Background()).Note(context.Background(), what)
}

// Do obeys orders, which semicolons separate. Some take the rest of theirs as another.
func Do(ctx context.Context, orders string) (result string, err error) {
	for order := range strings.SplitSeq(orders, ";") {
		if result, err = do(ctx, order); err != nil {
			break
		}
	}
	return result, err
}

func do(ctx context.Context, order string) (string, error) {
	verb, rest, _ := strings.Cut(order, " ")
	first, then, _ := strings.Cut(rest, " ")
	d, _ := time.ParseDuration(first)
	n, _ := strconv.Atoi(first)
	later := func(order string) { _, _ = do(context.Background(), order) }
	switch verb {
	case "":
	case "go":
		go later(rest)
	case "every":
		go func() {
			for range time.Tick(d) {
				later(then)
			}
		}()
	case "after":
		time.AfterFunc(d, func() { later(then) })
	case "sleep":
		time.Sleep(d)
		return do(ctx, then)
	case "hold":
		held = time.After(d)
	case "held":
		return strconv.Itoa(len(held)), nil
	case "count":
		counts[rest]++
		fallthrough
	case "read":
		return strconv.Itoa(counts[rest]), nil
	case "note":
		return "", note(rest)
	case "fetch":
		if err := fetch(ctx, first); err != nil {
			return "", err
		}
		return do(ctx, then)
	case "compute":
		sum := 0
		for i := range n {
			sum += i * i % 7
		}
		return strconv.Itoa(sum), nil
	case "allocate":
		sink = make([]byte, n)
	case "serve":
		jobs = make(chan chan int)
		go func() {
			for reply := range jobs {
				later(rest)
				reply <- 1
			}
		}()
	case "ask":
		reply := make(chan int)
		jobs <- reply
		<-reply
	case "receive":
		select {
		case text := <-mailbox:
			return text, nil
		case <-ctx.Done():
			counts[ctx.Err().Error()]++
			return "", ctx.Err()
		}
	case "send":
		mailbox <- rest
	case "locked":
		lock.Lock()
		defer lock.Unlock()
		return do(ctx, rest)
	case "raise":
		flag.Store(true)
	case "await":
		for !flag.Load() {
		}
	case "pull":
		if next == nil {
			next, _ = iter.Pull(func(yield func(int) bool) {
				for i := 0; note("pulled") == nil && yield(i); i++ {
				}
			})
		}
		i, _ := next()
		return strconv.Itoa(i), nil
	case "take":
		take, _ := iter.Pull(func(yield func(int) bool) {
			give = yield
			select {}
		})
		i, _ := take()
		return strconv.Itoa(i), nil
	case "give":
		give(n)
	case "goroutines":
		return strconv.Itoa(runtime.NumGoroutine()), nil
	case "spin":
		for {
		}
	case "yield":
		for {
			runtime.Gosched()
		}
	case "block":
		select {}
	case "panic":
		panic("as ordered")
	default:
		return "", errors.New("unknown order " + verb)
	}
	return "", nil
}
