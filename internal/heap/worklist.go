package heap

// A worklist is a stack of addresses that can hold one for every object of a
// heap. It grows a block at a time, so that it never copies or leaves garbage.
type worklist struct {
	top         []Addr
	full, spare [][]Addr
}

func (w *worklist) push(at Addr) {
	const block = 4096
	if len(w.top) == block {
		w.full = append(w.full, w.top)
		if n := len(w.spare); n > 0 {
			w.top, w.spare = w.spare[n-1], w.spare[:n-1]
		} else {
			w.top = make([]Addr, 0, block)
		}
	}
	w.top = append(w.top, at)
}

func (w *worklist) pop() (at Addr, ok bool) {
	if len(w.top) == 0 {
		n := len(w.full)
		if n == 0 {
			return 0, false
		}
		w.spare = append(w.spare, w.top)
		w.top, w.full = w.full[n-1], w.full[:n-1]
	}
	at, w.top = w.top[len(w.top)-1], w.top[:len(w.top)-1]
	return at, true
}

// trim lets go of the blocks of an empty list, but for one.
func (w *worklist) trim() { w.full, w.spare = nil, nil }
