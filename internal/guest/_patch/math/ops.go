package math

import "github.com/cordon/cordon/internal/guest/rt"

func Float64frombits(b uint64) float64 { return rt.FromBits64(b) }
func Float32frombits(b uint32) float32 { return rt.FromBits32(b) }
func Float64bits(f float64) uint64     { return rt.Bits64(f) }
func Float32bits(f float32) uint32     { return rt.Bits32(f) }
func Sqrt(x float64) float64           { return rt.Sqrt(x) }
func Abs(x float64) float64            { return rt.Abs(x) }
func Floor(x float64) float64          { return rt.Floor(x) }
func Ceil(x float64) float64           { return rt.Ceil(x) }
func Trunc(x float64) float64          { return rt.Trunc(x) }
