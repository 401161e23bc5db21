package sync

// poolSize bounds what a Pool keeps, since the collector never empties one.
const poolSize = 16

// A Pool is a stack of values for reuse.
type Pool struct {
	New func() any

	free []any
}

// Put offers x for reuse.
func (p *Pool) Put(x any) {
	if x != nil && len(p.free) < poolSize {
		p.free = append(p.free, x)
	}
}

// Get returns the value put last, or a new one, or nil.
func (p *Pool) Get() (x any) {
	if last := len(p.free) - 1; last >= 0 {
		x, p.free[last], p.free = p.free[last], nil, p.free[:last]
	} else if p.New != nil {
		x = p.New()
	}
	return x
}
