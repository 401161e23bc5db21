package bolt

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
)

// bbolt believes its pages. On a damaged file it can loop for ever, overwrite live data, or fall
// back silently to the commit before the last, and its own check recurses without a bound.
// So this file checks the structure first, by version 2 of bbolt's format.

const (
	pageSize = 4096
	// The sizes of a page's header, of each of its elements, and of a bucket's header.
	pageHead, elementSize, bucketHead = 16, 16, 16

	branchPage, leafPage, freelistPage = 0x01, 0x02, 0x10
	bucketElement                      = 0x01

	// maxDepth is far beyond any tree that fits a disk.
	maxDepth = 64
)

var native = binary.NativeEndian

// A pageChecker finds whether every page is reached once at most, and all keys are in order.
type pageChecker struct {
	file io.ReaderAt
	used []bool // by page
}

// checkPages checks a file that nothing is writing.
func checkPages(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	err = (&pageChecker{file: file}).check(info.Size())
	if _, system := errors.AsType[*fs.PathError](err); err == nil || system {
		return err
	}
	if errors.Is(err, errOtherPages) {
		return errForeign(path)
	}
	return damaged(path, "%v", err)
}

var errOtherPages = errors.New("its pages have another size")

func (c *pageChecker) check(size int64) error {
	if size < 2*pageSize {
		return errors.New("it is cut short")
	}
	var latest []byte
	for i := range int64(2) {
		page := make([]byte, pageHead+64)
		if _, err := c.file.ReadAt(page, i*pageSize); err != nil {
			return err
		}
		meta, sum := page[pageHead:], fnv.New64a()
		sum.Write(meta[:56])
		if sum.Sum64() != native.Uint64(meta[56:]) || native.Uint64(page) != uint64(i) {
			return fmt.Errorf("page %d does not match its checksum", i)
		}
		if native.Uint32(meta[8:]) != pageSize {
			return errOtherPages
		}
		if latest == nil || native.Uint64(meta[48:]) > native.Uint64(latest[48:]) {
			latest = meta
		}
	}
	root, freelist, pages := native.Uint64(latest[16:]), native.Uint64(latest[32:]), native.Uint64(latest[40:])
	if pages > uint64(size/pageSize) {
		return errors.New("it is cut short")
	}
	c.used = make([]bool, pages)
	if err := c.tree(root, nil, nil, 0); err != nil {
		return err
	}
	return c.freelist(freelist)
}

func (c *pageChecker) use(id uint64) error {
	if id < 2 || id >= uint64(len(c.used)) || c.used[id] {
		return fmt.Errorf("page %d is out of range, or used twice", id)
	}
	c.used[id] = true
	return nil
}

// read returns a page, with those that it overflows into.
func (c *pageChecker) read(id uint64) ([]byte, error) {
	if err := c.use(id); err != nil {
		return nil, err
	}
	page := make([]byte, pageSize)
	if _, err := c.file.ReadAt(page, int64(id)*pageSize); err != nil {
		return nil, err
	}
	if native.Uint64(page) != id {
		return nil, fmt.Errorf("page %d has another's number", id)
	}
	more := uint64(native.Uint32(page[12:]))
	for i := range more {
		if err := c.use(id + 1 + i); err != nil {
			return nil, err
		}
	}
	page = append(page, make([]byte, more*pageSize)...)
	_, err := c.file.ReadAt(page[pageSize:], int64(id+1)*pageSize)
	return page, err
}

func kindOf(page []byte) (kind uint16, count uint64) {
	return native.Uint16(page[8:]), uint64(native.Uint16(page[10:]))
}

// tree checks a page whose keys must be from low up to high, either of which may be nil.
func (c *pageChecker) tree(id uint64, low, high []byte, depth int) error {
	page, err := c.read(id)
	if err != nil {
		return err
	}
	return c.node(id, page, low, high, depth)
}

// An element is a key, and a child or a value.
type element struct {
	key, value []byte
	child      uint64
	isBucket   bool
}

// elements takes a page of a tree apart, and reports whether it is well formed.
func elements(page []byte) (all []element, ok bool) {
	if len(page) < pageHead {
		return nil, false
	}
	kind, count := kindOf(page)
	next := pageHead + count*elementSize // keys and values follow in order, with no gaps
	if kind != leafPage && (kind != branchPage || count == 0) || next > uint64(len(page)) {
		return nil, false
	}
	for at := uint64(pageHead); at < pageHead+count*elementSize; at += elementSize {
		word := func(i uint64) uint64 { return uint64(native.Uint32(page[at+4*i:])) }
		e, offset, keySize, valueSize := element{child: native.Uint64(page[at+8:])}, word(0), word(1), uint64(0)
		if kind == leafPage {
			e, offset, keySize, valueSize = element{isBucket: word(0)&bucketElement != 0}, word(1), word(2), word(3)
		}
		if at+offset != next || keySize == 0 || next+keySize+valueSize > uint64(len(page)) {
			return nil, false
		}
		e.key, e.value = page[next:][:keySize], page[next+keySize:][:valueSize]
		all, next = append(all, e), next+keySize+valueSize
	}
	return all, true
}

func (c *pageChecker) node(id uint64, page, low, high []byte, depth int) error {
	all, ok := elements(page)
	if !ok || depth > maxDepth {
		return fmt.Errorf("page %d is malformed", id)
	}
	kind, _ := kindOf(page)
	for i, e := range all {
		below := high
		if i+1 < len(all) {
			below = all[i+1].key
		}
		var err error
		switch {
		case i == 0 && low != nil && !bytes.Equal(e.key, low) || below != nil && bytes.Compare(e.key, below) >= 0:
			err = fmt.Errorf("the keys of page %d are out of order", id)
		case kind == branchPage:
			err = c.tree(e.child, e.key, below, depth+1)
		case e.isBucket && len(e.value) < bucketHead:
			err = fmt.Errorf("page %d is malformed", id)
		case e.isBucket && native.Uint64(e.value) == 0:
			err = c.node(id, e.value[bucketHead:], nil, nil, depth+1)
		case e.isBucket:
			err = c.tree(native.Uint64(e.value), nil, nil, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// freelist checks that no page which bbolt would reuse is in use.
func (c *pageChecker) freelist(id uint64) error {
	page, err := c.read(id)
	if err != nil {
		return err
	}
	kind, count := kindOf(page)
	ids := page[pageHead:]
	if count == 0xffff {
		count, ids = native.Uint64(ids), ids[8:]
	}
	if kind != freelistPage || count > uint64(len(ids)/8) {
		return errors.New("its list of free pages is malformed")
	}
	for i := range count {
		if err := c.use(native.Uint64(ids[8*i:])); err != nil {
			return err
		}
	}
	return nil
}
