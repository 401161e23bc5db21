// Package jetstore is a back end for package store on NATS JetStream, which many hosts share.
//
//	db, err := jetstore.Open(ctx, nc)
//	data := store.New(db)
//	defer data.Close()
//
// It is linearizable across hosts. A host that cannot reach most of the stream's replicas fails
// with [ErrUnavailable], for reads as for writes. Whoever may publish to the stream is trusted.
//
// An acknowledged write has reached most replicas. It has reached their disks only if the servers
// have sync_interval: always, which only their system account can see, and no stream can ask for.
//
// # How it works
//
// A space is a B+tree whose pages never change, and a head that names the top page and holds the
// latest few changes. An update replaces the head, on the condition that its sequence in the stream
// is the one that the update read. When the head's changes grow many, they move into new pages, which
// go in one atomic batch with the head and with the removal of the pages that they replace. What is
// too large for a batch is sent ahead, listed in the head as garbage until the last step.
//
// Any replica may supply a page, and a host may keep it, since what refers to a page has its checksum.
// Only the head can be stale. So a read first has a quorum accept an empty message, on the same condition.
// A new stream's sequences begin at the time in microseconds, so that no head passes for one of a stream that was deleted.
//
// # Format 1
//
// The stream keeps one message for each subject, and its metadata has "cordon.store.format": "1".
// SPACE is the first 16 bytes of the SHA-256 of a space's name, in hexadecimal, and ID is in decimal.
//
//	STREAM.head.SPACE.0.0.0.0.0.0  a head
//	STREAM.page.SPACE.ID           a page, or a part of a value; once it is removed, empty for a second
//	STREAM.sync                    empty
//
// Numbers are unsigned varints. Bytes and lists begin with their length. A sum is the first 8 bytes of a SHA-256.
//
//	head     name, version, next ID, height, top (a ref), changes (entries), hidden bytes,
//	         garbage (spans), receipts, the last version whose receipt was dropped, the sum of all that
//	page     entries, in order of key; above the leaves, each has a page's least key and a ref to it;
//	         it fits in one part, and has no removal
//	entry    key, and then 0 and a value, or 1 and a ref, or 2 for a removal
//	ref      ID, size, sum; the bytes are in parts of 128 KiB, with IDs that count up; size 0 is none
//	span     the first ID, less the end of the span before; how many
//	receipt  writer, serial, version
package jetstore
