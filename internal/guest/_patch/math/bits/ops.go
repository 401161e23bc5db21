package bits

import "github.com/cordon/cordon/internal/guest/rt"

var (
	overflowError error = rt.Fault("runtime error: integer overflow")
	divideError   error = rt.Fault("runtime error: integer divide by zero")
)

func LeadingZeros(x uint) int             { return rt.Clz(uint64(x)) }
func LeadingZeros64(x uint64) int         { return rt.Clz(x) }
func Len(x uint) int                      { return 64 - rt.Clz(uint64(x)) }
func Len8(x uint8) int                    { return 64 - rt.Clz(uint64(x)) }
func Len16(x uint16) int                  { return 64 - rt.Clz(uint64(x)) }
func Len32(x uint32) int                  { return 64 - rt.Clz(uint64(x)) }
func Len64(x uint64) int                  { return 64 - rt.Clz(x) }
func TrailingZeros(x uint) int            { return rt.Ctz(uint64(x)) }
func TrailingZeros8(x uint8) int          { return rt.Ctz(uint64(x) | 1<<8) }
func TrailingZeros16(x uint16) int        { return rt.Ctz(uint64(x) | 1<<16) }
func TrailingZeros32(x uint32) int        { return rt.Ctz(uint64(x) | 1<<32) }
func TrailingZeros64(x uint64) int        { return rt.Ctz(x) }
func OnesCount(x uint) int                { return rt.Popcnt(uint64(x)) }
func OnesCount8(x uint8) int              { return rt.Popcnt(uint64(x)) }
func OnesCount16(x uint16) int            { return rt.Popcnt(uint64(x)) }
func OnesCount32(x uint32) int            { return rt.Popcnt(uint64(x)) }
func OnesCount64(x uint64) int            { return rt.Popcnt(x) }
func RotateLeft32(x uint32, k int) uint32 { return rt.Rotl32(x, k) }
func RotateLeft64(x uint64, k int) uint64 { return rt.Rotl64(x, k) }
