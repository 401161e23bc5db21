package atomic

import "unsafe"

func LoadInt32(p *int32) int32                        { return load(p) }
func StoreInt32(p *int32, v int32)                    { *p = v }
func SwapInt32(p *int32, v int32) int32               { return swap(p, v) }
func CompareAndSwapInt32(p *int32, old, v int32) bool { return compareAndSwap(p, old, v) }
func AddInt32(p *int32, v int32) int32                { return add(p, v) }
func AndInt32(p *int32, v int32) int32                { return and(p, v) }
func OrInt32(p *int32, v int32) int32                 { return or(p, v) }

func LoadInt64(p *int64) int64                        { return load(p) }
func StoreInt64(p *int64, v int64)                    { *p = v }
func SwapInt64(p *int64, v int64) int64               { return swap(p, v) }
func CompareAndSwapInt64(p *int64, old, v int64) bool { return compareAndSwap(p, old, v) }
func AddInt64(p *int64, v int64) int64                { return add(p, v) }
func AndInt64(p *int64, v int64) int64                { return and(p, v) }
func OrInt64(p *int64, v int64) int64                 { return or(p, v) }

func LoadUint32(p *uint32) uint32                        { return load(p) }
func StoreUint32(p *uint32, v uint32)                    { *p = v }
func SwapUint32(p *uint32, v uint32) uint32              { return swap(p, v) }
func CompareAndSwapUint32(p *uint32, old, v uint32) bool { return compareAndSwap(p, old, v) }
func AddUint32(p *uint32, v uint32) uint32               { return add(p, v) }
func AndUint32(p *uint32, v uint32) uint32               { return and(p, v) }
func OrUint32(p *uint32, v uint32) uint32                { return or(p, v) }

func LoadUint64(p *uint64) uint64                        { return load(p) }
func StoreUint64(p *uint64, v uint64)                    { *p = v }
func SwapUint64(p *uint64, v uint64) uint64              { return swap(p, v) }
func CompareAndSwapUint64(p *uint64, old, v uint64) bool { return compareAndSwap(p, old, v) }
func AddUint64(p *uint64, v uint64) uint64               { return add(p, v) }
func AndUint64(p *uint64, v uint64) uint64               { return and(p, v) }
func OrUint64(p *uint64, v uint64) uint64                { return or(p, v) }

func LoadUintptr(p *uintptr) uintptr                        { return load(p) }
func StoreUintptr(p *uintptr, v uintptr)                    { *p = v }
func SwapUintptr(p *uintptr, v uintptr) uintptr             { return swap(p, v) }
func CompareAndSwapUintptr(p *uintptr, old, v uintptr) bool { return compareAndSwap(p, old, v) }
func AddUintptr(p *uintptr, v uintptr) uintptr              { return add(p, v) }
func AndUintptr(p *uintptr, v uintptr) uintptr              { return and(p, v) }
func OrUintptr(p *uintptr, v uintptr) uintptr               { return or(p, v) }

func LoadPointer(p *unsafe.Pointer) unsafe.Pointer                   { return load(p) }
func StorePointer(p *unsafe.Pointer, v unsafe.Pointer)               { *p = v }
func SwapPointer(p *unsafe.Pointer, v unsafe.Pointer) unsafe.Pointer { return swap(p, v) }
func CompareAndSwapPointer(p *unsafe.Pointer, old, v unsafe.Pointer) bool {
	return compareAndSwap(p, old, v)
}
