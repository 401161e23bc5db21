package kv

import (
	"math"
	"strconv"
	"time"
)

// The types of this file cross the boundary, so their fields are fixed.

// A Failure is an error that a plugin may read. Its Code is empty after success.
type Failure struct{ Code, Message string }

func (f *Failure) Error() string { return f.Message }

// The codes of failures.
const (
	Conflict = "store.conflict"
	Denied   = "store.denied"
	Failed   = "store.failed"
	Invalid  = "store.invalid"
	Limit    = "store.limit"
	Quota    = "store.quota"
)

// A Range is the keys from From up to To, which is outside it. An empty To is the end.
type Range struct {
	From, To string
	// Alarms says that they are the names of alarms. One that has begun to ring is absent.
	Alarms bool
}

// Point returns the range of one key.
func Point(key string) Range { return Range{From: key, To: key + "\x00"} }

// Prefix returns the range of the keys that begin with prefix.
func Prefix(prefix string) Range {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return Range{From: prefix, To: prefix[:i] + string([]byte{prefix[i] + 1})}
		}
	}
	return Range{From: prefix}
}

// Contains reports whether a key is in r.
func (r Range) Contains(key string) bool { return r.From <= key && (r.To == "" || key < r.To) }

// An Item is a key and its value.
type Item struct {
	Key   string
	Value []byte
}

// A Page is the start of a range.
type Page struct {
	Items []Item
	// Next is where the rest of the range begins, or empty if there is no more.
	Next string
	// Revision is the space's. The page has been the same since the revision Changed.
	Revision, Changed uint64
	// Time has no revision, so these say that some item will expire, and that some entry here has.
	Mortal, Lapsed bool
}

// A Read is a range that a transaction has seen, and how many entries were in it.
type Read struct {
	Range Range
	Count int
}

// An Op is a kind of [Write].
type Op uint8

// The operations.
const (
	OpPut     Op = iota + 1 // Time is how long it lives, or 0 for ever
	OpAmend                 // as OpPut, but an entry that exists keeps its expiry
	OpAdd                   // as OpAmend, with the sum of Delta and the entry's number
	OpDelete                // removes an entry
	OpAlarm                 // Time is how long until it is due
	OpAlarmAt               // Time is when it is due
	OpCancel                // removes an alarm
)

// OnAlarm reports whether the key of a write is an alarm's name.
func (op Op) OnAlarm() bool { return op >= OpAlarm }

// A Write is a change to one entry or alarm.
type Write struct {
	Op          Op
	Key         string
	Value       []byte
	Time, Delta int64
}

// A Transaction is writes that count only if its reads are as they were at a revision.
type Transaction struct {
	Since  uint64
	Reads  []Read
	Writes []Write
}

// Sum adds to a counter, which is a number in decimal, or zero if it is not found.
func Sum(value []byte, found bool, delta int64) (int64, *Failure) {
	if !found {
		return delta, nil
	}
	n, err := strconv.ParseInt(string(value), 10, 64)
	if err != nil {
		return 0, &Failure{Invalid, "the value is not a counter; use another key, or put a whole number in decimal there"}
	}
	if sum := n + delta; (sum > n) == (delta > 0) {
		return sum, nil
	}
	return 0, &Failure{Invalid, "the counter would overflow; put a smaller number there"}
}

// Nanos returns the nearest time to t that a record can hold.
func Nanos(t time.Time) int64 { return max(int64(t.Sub(time.Unix(0, 0))), 1) }

// later adds a duration to a time, and stops at the ends of what a record can hold.
func later(t, d int64) int64 { return max(t+min(d, math.MaxInt64-t), 1) }
