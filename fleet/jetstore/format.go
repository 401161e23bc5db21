package jetstore

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

// partBytes bounds a message of a page or a value.
const partBytes = 128 << 10

type checksum [8]byte

func sumOf(b []byte) checksum {
	sum := sha256.Sum256(b)
	return checksum(sum[:8])
}

// A ref leads to a page or a large value. The zero ref leads nowhere.
type ref struct {
	id, size uint64
	sum      checksum
}

func (r ref) span() span { return span{r.id, (r.size + partBytes - 1) / partBytes} }

// A span is a run of IDs.
type span struct{ first, count uint64 }

// A part is the message for one ID. With no data, it removes that.
type part struct {
	id   uint64
	data []byte
}

// An entry has a value, or a ref, or else it is the removal of its key.
type entry struct {
	key   string
	value []byte
	ref   ref
}

func (e entry) removes() bool { return e.value == nil && e.ref.size == 0 }

// size is about what it takes in a message.
func (e entry) size() int {
	if e.ref.size != 0 {
		return len(e.key) + 16
	}
	return len(e.key) + len(e.value) + 4
}

func sizeOf(entries []entry) (n int) {
	for _, e := range entries {
		n += e.size()
	}
	return n
}

// The kinds of entry.
const (
	kindValue = iota
	kindRef
	kindRemoval
)

func appendNumbers(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

func appendBytes[T string | []byte](b []byte, data T) []byte {
	return append(appendNumbers(b, uint64(len(data))), data...)
}

func appendRef(b []byte, r ref) []byte { return append(appendNumbers(b, r.id, r.size), r.sum[:]...) }

func appendEntries(b []byte, entries []entry) []byte {
	b = appendNumbers(b, uint64(len(entries)))
	for _, e := range entries {
		b = appendBytes(b, e.key)
		switch {
		case e.value != nil:
			b = appendBytes(append(b, kindValue), e.value)
		case e.removes():
			b = append(b, kindRemoval)
		default:
			b = appendRef(append(b, kindRef), e.ref)
		}
	}
	return b
}

func encodeHead(h *head) []byte {
	b := appendBytes(make([]byte, 0, 256+len(h.name)+sizeOf(h.changes)), h.name)
	b = appendRef(appendNumbers(b, h.version, h.nextID, h.height), h.top)
	b = appendNumbers(appendEntries(b, h.changes), h.hidden, uint64(len(h.garbage)))
	var end uint64
	for _, s := range h.garbage {
		b, end = appendNumbers(b, s.first-end, s.count), s.first+s.count
	}
	b = appendNumbers(b, uint64(len(h.receipts)))
	for _, r := range h.receipts {
		b = appendNumbers(b, r.writer, r.serial, r.version)
	}
	b = appendNumbers(b, h.forgotten)
	sum := sumOf(b)
	return append(b, sum[:]...)
}

// A decoder reads a message, and borrows values from it. After a fault it returns zeros.
type decoder struct {
	rest []byte
	bad  bool
}

func (d *decoder) fail() { d.rest, d.bad = nil, true }

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// bounded reads a number that is no more than most.
func (d *decoder) bounded(most int) uint64 {
	n := d.number()
	if n > uint64(most) {
		d.fail()
		return 0
	}
	return n
}

func (d *decoder) take(n uint64) (b []byte) {
	if n > uint64(len(d.rest)) {
		d.fail()
		return nil
	}
	b, d.rest = d.rest[:n:n], d.rest[n:]
	return b
}

func (d *decoder) bytes() []byte { return d.take(d.number()) }

func (d *decoder) ref() ref {
	r := ref{id: d.number(), size: d.bounded(maxValue)}
	copy(r.sum[:], d.take(uint64(len(r.sum))))
	return r
}

func (d *decoder) entries() []entry {
	entries := make([]entry, d.bounded(len(d.rest)/2))
	for i := range entries {
		e := &entries[i]
		e.key = string(d.bytes())
		switch d.bounded(kindRemoval) {
		case kindValue:
			e.value = d.bytes()
		case kindRef:
			e.ref = d.ref()
		}
		if e.key == "" || i > 0 && e.key <= entries[i-1].key {
			d.fail()
			return nil
		}
	}
	return entries
}

func decodePage(b []byte) ([]entry, error) {
	d := decoder{rest: b}
	entries := d.entries()
	if d.bad || len(d.rest) > 0 || len(entries) == 0 || slices.ContainsFunc(entries, entry.removes) {
		return nil, damaged("a page is malformed")
	}
	return entries, nil
}

// decodeHead returns the head of an empty space if there is no message.
func decodeHead(m message) (*head, error) {
	h := &head{seq: m.Seq, bytes: len(m.Data), stored: m.Time}
	if m.Seq == 0 {
		return h, nil
	}
	body := m.Data[:max(len(m.Data)-len(checksum{}), 0)]
	if sum := sumOf(body); !bytes.Equal(sum[:], m.Data[len(body):]) {
		return nil, damaged("a head does not match its checksum")
	}
	d := decoder{rest: body}
	h.name, h.version, h.nextID, h.height = string(d.bytes()), d.number(), d.number(), d.bounded(64)
	h.top, h.changes, h.hidden = d.ref(), d.entries(), d.number()
	var end uint64
	for range d.bounded(len(d.rest)) {
		s := span{end + d.number(), d.number()}
		if s.first < end || s.first >= h.nextID || s.count == 0 || s.count > h.nextID-s.first {
			d.fail()
			break
		}
		h.garbage, end = append(h.garbage, s), s.first+s.count
	}
	for range d.bounded(len(d.rest)) {
		h.receipts = append(h.receipts, receipt{d.number(), d.number(), d.number()})
	}
	h.forgotten = d.number()
	if d.bad || len(d.rest) > 0 {
		return nil, damaged("a head is malformed")
	}
	return h, nil
}
