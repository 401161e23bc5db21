// Package contract has the event of the fleet's tests.
package contract

import "time"

// Note has values that JSON would not carry.
//
//cordon:event test.note.read
type Note struct {
	Text   string
	Weight float64
	At     time.Time
	Tags   []string `json:"-"`
	Count  *int
}
