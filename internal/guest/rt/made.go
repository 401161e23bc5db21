package rt

// A type that reflection makes has no hidden methods, since the translator never
// saw it. What is here stands in for them, and is linked only with the function
// of package reflect that makes such a type.

// MakeType returns the handle of an unnamed array, channel, function, map, pointer
// or slice type. The instruction of that name explains the operands.
//
//cordon:intrinsic maketype
func MakeType(kind, n int, parts []uint32, rep uint32) (_ uint32) { kernelOnly(); return }

// MakeStruct returns the handle of an unnamed struct type.
//
//cordon:intrinsic makestruct
func MakeStruct(fields []uint32, texts []string) (_ uint32) { kernelOnly(); return }

// These serve the values that lack a hidden method. Each is nil until package reflect makes a type that needs it.
var (
	// MadeComparable reports whether == applies to x, which has no method equal. If so, the next two take it.
	MadeComparable func(x any) bool
	MadeEqual      func(x, y any) bool
	MadeHash       func(seed uint64, x any) uint64
	MadeSwapper    func(s any) func(i, j int)
)

func madeComparable(x any) bool { return MadeComparable != nil && MadeComparable(x) }

// Accessible reports whether the type of a map, channel or function has its hidden methods.
func Accessible(x any) bool {
	_, ok := x.(interface{ accessible() })
	return ok
}

// Clone refers to a copy of r's target.
func Clone(r Ref) Ref { return cloneAs(RefType(r), r) }

// MadeMap is the representation of every map type that reflection makes. Each value has a cell of its own.
type MadeMap = map[any]Ref

// A madeMap has the methods of mapAccess.
type madeMap struct {
	m         MadeMap
	key, elem uint32
}

// AccessMap returns what stands for the map that r refers to, whose type was made of key and elem.
func AccessMap(r Ref, key, elem uint32) any { return &madeMap{*RefCast[MadeMap](r), key, elem} }

// cloneAs is Clone for a target whose type may differ from the one wanted in its struct tags.
func cloneAs(handle uint32, r Ref) Ref {
	c := RefNew(handle)
	RefAssign(c, r)
	return c
}

func (m *madeMap) length() int            { return len(m.m) }
func (*madeMap) create(dst Ref, size int) { *RefCast[MadeMap](dst) = make(MadeMap, size) }
func (m *madeMap) empty()                 { clear(m.m) }

func (m *madeMap) advance(it *MapIter) (key, value Ref) {
	if ok, k, v := nextEntry(m.m, it); ok {
		return cloneAs(m.key, m.keyRef(k)), cloneAs(m.elem, v)
	}
	return key, value
}

// keyRef undoes RefBox, which does not box an interface again.
func (m *madeMap) keyRef(k any) Ref {
	if m.key&kindMask == kindInterface {
		return RefTo(&k)
	}
	return RefOf(k)
}

func (m *madeMap) get(key Ref) (value Ref) {
	if v, ok := m.m[RefBox(key)]; ok {
		return cloneAs(m.elem, v)
	}
	return value
}

func (m *madeMap) set(key, value Ref) {
	if k := RefBox(key); RefType(value) != 0 {
		m.m[k] = Clone(value)
	} else {
		delete(m.m, k)
	}
}

// MadeChan is the representation of every channel type that reflection makes.
type MadeChan = chan Ref

// A madeChan has the methods of chanAccess.
type madeChan struct {
	c    MadeChan
	elem uint32
}

// AccessChan returns what stands for the channel that r refers to, whose type was made of elem.
func AccessChan(r Ref, elem uint32) any { return &madeChan{*RefCast[MadeChan](r), elem} }

func (c *madeChan) cells() chanAccess[Ref] { return c.c }

func (c *madeChan) length() int              { return len(c.c) }
func (c *madeChan) capacity() int            { return cap(c.c) }
func (c *madeChan) create(dst Ref, size int) { c.cells().create(dst, size) }
func (c *madeChan) shut()                    { close(c.c) }

func (c *madeChan) send(value Ref, wait bool) bool {
	cell := Clone(value)
	return c.cells().send(RefTo(&cell), wait)
}

func (c *madeChan) receive(wait bool) (value Ref, ok bool) {
	if value, ok = c.cells().receive(wait); RefType(value) != 0 {
		value = c.received(value)
	}
	return value, ok
}

// received returns the element in a cell. A closed channel gives no cell, and so zero.
func (c *madeChan) received(cell Ref) Ref { return cloneAs(c.elem, *RefCast[Ref](cell)) }

func (c *madeChan) addSend(s *Select, value Ref) {
	cell := Clone(value)
	c.cells().addSend(s, RefTo(&cell))
}

func (c *madeChan) addReceive(s *Select) func() Ref {
	cell := c.cells().addReceive(s)
	return func() Ref { return c.received(cell()) }
}
