package rt

// A Map is the representation of map[K]V. The zero Map is empty, and a nil *Map
// is the nil map: make is new, then [Map.Reserve] if there is a size hint.
//
// An entry keeps its number for life, and a deleted entry's number is used
// again. Iteration goes by number, so no insertion, deletion or growth can make
// it skip or repeat an entry, and its order does not depend on hashes.
type Map[K comparable, V any] struct {
	table
	entries []entry[K, V]
}

type entry[K comparable, V any] struct {
	key   K
	value V
	// free is 0 in a live entry. In a deleted one it is the complement of the
	// next link of the free list.
	free int32
}

// A table finds entries by hash, with linear probing. It knows nothing of keys,
// so all maps share its code.
type table struct {
	// A slot is 0, or the high half of a hash above one more than an entry's
	// number. Its home is given by its leading bits.
	slots []uint64
	shift uint8 // takes a hash or a slot to its home
	count int32
	free  int32 // one more than the number of the entry deleted last, or 0
	first int32 // no entry before this one is live
	// old is nil unless the table is growing.
	old *oldSlots
}

// oldSlots are those from before a table grew. Each insertion copies some to the
// new ones, so that no one call pays for all. They never move, so a deleted one is a tombstone.
type oldSlots struct {
	slots  []uint64
	copied int
}

const (
	minSlots  = 8
	tagMask   = 0xffffffff_00000000
	tombstone = 1 << 32 // a slot with no entry
	copyStep  = 256     // slots
	// maxHint bounds what a size hint allocates: it is only a hint.
	maxHint = 1 << 16
)

// full reports whether one more entry would fill over half of the slots.
func (t *table) full() bool { return int(t.count)*2 >= len(t.slots) }

// resize gives an empty table n slots, a power of two.
func (t *table) resize(n int) {
	t.slots = make([]uint64, n)
	t.shift = uint8(Clz(uint64(n)) + 1)
}

// grow doubles the slots. The old ones are all copied long before it is needed again.
func (t *table) grow() {
	old := t.slots
	t.resize(max(2*len(old), minSlots))
	if len(old) <= copyStep {
		t.placeAll(old)
	} else {
		t.old = &oldSlots{slots: old}
	}
}

func (t *table) copySome() {
	old := t.old
	t.placeAll(old.slots[old.copied:][:copyStep])
	old.copied += copyStep
	if old.copied == len(old.slots) {
		t.old = nil
	}
}

func (t *table) placeAll(slots []uint64) {
	for _, s := range slots {
		if uint32(s) != 0 {
			t.place(s)
		}
	}
}

// bury deletes entry e from the old slots, and reports whether the new ones have it.
func (t *table) bury(h uint64, e int) bool {
	slots := t.old.slots
	for i := int(h >> ((t.shift + 1) & 63)); slots[i] != 0; i = (i + 1) & (len(slots) - 1) {
		if uint32(slots[i]) == uint32(e+1) {
			slots[i] = tombstone
			return i < t.old.copied
		}
	}
	return true
}

func (t *table) place(s uint64) {
	slots := t.slots
	i := int(s >> (t.shift & 63))
	for slots[i] != 0 {
		i = (i + 1) & (len(slots) - 1)
	}
	slots[i] = s
}

// add records that entry number e has hash h.
func (t *table) add(h uint64, e int) {
	if t.full() {
		t.grow()
	}
	if t.old != nil {
		t.copySome()
	}
	t.place(h&tagMask | uint64(e+1))
	t.count++
	t.first = min(t.first, int32(e))
}

// remove empties the slot of entry e, whose hash is h. Later slots of the same
// run move back to close the gap, so there are no tombstones.
func (t *table) remove(h uint64, e int) {
	t.count--
	if t.old != nil && !t.bury(h, e) {
		return
	}
	slots, shift := t.slots, t.shift&63
	mask := len(slots) - 1
	gap := int(h >> shift)
	for uint32(slots[gap]) != uint32(e+1) {
		gap = (gap + 1) & mask
	}
	for i := (gap + 1) & mask; slots[i] != 0; i = (i + 1) & mask {
		if home := int(slots[i] >> shift); (i-home)&mask >= (i-gap)&mask {
			slots[gap] = slots[i]
			gap = i
		}
	}
	slots[gap] = 0
}

