package rt

// A Select is one execution of a select statement: a new Select, then
// [Chan.SendCase] or [Chan.RecvCase] for each case in order, then [Select.Wait],
// or [Select.Poll] if there is a default.
type Select struct {
	first, last *waiter
	chosen      *waiter
}

// A Case is a send or a receive, with its value.
type Case[T any] struct {
	value T // the translator may read this as field 0
	owner *Chan[T]
	waiter
}

func (c *Chan[T]) newCase(send bool, v T) *Case[T] {
	k := &Case[T]{value: v, owner: c}
	k.op, k.send = k, send
	if c != nil {
		k.channel = &c.channel
	}
	return k
}

// SendCase adds the case c <- v to s.
func (c *Chan[T]) SendCase(s *Select, v T) { s.add(&c.newCase(true, v).waiter) }

// RecvCase adds the case <-c to s.
func (c *Chan[T]) RecvCase(s *Select) *Case[T] {
	var zero T
	k := c.newCase(false, zero)
	s.add(&k.waiter)
	return k
}

// Value returns what a receive got, or zero if another case was chosen.
func (k *Case[T]) Value() T { return k.value }

func (k *Case[T]) perform() {
	if k.send {
		k.owner.put(k.value)
	} else {
		k.value, k.ok = k.owner.take()
	}
}

func (s *Select) add(w *waiter) {
	w.group = s
	if s.first == nil {
		s.first = w
	} else {
		s.last.sibling = w
	}
	s.last = w
}

// dice is the state of the fixed sequence that chooses among ready cases.
var dice uint64

// roll returns a number below n.
func roll(n int) int {
	dice += golden
	return int(HashWord(0, dice) >> 32 * uint64(n) >> 32)
}

// Poll performs one of the cases that can proceed, each as likely as another,
// and returns its number. It returns -1 if none can.
func (s *Select) Poll() int {
	Tick()
	ready := 0
	for w := s.first; w != nil; w = w.sibling {
		if c := w.channel; c != nil && (w.send && c.canSend() || !w.send && c.canRecv()) {
			ready++
			if ready == 1 || roll(ready) == 0 {
				s.chosen = w
			}
		}
	}
	if ready == 0 {
		return -1
	}
	s.chosen.op.perform()
	return s.index()
}

// Wait is like Poll, but waits until a case can proceed.
func (s *Select) Wait() int {
	if i := s.Poll(); i >= 0 {
		return i
	}
	if s.first == nil {
		Park("select (no cases)")
	}
	for w := s.first; w != nil; w = w.sibling {
		if w.channel != nil {
			w.enqueue()
		}
	}
	Park("select")
	s.chosen.check()
	return s.index()
}

// Received reports whether the chosen case received a value that was sent.
func (s *Select) Received() bool { return s.chosen != nil && !s.chosen.send && s.chosen.ok }

// withdraw takes every case off its channel, once another goroutine has completed one.
func (s *Select) withdraw(chosen *waiter) {
	s.chosen = chosen
	for w := s.first; w != nil; w = w.sibling {
		if w.channel != nil {
			w.dequeue()
		}
	}
}

func (s *Select) index() (i int) {
	for w := s.first; w != s.chosen; w = w.sibling {
		i++
	}
	return i
}
