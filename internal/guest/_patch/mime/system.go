package mime

// A kernel is like a system that has no tables of its own.
func initMimeUnix() {}
