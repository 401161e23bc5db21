package kerneltest

// Expose has nothing to do, since the compiler has seen the directives.
func Expose[T any]() {}
