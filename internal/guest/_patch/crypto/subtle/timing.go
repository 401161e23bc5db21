package subtle

// WithDataIndependentTiming has no processor mode to set.
func WithDataIndependentTiming(f func()) { f() }
