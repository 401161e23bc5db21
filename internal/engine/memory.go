package engine

import (
	"iter"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
)

// An Addr is an offset in an instance's linear memory.
type Addr = abi.Addr

// Memory is a run as an extern or an exchange sees it, until that returns.
type Memory = Run

// Load is [heap.Heap.Load].
func (r *Run) Load(addr Addr, size uint32) uint64 { return r.in.heap.Load(addr, size) }

// Store is [heap.Heap.Store].
func (r *Run) Store(addr Addr, size uint32, v uint64) { r.in.heap.Store(addr, size, v) }

// Load64 is [heap.Heap.Load64].
func (r *Run) Load64(addr Addr) uint64 { return r.in.heap.Load64(addr) }

// Store64 is [heap.Heap.Store64].
func (r *Run) Store64(addr Addr, v uint64) { r.in.heap.Store64(addr, v) }

// Load8 is [heap.Heap.Load8].
func (r *Run) Load8(addr Addr) byte { return r.in.heap.Load8(addr) }

// Read is [heap.Heap.Read].
func (r *Run) Read(addr Addr, dst []byte) { r.in.heap.Read(addr, dst) }

// Bytes is [heap.Heap.Bytes].
func (r *Run) Bytes(addr Addr, n uint32) []byte { return r.in.heap.Bytes(addr, n) }

// String is [heap.Heap.String].
func (r *Run) String(addr Addr, n uint32) string { return r.in.heap.String(addr, n) }

// Write is [heap.Heap.Write].
func (r *Run) Write(addr Addr, b []byte) { r.in.heap.Write(addr, b) }

// Alloc is [heap.Heap.Alloc].
func (r *Run) Alloc(elem ir.TypeID, n int) Addr { return r.in.heap.Alloc(elem, n) }

// AllocString is [heap.Heap.AllocString].
func (r *Run) AllocString(s string) Addr { return r.in.heap.AllocString(s) }

// Allocated is [heap.Heap.Allocated].
func (r *Run) Allocated() uint64 { return r.in.heap.Allocated() }

// Allocations is [heap.Heap.Pinned].
func (r *Run) Allocations() iter.Seq2[Addr, uint32] { return r.in.heap.Pinned() }

// Owner returns Config.Owner.
func (r *Run) Owner() any { return r.in.cfg.Owner }
