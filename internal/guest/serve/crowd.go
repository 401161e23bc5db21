package serve

import "github.com/cordon/cordon/internal/guest/rt"

// Clients also choose how many requests are in flight, and so how many goroutines those start.

var (
	mostGoroutines int64 // the policy's limit
	resident       int64 // goroutines that were there with no other request
)

// goroutines counts those that the limit does, or more.
func goroutines() int64 { return int64(rt.Goroutines()) - 1 - requests }

// isCrowded reports whether a request that has just been counted could not start as many goroutines as the others have.
func isCrowded(room Room) bool {
	mostGoroutines = room.Goroutines
	n, others := goroutines(), requests-1
	if others == 0 || n <= resident {
		resident = n
		return false
	}
	each := (n - resident + others - 1) / others
	return n+each > mostGoroutines
}
