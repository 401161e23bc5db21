package rt

// Godebug returns the GODEBUG settings that the plugin was built with: key=value, with commas between.
//
//cordon:intrinsic godebug
func Godebug() (_ string) { kernelOnly(); return }

// builtForNilPanics reports whether those have panicnil=1. It spares a small kernel the search.
//
//cordon:intrinsic panicnil
func builtForNilPanics() bool { return false }

// nilPanicsChanged says that a test has set panicnil otherwise than its build did.
var nilPanicsChanged bool

// AllowNilPanics sets whether panic(nil) keeps its value.
func AllowNilPanics(allow bool) { nilPanicsChanged = allow != builtForNilPanics() }

func allowsNilPanics() bool { return builtForNilPanics() != nilPanicsChanged }
