// Package plugin makes whatever request a test asks.
package plugin

import (
	"context"
	"errors"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/kernel/web"
)

type Request struct {
	Method, URL, Host, Body string
	Header                  map[string][]string
	Timeout                 time.Duration
	// CancelAfter is a URL to get while the request is under way, before canceling it.
	CancelAfter string
}

type Reply struct {
	Code, Error, URL, Proto, Body string
	Status                        int
	Header                        map[string][]string
}

// Do sends all the requests at once.
func Do(ctx context.Context, requests []Request) []Reply {
	replies := make([]Reply, len(requests))
	var wg sync.WaitGroup
	for i, r := range requests {
		wg.Go(func() {
			var err error
			if replies[i], err = do(ctx, r); err != nil {
				replies[i].Code, replies[i].Error = kernel.Code(err), err.Error()
			}
			if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
				replies[i].Code = "context"
			}
		})
	}
	wg.Wait()
	return replies
}

func do(background context.Context, r Request) (Reply, error) {
	ctx, cancel := context.WithCancel(background)
	if r.Timeout > 0 {
		cancel()
		ctx, cancel = context.WithTimeout(background, r.Timeout)
	}
	defer cancel()
	if r.CancelAfter != "" {
		go func() {
			web.Get(background, r.CancelAfter)
			cancel()
		}()
	}
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, strings.NewReader(r.Body))
	if err != nil {
		return Reply{}, err
	}
	req.Header, req.Host = r.Header, r.Host
	resp, err := web.Do(req)
	if err != nil {
		return Reply{}, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return Reply{URL: resp.Request.URL.String(), Proto: resp.Proto, Body: string(body), Status: resp.StatusCode, Header: resp.Header}, err
}

// Hoard starts requests, and takes no reply while it prints.
func Hoard(ctx context.Context, url string, n int) {
	for range n {
		go web.Get(ctx, url)
	}
	runtime.Gosched()
	println()
}

// Echo posts a number as JSON, and then some of the answer as text.
func Echo(ctx context.Context, url string, n int) (string, error) {
	var out struct{ Method, Body string }
	if err := web.PostJSON(ctx, url, map[string]int{"n": n}, &out); err != nil {
		return "", err
	}
	resp, err := web.Post(ctx, url, "text/plain", strings.NewReader(out.Method))
	if err != nil {
		return "", err
	}
	return out.Body + " " + resp.Status, resp.Body.Close()
}

// Overlap counts ticks while a request waits for a second one. Then it sends
// that, and awaits both while a timer that is far off is pending.
func Overlap(ctx context.Context, url string) (events []string) {
	replies := make(chan string)
	get := func() {
		if resp, err := web.Get(ctx, url); err != nil {
			replies <- err.Error()
		} else {
			replies <- resp.Status
		}
	}
	go get()
	for timer := time.NewTimer(time.Millisecond); len(events) < 5; {
		select {
		case reply := <-replies:
			events = append(events, reply)
		case <-timer.C:
			if events = append(events, "tick"); len(events) < 3 {
				timer.Reset(time.Millisecond)
			} else {
				timer.Reset(time.Hour)
				go get()
			}
		}
	}
	return events
}
