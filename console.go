package cordon

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"
)

// ConsoleWrite is the capability that printing needs, with the effect
// [HostStateWrite]. Every host has its binding; see [WithConsole].
const ConsoleWrite = "console.write"

const (
	// consolePatience is how long a call waits for the console before it takes that to be stalled.
	consolePatience = time.Second
	// consoleBacklog bounds the bytes that wait for a stalled console, each write counting as at least minPrint.
	consoleBacklog, minPrint = 1 << 20, 64
)

// A console writes on a goroutine of its own, so that a call can stop waiting
// for a writer that has stalled. The goroutine lasts while there is text to write.
type console struct {
	stdout, stderr io.Writer

	mu      sync.Mutex
	queue   []*printing // the first is being written
	backlog int
	// stalled is set from when a call stops waiting until the queue is empty. No call waits meanwhile.
	stalled bool
}

// A printing is one write.
type printing struct {
	to   io.Writer
	text string
	// dropped counts the bytes that came next and found no room.
	dropped int
	done    chan struct{}
	failure any // what the writer panicked with
}

type consoleWrite struct {
	ctx    context.Context
	stream int // 1 is standard output
	text   string
}

func (c *console) binding() Binding {
	return Binding{
		ID:         "cordon.console.write",
		Capability: ConsoleWrite,
		Effects:    HostStateWrite,
		Cost:       Cost{Fixed: 500},
		Audit:      AuditSummary,
		Func:       Direct(c.write),
	}
}

// write ignores the writer's errors, as Go's print does.
func (c *console) write(in consoleWrite) (_ struct{}) {
	w, call := c.stderr, HostCallFrom(in.ctx)
	if in.stream == 1 {
		w = c.stdout
	}
	if call.ChargeOutput(int64(len(in.text))) != nil || w == nil || w == io.Discard {
		return
	}
	p := &printing{to: w, text: in.text, done: make(chan struct{})}
	first, waits := c.enqueue(p)
	if !waits {
		return
	}
	// A slow reader holds up a lone writer, as a pipe does. It costs no other plugin its call, nor a served one its state.
	var patience <-chan time.Time
	if !first || call.run.plugin.served {
		patience = time.After(min(consolePatience, time.Until(call.run.deadline)/2))
	}
	select {
	case <-p.done:
		if p.failure != nil {
			panic(p.failure)
		}
		return
	case <-patience:
	case <-call.run.limit().Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stalled = len(c.queue) > 0
	return
}

// enqueue reports whether p is written at once, and whether its call should wait for that.
func (c *console) enqueue(p *printing) (first, waits bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stalled && c.backlog+len(p.text) > consoleBacklog {
		c.queue[len(c.queue)-1].dropped += len(p.text)
		return false, false
	}
	if c.stalled {
		c.backlog += max(len(p.text), minPrint)
	}
	first = len(c.queue) == 0
	c.queue = append(c.queue, p)
	if first {
		go c.drain(p)
	}
	return first, !c.stalled
}

// drain writes p, and passes on to what follows it, even if the writer ends the goroutine.
func (c *console) drain(p *printing) {
	defer func() {
		p.failure = recover()
		if next := c.dequeue(); next != nil {
			go c.drain(next)
		}
		close(p.done)
	}()
	_, _ = io.WriteString(p.to, p.text)
}

// dequeue removes the first write, and returns the next or nil.
func (c *console) dequeue() *printing {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.queue[0]
	c.backlog = max(c.backlog-max(len(p.text), minPrint), 0)
	if p.dropped > 0 {
		c.queue[0] = &printing{to: p.to, text: fmt.Sprintf("\n[cordon: the console stalled, and %d bytes were dropped]\n", p.dropped), done: make(chan struct{})}
		return c.queue[0]
	}
	c.queue[0], c.queue = nil, c.queue[1:]
	if len(c.queue) == 0 {
		c.queue, c.backlog, c.stalled = nil, 0, false
		return nil
	}
	return c.queue[0]
}
