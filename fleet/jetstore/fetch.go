package jetstore

import (
	"bytes"
	"cmp"
	"context"
	"sync"
	"sync/atomic"
)

// maxParallel bounds the fetches that one operation has under way, so that it leaves room for others.
const maxParallel = 8

// A source fetches the messages of one space, through the cache.
type source struct {
	db    *DB
	space spaceID
}

// each calls work for 0 to n-1, several at a time, until one fails.
func each(n int, work func(i int) error) error {
	if n == 1 {
		return work(0)
	}
	var all sync.WaitGroup
	var next atomic.Int64
	errs := make([]error, min(n, maxParallel))
	for w := range errs {
		all.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if errs[w] = work(i); errs[w] != nil {
					next.Store(int64(n))
				}
			}
		})
	}
	all.Wait()
	return cmp.Or(errs...)
}

// knownHead returns the head that was seen last, or nil.
func (s source) knownHead() *head {
	h, _ := s.db.cache.get(cacheKey{space: s.space}).(*head)
	return h
}

func (s source) forgetHead() { s.db.cache.drop(cacheKey{space: s.space}) }

// keepHead decodes a head, and remembers it.
func (s source) keepHead(m message) (*head, error) {
	h, err := decodeHead(m)
	if err != nil {
		return nil, err
	}
	if h.seq != 0 && idOf(h.name) != s.space {
		return nil, damaged("a head is that of another space")
	}
	s.db.cache.put(cacheKey{space: s.space}, h, weigh(h.bytes, h.changes)+16*len(h.garbage))
	return h, nil
}

// fetchHead tries once for a head that is likely to be the latest.
func (s source) fetchHead(ctx context.Context) (*head, error) {
	m, err := s.db.link.fromLeader(ctx, s.db.link.headSubject(s.space))
	if err != nil {
		return nil, err
	}
	return s.keepHead(m)
}

func (s source) part(ctx context.Context, id uint64) (data []byte, err error) {
	l := s.db.link
	if err := l.fetches.acquire(ctx); err != nil {
		return nil, unavailable(err)
	}
	defer l.fetches.release()
	err = persist(ctx, func(ctx context.Context) error {
		m, err := l.part(ctx, s.space, id)
		data = m.Data
		return err
	})
	return data, err
}

func (s source) load(ctx context.Context, r ref) ([]byte, error) {
	parts := make([][]byte, r.span().count)
	err := each(len(parts), func(i int) (err error) {
		if parts[i], err = s.part(ctx, r.id+uint64(i)); len(parts[i]) > partBytes {
			return errGone
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	data := bytes.Join(parts, nil)
	if sumOf(data) != r.sum {
		return nil, errGone
	}
	return data, nil
}

// value returns that of a leaf's entry.
func (s source) value(ctx context.Context, e entry) ([]byte, error) {
	if e.ref.size == 0 {
		return e.value, nil
	}
	key := cacheKey{s.space, e.ref}
	if value, ok := s.db.cache.get(key).([]byte); ok {
		return value, nil
	}
	value, err := s.load(ctx, e.ref)
	if err == nil {
		s.db.cache.put(key, value, len(value))
	}
	return value, err
}

func (s source) knownPage(r ref) []entry {
	entries, _ := s.db.cache.get(cacheKey{s.space, r}).([]entry)
	return entries
}

func (s source) keepPage(r ref, data []byte) ([]entry, error) {
	entries, err := decodePage(data)
	if err == nil {
		s.db.cache.put(cacheKey{s.space, r}, entries, weigh(len(data), entries))
	}
	return entries, err
}

// page returns a page's entries, which nobody may change.
func (s source) page(ctx context.Context, r ref) ([]entry, error) {
	if entries := s.knownPage(r); entries != nil {
		return entries, nil
	}
	if r.size > partBytes {
		return nil, damaged("a page is too large")
	}
	data, err := s.load(ctx, r)
	if err != nil {
		return nil, err
	}
	return s.keepPage(r, data)
}

// pages returns the pages that some entries refer to.
func (s source) pages(ctx context.Context, children []entry) ([][]entry, error) {
	pages := make([][]entry, len(children))
	var missing []int
	for i, child := range children {
		if pages[i] = s.knownPage(child.ref); pages[i] == nil {
			missing = append(missing, i)
		}
	}
	return pages, each(len(missing), func(i int) (err error) {
		pages[missing[i]], err = s.page(ctx, children[missing[i]].ref)
		return err
	})
}
