package engine

// Allocated returns the bytes that the instance has ever allocated, headers included.
func (m *Memory) Allocated() uint64 { return m.in.allocated() }
