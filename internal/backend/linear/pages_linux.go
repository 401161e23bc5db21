package linear

import "syscall"

// useSmallPages keeps transparent huge pages out of a mapping. With one, the first
// byte that an instance touched would take 2 MiB, which no limit would count.
func useSmallPages(mapping []byte) {
	_ = syscall.Madvise(mapping, syscall.MADV_NOHUGEPAGE) // a kernel that has none refuses the advice
}

// mapUncounted keeps a reservation, most of which is never used, from being refused as larger than the machine.
const mapUncounted = syscall.MAP_NORESERVE

func dropPages(pages []byte) error { return syscall.Madvise(pages, syscall.MADV_DONTNEED) }
