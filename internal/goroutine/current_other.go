//go:build !amd64 && !arm64

package goroutine

// current is never called, since no host can be made for this processor.
func current() ID { panic("goroutine: unsupported processor") }
