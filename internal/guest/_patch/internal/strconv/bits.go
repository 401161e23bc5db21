package strconv

import "github.com/cordon/cordon/internal/guest/rt"

func float64frombits(b uint64) float64 { return rt.FromBits64(b) }
func float32frombits(b uint32) float32 { return rt.FromBits32(b) }
func float64bits(f float64) uint64     { return rt.Bits64(f) }
func float32bits(f float32) uint32     { return rt.Bits32(f) }
