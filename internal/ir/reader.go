package ir

import "math"

// A reader takes numbers, strings and lists from a body. After its first error
// it gives zeroes and empty lists, so callers need not check as they go.
type reader struct {
	body   string // decoded strings share it
	off    int
	err    *FormatError
	shared []string
	// items is how many more items all lists together may claim. Each takes a
	// byte at least, so even nested lists cannot claim more than the body's size.
	items int
	// held counts the bytes of memory that all lists take.
	held int
}

func (r *reader) fail(err *FormatError) {
	if r.err == nil {
		r.err = err
	}
	r.off, r.items = len(r.body), 0
}

func (r *reader) damaged(what string) {
	if r.err == nil {
		r.fail(problem(Damaged, "the package is malformed: %s at byte %d", what, headerSize+r.off))
	}
}

func (r *reader) byte() byte {
	if r.off >= len(r.body) {
		r.damaged("its body ends early")
		return 0
	}
	r.off++
	return r.body[r.off-1]
}

func (r *reader) bool() bool {
	b := r.byte()
	if b > 1 {
		r.damaged("a flag is neither 0 nor 1")
	}
	return b == 1
}

func (r *reader) uint() (n uint64) {
	for shift := 0; ; shift += 7 {
		b := r.byte()
		if shift == 63 && b > 1 {
			r.damaged("a number exceeds 64 bits")
			return 0
		}
		n |= uint64(b&0x7f) << shift
		if b < 0x80 {
			return n
		}
	}
}

func (r *reader) int() int64 {
	n := r.uint()
	return int64(n>>1) ^ -int64(n&1)
}

func (r *reader) uint32() uint32 {
	n := r.uint()
	if n > math.MaxUint32 {
		r.damaged("a number exceeds 32 bits")
		return 0
	}
	return uint32(n)
}

func (r *reader) string() string {
	n := r.uint()
	repeat, n := n&1 == 1, n>>1
	switch {
	case repeat && n < uint64(len(r.shared)):
		return r.shared[n]
	case repeat:
		r.damaged("a string repeats one that does not exist")
	case n > uint64(len(r.body)-r.off):
		r.damaged("a string is longer than the body")
	case n > 0 && len(r.shared) == maxShared:
		r.fail(problem(TooLarge, "the package has more than %d different names and strings", maxShared))
	case n > 0 && r.hold(sizeOf[string]()):
		s := r.body[r.off : r.off+int(n)]
		r.off += len(s)
		r.shared = append(r.shared, s)
		return s
	}
	return ""
}

// maxShared bounds the table of strings that may be repeated.
const maxShared = MaxMembers + MaxData

// A quota is a limit on the items of some lists.
type quota struct {
	what        string
	limit, used int
	// itemSize is the memory that each item takes, if they are alike.
	itemSize int
}

// charge counts n items against q, and reports whether they fit.
func (r *reader) charge(n int, q *quota) bool {
	q.used += n
	if q.used > q.limit {
		r.fail(problem(TooLarge, "the package has more than %d %s", q.limit, q.what))
	}
	return r.hold(n * q.itemSize)
}

// hold counts memory that is about to be allocated, and reports whether it fits.
func (r *reader) hold(bytes int) bool {
	r.held += bytes
	if r.held > MaxDecoded && r.err == nil {
		r.fail(problem(TooLarge, "the package takes more than %d bytes of memory once it is decoded", MaxDecoded))
	}
	return r.err == nil
}

// claim returns n if a list of that many items can follow, or else 0.
func (r *reader) claim(n uint64, q *quota) int {
	if n > uint64(min(r.items, len(r.body)-r.off)) {
		r.damaged("a list is longer than the body")
		return 0
	}
	r.items -= int(n)
	if !r.charge(int(n), q) {
		return 0
	}
	return int(n)
}

// A pool hands out short slices from a few long ones.
type pool[T any] struct {
	free  []T
	chunk int
}

// take returns n zeroes, or nil for none.
func (p *pool[T]) take(n int) []T {
	const smallest, largest = 16, 4096
	switch {
	case n == 0:
		return nil
	case n > largest/8:
		return make([]T, n)
	case n > len(p.free):
		p.chunk = min(max(2*p.chunk, smallest, n), largest)
		p.free = make([]T, p.chunk)
	}
	s := p.free[:n:n]
	p.free = p.free[n:]
	return s
}

// readPooled reads a list, one of many that share a pool and a quota.
func readPooled[T any](r *reader, p *pool[T], q *quota, read func() T) []T {
	n := r.claim(r.uint(), q)
	if !r.hold(n * sizeOf[T]()) {
		return nil
	}
	list := p.take(n)
	for i := range list {
		list[i] = read()
	}
	return list
}

// readTable reads a list that has a limit of its own. It is never nil.
func readTable[T any](r *reader, what string, limit int, read func() T) []T {
	list := make([]T, r.claim(r.uint(), &quota{what: what, limit: limit, itemSize: sizeOf[T]()}))
	for i := range list {
		list[i] = read()
	}
	return list
}