// Reserve makes room in a new map for hint entries.
func (m *Map[K, V]) Reserve(hint int) {
	if hint <= 0 || hint > 1<<31 {
		return
	}
	hint = min(hint, maxHint)
	m.entries = make([]entry[K, V], 0, hint)
	m.resize(max(minSlots, 1<<(64-Clz(uint64(2*hint-1)))))
}

// Len is len(m).
func (m *Map[K, V]) Len() int {
	if m == nil {
		return 0
	}
	return int(m.count)
}

// find returns the entry for k and its number, or nil.
func (m *Map[K, V]) find(h uint64, k K) (*entry[K, V], int) {
	if m == nil || m.count == 0 {
		return nil, 0
	}
	slots := m.slots
	for i := int(h >> (m.shift & 63)); ; i = (i + 1) & (len(slots) - 1) {
		s := slots[i]
		if s == 0 {
			if m.old == nil || len(slots) < len(m.slots) {
				return nil, 0
			}
			slots = m.old.slots
			i = int(h>>((m.shift+1)&63)) - 1
			continue
		}
		if (s^h)&tagMask == 0 && uint32(s) != 0 {
			n := int(uint32(s)) - 1
			if e := &m.entries[n]; e.key == k {
				return e, n
			}
		}
	}
}

// Get is m[k].
func (m *Map[K, V]) Get(k K) (v V) {
	if e, _ := m.find(Hash(0, k), k); e != nil {
		return e.value
	}
	return v
}

// Lookup is m[k] with two results.
func (m *Map[K, V]) Lookup(k K) (v V, ok bool) {
	if e, _ := m.find(Hash(0, k), k); e != nil {
		return e.value, true
	}
	return v, false
}

// Set is m[k] = v.
func (m *Map[K, V]) Set(k K, v V) { *m.Slot(k) = v }

// Slot returns the address of m[k], which it adds if it is absent. The address
// holds until the map next changes.
func (m *Map[K, V]) Slot(k K) *V {
	if m == nil {
		Fail("assignment to entry in nil map")
	}
	h := Hash(0, k)
	e, _ := m.find(h, k)
	if e == nil {
		e = m.insert(h)
	}
	e.key = k // equal keys may differ, as +0 and -0 do
	return &e.value
}

func (m *Map[K, V]) insert(h uint64) *entry[K, V] {
	n := int(m.free) - 1
	if n >= 0 {
		m.free = ^m.entries[n].free
		m.entries[n].free = 0
	} else {
		n = len(m.entries)
		if m.entries == nil {
			m.entries = make([]entry[K, V], 0, minSlots/2)
		}
		m.entries = append(m.entries, entry[K, V]{})
	}
	m.add(h, n)
	return &m.entries[n]
}

// Delete is delete(m, k).
func (m *Map[K, V]) Delete(k K) {
	h := Hash(0, k)
	e, n := m.find(h, k)
	if e == nil {
		return
	}
	m.remove(h, n)
	*e = entry[K, V]{free: ^m.free}
	m.free = int32(n + 1)
	if m.count == 0 {
		m.entries, m.free, m.first = m.entries[:0], 0, 0
	}
}

// Clear is clear(m).
func (m *Map[K, V]) Clear() {
	if m.Len() == 0 {
		return
	}
	clear(m.entries)
	clear(m.slots)
	m.entries, m.old, m.count, m.free, m.first = m.entries[:0], nil, 0, 0, 0
}

// A MapIter is the state of a range over a map. The zero MapIter is at the start.
type MapIter struct {
	// Entries added beyond end are not visited, so a loop that keeps adding ends.
	next, end int32
	started   bool
}

// Next advances a range over m.
func (m *Map[K, V]) Next(it *MapIter) (ok bool, k K, v V) {
	if m == nil {
		return false, k, v
	}
	if !it.started {
		// Remembering the deleted prefix keeps "take any entry" quick.
		for int(m.first) < len(m.entries) && m.entries[m.first].free != 0 {
			m.first++
		}
		it.next, it.end, it.started = m.first, int32(len(m.entries)), true
	}
	for i, end := int(it.next), min(int(it.end), len(m.entries)); i < end; i++ {
		if e := &m.entries[i]; e.free == 0 {
			it.next = int32(i + 1)
			return true, e.key, e.value
		}
	}
	return false, k, v
}
