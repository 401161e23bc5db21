package rt

// A Chan is the representation of chan T, and a nil *Chan is the nil channel.
// make is new, then [Chan.Init].
type Chan[T any] struct {
	channel
	ring []T // grows on demand, up to size
	head int
}

// A channel is the part of a Chan that does not depend on its elements.
type channel struct {
	size, count        int
	closed             bool
	senders, receivers waiters
}

// A waiter is a send or a receive that may have to wait.
type waiter struct {
	op         operation // the Case that holds it
	channel    *channel
	send       bool
	ok         bool // it was completed by a communication, not by a close
	g          *G
	group      *Select // nil unless it is a case of a select
	prev, next *waiter // among the channel's senders or receivers
	sibling    *waiter // the next case of the select
}

// An operation is a *Case of any type.
type operation interface{ perform() }

type waiters struct{ head, tail *waiter }

func (w *waiter) queue() *waiters {
	if w.send {
		return &w.channel.senders
	}
	return &w.channel.receivers
}

func (w *waiter) enqueue() {
	q := w.queue()
	w.g = current
	w.prev = q.tail
	if w.prev == nil {
		q.head = w
	} else {
		w.prev.next = w
	}
	q.tail = w
}

func (w *waiter) dequeue() {
	q := w.queue()
	if w.prev == nil {
		q.head = w.next
	} else {
		w.prev.next = w.next
	}
	if w.next == nil {
		q.tail = w.prev
	} else {
		w.next.prev = w.prev
	}
	w.prev, w.next = nil, nil
}

// complete readies w's goroutine, and withdraws the other cases of its select.
func (w *waiter) complete(ok bool) {
	w.ok = ok
	if w.group == nil {
		w.dequeue()
	} else {
		w.group.withdraw(w)
	}
	Ready(w.g)
}

func (w *waiter) wait(reason string) {
	w.enqueue()
	Park(reason)
	w.check()
}

// check panics if w is a send that a close completed.
func (w *waiter) check() {
	if w.send && !w.ok {
		Fail("send on closed channel")
	}
}

func (c *channel) canSend() bool { return c.closed || c.count < c.size || c.receivers.head != nil }
func (c *channel) canRecv() bool { return c.closed || c.count > 0 || c.senders.head != nil }

func (c *channel) close() {
	if c.closed {
		Fail("close of closed channel")
	}
	c.closed = true
	for c.receivers.head != nil {
		c.receivers.head.complete(false)
	}
	for c.senders.head != nil {
		c.senders.head.complete(false)
	}
}

// maxChanSize is about where Go's own buffers outgrow the address space.
const maxChanSize = 1 << 45

// Init sets the capacity of a new channel.
func (c *Chan[T]) Init(size int) {
	if size < 0 || size > maxChanSize && !c.weightless() {
		Fail("makechan: size out of range")
	}
	c.size = size
}

// weightless reports whether elements take no room.
func (*Chan[T]) weightless() bool {
	pair := make([]T, 2)
	return Addr(&pair[0]) == Addr(&pair[1])
}

// Len is len(c).
func (c *Chan[T]) Len() int {
	if c == nil {
		return 0
	}
	Tick()
	return c.count
}

// Cap is cap(c).
func (c *Chan[T]) Cap() int {
	if c == nil {
		return 0
	}
	return c.size
}

// Close is close(c).
func (c *Chan[T]) Close() {
	if c == nil {
		Fail("close of nil channel")
	}
	c.close()
}

// Send is c <- v.
func (c *Chan[T]) Send(v T) {
	Tick()
	switch {
	case c == nil:
		Park("chan send (nil chan)")
	case c.canSend():
		c.put(v)
	default:
		c.newCase(true, v).wait("chan send")
	}
}

// Recv is <-c.
func (c *Chan[T]) Recv() (v T, ok bool) {
	Tick()
	if c == nil {
		Park("chan receive (nil chan)")
	}
	if c.canRecv() {
		return c.take()
	}
	k := c.newCase(false, v)
	k.wait("chan receive")
	return k.value, k.ok
}

// put sends on a channel that canSend.
func (c *Chan[T]) put(v T) {
	if c.closed {
		Fail("send on closed channel")
	}
	if w := c.receivers.head; w != nil {
		w.op.(*Case[T]).value = v
		w.complete(true)
		return
	}
	c.buffer(v)
}

func (c *Chan[T]) buffer(v T) {
	if c.count == len(c.ring) {
		ring := make([]T, min(c.size, max(4, 2*c.count)))
		copy(ring[copy(ring, c.ring[c.head:]):], c.ring[:c.head])
		c.ring, c.head = ring, 0
	}
	i := c.head + c.count
	if i >= len(c.ring) {
		i -= len(c.ring)
	}
	c.ring[i] = v
	c.count++
}

// take receives from a channel that canRecv.
func (c *Chan[T]) take() (v T, ok bool) {
	if c.count > 0 {
		v, c.ring[c.head], ok = c.ring[c.head], v, true
		c.count--
		c.head++
		if c.head == len(c.ring) {
			c.head = 0
		}
	}
	if w := c.senders.head; w != nil {
		if sent := w.op.(*Case[T]).value; ok {
			c.buffer(sent)
		} else {
			v, ok = sent, true
		}
		w.complete(true)
	}
	return v, ok
}
