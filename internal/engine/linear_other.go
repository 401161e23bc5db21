//go:build !unix

package engine

// linearMemory keeps an instance's memory on the Go heap, and doubles it as it grows.
type linearMemory struct {
	buf   []byte
	limit uint64
}

func reserve(limit uint64) (*linearMemory, error) { return &linearMemory{limit: limit}, nil }

func (m *linearMemory) Reallocate(size uint64) []byte {
	if size > m.limit {
		return nil
	}
	if size > uint64(cap(m.buf)) {
		m.buf = append(make([]byte, 0, min(max(size, 2*uint64(cap(m.buf))), m.limit)), m.buf...)
	}
	m.buf = m.buf[:size]
	return m.buf
}

func (m *linearMemory) Free() { m.buf = nil }
