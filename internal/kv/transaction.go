package kv

import "strconv"

// The bounds of a page. It may pass pageBytes by one value.
const (
	pageItems   = 1000
	pageBytes   = 256 << 10
	pageRecords = 4 * pageItems
)

func (r Range) table() string {
	if r.Alarms {
		return alarms
	}
	return entries
}

// IsPoint reports whether r holds one key, as a range from [Point] does.
func (r Range) IsPoint() bool { return r.To == r.From+"\x00" }

func clone(b []byte) []byte { return append([]byte{}, b...) }

// Get returns a copy of an entry's value.
func (s *Space) Get(key string) (value []byte, found bool) {
	r, found := s.load(entries, key)
	if !found || !s.present(entries, r) {
		return nil, false
	}
	return clone(r.value), true
}

// Read returns the start of a range, with no more items than most.
func (s *Space) Read(in Range, most int) Page {
	h, table := s.head(), in.table()
	p, size, records := Page{Revision: h.revision}, 0, 0
	for key, r := range s.scan(table, in) {
		if records > 0 && (len(p.Items) >= min(most, pageItems) || size >= pageBytes || records == pageRecords) {
			p.Next = key
			break
		}
		records++
		p.Changed = max(p.Changed, r.revision)
		if !s.present(table, r) {
			p.Lapsed = !in.Alarms
			continue
		}
		p.Mortal = p.Mortal || !in.Alarms && r.time != 0
		p.Items, size = append(p.Items, Item{key, clone(r.value)}), size+len(key)+len(r.value)
	}
	// A removal leaves no record, so any one may have been from here.
	if len(p.Items) == 0 || !in.IsPoint() {
		p.Changed = max(p.Changed, h.removed)
	}
	return p
}

// Check fails with [Conflict] unless each range is as it was at a revision.
func (s *Space) Check(since uint64, reads []Read) *Failure {
	// Ranges that overlap could otherwise take time without bound.
	records, bytes := s.Visited+4*s.head().Keys+2*int64(len(reads))+pageRecords, s.Bytes+8*s.header.Bytes+(64<<20)
	for _, read := range reads {
		if s.Visited > records || s.Bytes > bytes {
			return &Failure{Limit, "the transaction reads the same keys too often; list them once"}
		}
		count, table := 0, read.Range.table()
		for _, r := range s.scan(table, read.Range) {
			if !s.present(table, r) {
				continue
			}
			if r.revision > since {
				return conflict()
			}
			count++
		}
		if count != read.Count {
			return conflict()
		}
	}
	return nil
}

func conflict() *Failure {
	return &Failure{Conflict, "what the transaction read has changed; try again, and write only through the transaction"}
}

// Commit decides on a transaction's writes, and returns the last sum that it made.
// After a failure the changes must not be used.
func (s *Space) Commit(t Transaction, l Limits) (sum int64, f *Failure) {
	if f := l.Check(t); f != nil {
		return 0, f
	}
	if f := s.Check(t.Since, t.Reads); f != nil {
		return 0, f
	}
	s.sweep(t, l)
	before := s.Usage()
	for _, w := range t.Writes {
		switch w.Op {
		case OpDelete:
			s.remove(entries, w.Key)
		case OpCancel:
			s.remove(alarms, w.Key)
		case OpAlarm:
			s.set(alarms, w.Key, record{time: later(s.Now, max(w.Time, 0)), value: w.Value})
		case OpAlarmAt:
			s.set(alarms, w.Key, record{time: max(w.Time, s.Now), value: w.Value})
		default:
			if sum, f = s.put(w); f != nil {
				return 0, f
			}
		}
	}
	return sum, l.checkQuota(before, s.Usage())
}

func (s *Space) put(w Write) (sum int64, f *Failure) {
	r := record{value: w.Value}
	if w.Time != 0 {
		r.time = later(s.Now, w.Time)
	}
	if w.Op != OpPut {
		old, found := s.load(entries, w.Key)
		if found = found && s.present(entries, old); found {
			r.time = old.time
		}
		if w.Op == OpAdd {
			if sum, f = Sum(old.value, found, w.Delta); f != nil {
				return 0, f
			}
			r.value = strconv.AppendInt(nil, sum, 10)
		}
	}
	s.set(entries, w.Key, r)
	return sum, nil
}

// sweep removes expired entries faster than a transaction can add any, and
// for as long as they might be what keeps it from fitting the quotas.
func (s *Space) sweep(t Transaction, l Limits) {
	const counterBytes = 20
	writes := int64(len(t.Writes))
	left, bytes := 8+2*writes, t.Written()+counterBytes*writes
	for key, expiry := range s.byTime(expiries) {
		if used := s.Usage(); expiry > s.Now || left <= 0 && used.Keys+writes <= l.Keys && used.Bytes+bytes <= l.Bytes {
			return
		}
		s.remove(entries, key)
		left--
	}
}
