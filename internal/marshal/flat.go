package marshal

import (
	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
)

var flatKinds = map[op]ir.Kind{
	opBool: ir.Bool, op8: ir.Uint8, op16: ir.Uint16, op32: ir.Uint32, op64: ir.Uint64, opFloat32: ir.Float32, opFloat64: ir.Float64,
}

// Flat returns a quicker way to copy a tuple, or nil unless it is of numbers and strings that would never pass a limit on size.
func (c *Codec) Flat(limit int64) *heap.Flat {
	if int64(c.hostSize) > limit {
		return nil
	}
	flat := new(heap.Flat)
	for _, f := range c.fields {
		move := heap.Move{Host: f.hostOffset, At: f.offset, Kind: flatKinds[f.op]}
		switch flat.End = max(flat.End, f.offset+f.size); {
		case f.op == opString && int64(c.hostSize)+heap.FlatText <= limit:
			flat.Strings = append(flat.Strings, move)
		case move.Kind != 0:
			flat.Numbers = append(flat.Numbers, move)
		default:
			return nil
		}
	}
	return flat
}

// FailedAt returns the offset, in a list of results, of the byte that is not zero if they hold an error.
func (s *ErrorSlot) FailedAt() uint32 { return s.failed }
