// Package kv is the meaning of a plugin's store, on any ordered map of bytes. The host's
// bindings use it, and so do the fakes of plugins' tests, which it is compiled into.
//
// A [Space] is one plugin's data at one moment. Its methods read a [Snapshot] and gather
// changes, which the caller applies in one step. Every argument may be hostile.
//
// # Transactions
//
// The host keeps nothing for a transaction. Each change raises the space's revision, and
// stamps it on what it writes. A transaction remembers the revision that it began at, and
// for each [Range] that it has read, how many entries were there. A range is unchanged if it
// has as many now and none is newer, so [Space.Check] finds overwrites, removals, expiries and
// phantoms alike. A [Page] says when it may last have changed. If that is after the transaction
// began, it checks its reads at once and moves up, and so never sees a state that never was.
// A check misses a key that came and went, so where one could have, a second includes the page.
//
// # Format 1
//
// A key begins with the letter of its table. Numbers are big-endian, and times are
// nanoseconds since 1970. A record is a revision (8 bytes), a time (8), a count (4) and a value.
//
//	h              the revision, that of the last removal, and the keys and bytes in use (8 bytes each)
//	d KEY          a record, whose time is its expiry or 0
//	x TIME KEY     empty: the entries that expire, in order
//	a NAME         a record of an alarm: when it is due, how often it has rung, and its data
//	w TIME NAME    empty: the alarms, in order
//	t ID           a record of a task: its holder, when it is due, 0, the end of its lease (8) and its schedule
//	t ID SCHEDULE  with a space between: the same for another version's schedule, with no holder or lease
package kv
