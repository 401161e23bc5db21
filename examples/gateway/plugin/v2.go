//go:build v2

package plugin

// The second version tells each user how many requests are left.
const tellsRemaining = true
