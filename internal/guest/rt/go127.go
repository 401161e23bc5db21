//go:build go1.27

package rt

// What Go's own runtime prints differs between releases.
const (
	panicNilPrefix = "runtime error: "
	roundsPowersUp = false
)
