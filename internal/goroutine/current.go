//go:build amd64 || arm64

package goroutine

// current returns the address of the runtime's record of the goroutine, which
// Go's assembler names and which never moves. Nothing reads through it.
func current() ID
