package sync

import "github.com/cordon/cordon/internal/guest/rt"

// A Pool is a stack of values for reuse. A value that lies there through two collections is dropped.
type Pool struct {
	New func() any

	// places says where its values are on each shelf, by the parity of the shelf's number.
	places [2]place
}

// A shelf holds what all pools were given between two collections. The collector
// drops it, so a pool must not refer to it.
type shelf struct {
	number uint64
	stacks [][]any
	// top is the last value that any pool was given, unless that has been taken, and owner is that pool.
	top   any
	owner *Pool
}

type place struct {
	shelf uint64
	index int
}

var shelves uint64

// Put offers x for reuse.
func (p *Pool) Put(x any) {
	recent, _ := rt.Aside(nil)
	if s, _ := recent.(*shelf); s != nil && s.owner == p && s.top == nil {
		s.top = x
	} else if x != nil {
		p.shelve(s, x)
	}
}

// shelve makes x the top of a shelf, which is nil if there is none yet.
func (p *Pool) shelve(s *shelf, x any) {
	if s == nil {
		shelves++
		s = &shelf{number: shelves}
		rt.Aside(s)
	}
	if s.top != nil {
		at := &s.owner.places[s.number%2]
		if at.shelf != s.number {
			*at = place{s.number, len(s.stacks)}
			s.stacks = append(s.stacks, nil)
		}
		stack := &s.stacks[at.index]
		*stack = append(*stack, s.top)
	}
	s.top, s.owner = x, p
}

// Get returns the value put last, or a new one, or nil.
func (p *Pool) Get() (x any) {
	recent, _ := rt.Aside(nil)
	if s, _ := recent.(*shelf); s != nil && s.owner == p && s.top != nil {
		x, s.top = s.top, nil
		return x
	}
	return p.search()
}

func (p *Pool) search() any {
	recent, older := rt.Aside(nil)
	x := p.take(recent)
	if x == nil {
		x = p.take(older)
	}
	if x == nil && p.New != nil {
		x = p.New()
	}
	return x
}

// take removes the pool's last value from a shelf, if there is either.
func (p *Pool) take(aside any) (x any) {
	s, _ := aside.(*shelf)
	if s == nil {
		return nil
	}
	if s.owner == p && s.top != nil {
		x, s.top = s.top, nil
	} else if at := &p.places[s.number%2]; at.shelf == s.number {
		stack := &s.stacks[at.index]
		if last := len(*stack) - 1; last >= 0 {
			x, (*stack)[last], *stack = (*stack)[last], nil, (*stack)[:last]
		}
	}
	return x
}
