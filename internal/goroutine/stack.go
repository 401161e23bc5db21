package goroutine

// GrowStack gives a new goroutine the stack that a call of a plugin needs. Go would
// otherwise copy it several times on the way down, each time with more frames to adjust.
//
//go:noinline
func GrowStack() {
	var room [6 << 10]byte
	keep(&room[0])
}

//go:noinline
func keep(*byte) {}
