// Package sizes takes arguments of many shapes, and does little with them.
package sizes

import "time"

type Record struct {
	Name  string
	At    time.Time
	Marks map[int]int
}

var calls int

func note(n int) []int {
	calls++
	return append(make([]int, 0, 100), calls, n)
}

func Bytes(v []byte) []int          { return note(len(v)) }
func Strings(v []string) []int      { return note(len(v)) }
func Map(v map[string]int) []int    { return note(len(v)) }
func Set(v map[int32]bool) []int    { return note(len(v)) }
func Records(v []Record) []int      { return note(len(v)) }
func Pointers(v []*time.Time) []int { return note(len(v)) }
