package bolt

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"maps"
	"slices"

	"go.etcd.io/bbolt"
)

var (
	stampBucket, formatKey = []byte("cordon"), []byte("format")
	dataBucket             = []byte("data")

	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

const sumSize = 4

func wholeKey(space, key string) []byte {
	b := binary.BigEndian.AppendUint16(make([]byte, 0, 2+len(space)+len(key)), uint16(len(space)))
	return append(append(b, space...), key...)
}

// after returns the least key beyond a space.
func after(space string) []byte {
	b := wholeKey(space, "")
	for b[len(b)-1] == 0xff {
		b = b[:len(b)-1] // the first byte of a length is never that
	}
	b[len(b)-1]++
	return b
}

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

// unseal splits what is stored under a key, and reports whether it is sound.
func unseal(key, stored []byte) (value []byte, sum uint32, ok bool) {
	n := len(stored) - sumSize
	if n < 0 {
		return nil, 0, false
	}
	value, sum = stored[:n:n], binary.BigEndian.Uint32(stored[n:])
	return value, sum, sum == checksum(key, value)
}

// A snapshot is one space in a transaction.
type snapshot struct {
	bucket *bbolt.Bucket
	space  string
	bad    bool // a checksum was wrong
}

func (s *snapshot) open(key, stored []byte) ([]byte, bool) {
	value, _, ok := unseal(key, stored)
	s.bad = s.bad || !ok
	return value, ok
}

// outcome returns the error of a function that has used s, unless it was misled.
func (s *snapshot) outcome(path string, err error) error {
	if s.bad {
		return damaged(path, "a value of %q does not match its checksum", s.space)
	}
	return err
}

func (s *snapshot) Get(key string) ([]byte, bool) {
	whole := wholeKey(s.space, key)
	if stored := s.bucket.Get(whole); stored != nil {
		return s.open(whole, stored)
	}
	return nil, false
}

func (s *snapshot) Scan(from string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		start, c := wholeKey(s.space, from), s.bucket.Cursor()
		prefix := start[:len(start)-len(from)]
		for key, stored := c.Seek(start); bytes.HasPrefix(key, prefix); key, stored = c.Next() {
			if value, ok := s.open(key, stored); !ok || !yield(string(key[len(prefix):]), value) {
				return
			}
		}
	}
}

// apply makes changes, and returns their bytes.
func (s *snapshot) apply(changes map[string][]byte) (size int, err error) {
	total := s.bucket.Sequence()
	// In order, since bbolt splits its pages only when it commits, and inserts by moving.
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		key, value := wholeKey(s.space, name), changes[name]
		if old := s.bucket.Get(key); old != nil {
			total -= uint64(binary.BigEndian.Uint32(old[len(old)-sumSize:]))
		}
		if value == nil {
			err = s.bucket.Delete(key)
		} else {
			sum := checksum(key, value)
			total += uint64(sum)
			err = s.bucket.Put(key, binary.BigEndian.AppendUint32(slices.Clip(value), sum))
		}
		if err != nil {
			return 0, err
		}
		size += len(key) + len(value)
	}
	return size, s.bucket.SetSequence(total)
}

// checkEntries reads every entry, and finds any that is wrong, missing or extra.
func checkEntries(path string, tx *bbolt.Tx) error {
	bucket := tx.Bucket(dataBucket)
	if bucket == nil {
		return damaged(path, "its data is missing")
	}
	total, c := uint64(0), bucket.Cursor()
	for key, stored := c.First(); key != nil; key, stored = c.Next() {
		_, sum, ok := unseal(key, stored)
		if !ok {
			return damaged(path, "a value does not match its checksum")
		}
		total += uint64(sum)
	}
	if total != bucket.Sequence() {
		return damaged(path, "its entries do not match their checksum")
	}
	return nil
}
