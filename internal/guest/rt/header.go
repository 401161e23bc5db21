package rt

import "unsafe"

// Code that reads Go's own headers sees a string as two words, a slice as three and
// an interface as two. Here those words are taken from such values, and checked
// before they become such values again.

const wordSize = 8

// More of the kinds, as in reflect.Kind.
const (
	kindArray     = 17
	kindFunc      = 19
	kindInterface = 20
	kindMap       = 21
	kindSlice     = 23
	kindStruct    = 25
)

func kindIn(handle, kinds uint32) bool { return kinds>>(handle&kindMask)&1 != 0 }

const (
	referenceKinds = 1<<kindChan | 1<<kindFunc | 1<<kindMap | 1<<kindPointer | 1<<kindOpaque
	headerKinds    = referenceKinds | 1<<kindInterface | 1<<kindSlice | 1<<kindString
)

// A typeToken is what the first word of an interface points to. It begins with a
// reference, so that code that expects Go's descriptor there fails at once.
type typeToken struct {
	_      func(*typeToken)
	handle uint32
	// direct says that the second word is the value itself, and not its address.
	direct bool
}

// typeTokens holds the tokens that have been needed, by the id of their type.
var typeTokens []*typeToken

func tokenOf(x any) *typeToken {
	id := int(TypeOf(x) >> 5)
	if id >= len(typeTokens) {
		typeTokens = append(typeTokens, make([]*typeToken, id+1-len(typeTokens))...)
	}
	if typeTokens[id] == nil {
		typeTokens[id] = &typeToken{handle: TypeOf(x), direct: kindIn(RefType(sole(RefOf(x))), referenceKinds)}
	}
	return typeTokens[id]
}

// sole unwraps structs of one field and arrays of one element.
func sole(r Ref) Ref {
	for {
		switch first := RefIndex(r, 0); {
		case RefType(r)&kindMask == kindArray && RefType(first) != 0 && RefType(RefIndex(r, 1)) == 0:
			r = first
		case RefType(RefField(r, 0)) != 0 && RefType(RefField(r, 1)) == 0:
			r = RefField(r, 0)
		default:
			return r
		}
	}
}

// TypeWord returns the first word of an interface.
func TypeWord(x any) unsafe.Pointer {
	if x == nil {
		return nil
	}
	return Addr(tokenOf(x))
}

// DataWord returns the second word of an interface.
func DataWord(x any) unsafe.Pointer {
	if kindIn(TypeOf(x), 1<<kindArray|1<<kindStruct) && tokenOf(x).direct {
		p, _, _ := RefHeader(sole(RefOf(x)))
		return p
	}
	return Addr(x)
}

// MakeInterface returns the interface with two words.
func MakeInterface(typ, data unsafe.Pointer) any {
	x, ok := interfaceOf(typ, data)
	if !ok {
		misuse("cannot make an interface of " + whatIsAt(data) + ": its first word is not the type of that")
	}
	return x
}

func interfaceOf(typ, data unsafe.Pointer) (x any, ok bool) {
	if typ == nil {
		return nil, true
	}
	tokens := tokensAt(typ, 1)
	if len(tokens) == 0 {
		return nil, false
	}
	var r Ref
	if token := &tokens[0]; token.direct {
		r = RefNew(token.handle)
		ok = RefSpan(sole(r), data, 0, 0)
	} else {
		r, _ = RefAt(data, token.handle)
		ok = RefType(r) != 0
	}
	return RefBox(r), ok
}

//cordon:intrinsic span
func tokensAt(p unsafe.Pointer, n int) (_ []typeToken) { kernelOnly(); return }

//cordon:intrinsic span
func numbersAt(p unsafe.Pointer, n int) (_ []uintptr) { kernelOnly(); return }

// A header is the words of a reference, a string, a slice or an interface.
type header struct {
	typ, data        unsafe.Pointer
	length, capacity int
}

func readHeader(cell Ref) (h header) {
	switch RefType(cell) & kindMask {
	case kindString:
		s := *RefCast[string](cell)
		if s != "" {
			h.data = Addr(s)
		}
		h.length = len(s)
	case kindInterface:
		x := RefBox(cell)
		h.typ, h.data = TypeWord(x), DataWord(x)
	default:
		h.data, h.length, h.capacity = RefHeader(cell)
	}
	return h
}

// pointerWord returns the word of h that lies so far into cell, or nil if that is a length.
func (h *header) pointerWord(cell Ref, into int) *unsafe.Pointer {
	switch isInterface := RefType(cell)&kindMask == kindInterface; {
	case isInterface && into == 0:
		return &h.typ
	case isInterface || into == 0:
		return &h.data
	}
	return nil
}

func (h *header) lengthWord(into int) *int {
	if into == wordSize {
		return &h.length
	}
	return &h.capacity
}

// A Draft is a header that is being written word by word, and may not be sound yet.
type Draft struct {
	cell Ref // zero if nothing is pending
	header
}

func (d *Draft) holds(cell Ref) bool { return d != nil && EqualRef(d.cell, cell) }

// read returns the words of a cell, as d has changed them. d may be nil.
func (d *Draft) read(cell Ref) header {
	if d.holds(cell) {
		return d.header
	}
	return readHeader(cell)
}

func (d *Draft) edit(cell Ref) *header {
	if !d.holds(cell) {
		Commit(d)
		d.cell, d.header = cell, readHeader(cell)
	}
	return &d.header
}

// write gives the cell its new value, and reports whether the words make one.
func (d *Draft) write() bool {
	if RefType(d.cell)&kindMask != kindInterface {
		return RefSpan(d.cell, d.data, d.length, max(d.length, d.capacity))
	}
	x, ok := interfaceOf(d.typ, d.data)
	return ok && RefAssign(d.cell, RefTo(&x))
}

// TryCommit is Commit before the last of several writes. What is not sound as it stands stays pending.
func TryCommit(d *Draft) {
	if RefType(d.cell) != 0 && d.write() && readHeader(d.cell) == d.header {
		d.cell = Ref(nil)
	}
}

// Commit completes the writes to d.
func Commit(d *Draft) {
	switch cell := d.cell; {
	case RefType(cell) == 0 || d.write():
		d.cell = Ref(nil)
	case kindIn(RefType(cell), 1<<kindSlice|1<<kindString):
		Misfit(d.data, TypeName(RefType(cell))+" of length "+FormatInt(int64(d.length)), 1)
	default:
		Misfit(d.data, "the target of the type "+TypeName(RefType(cell)), 1)
	}
}

// IsPointerWord reports whether FirstWord gives what lies so far into a cell. Both are small enough to be inlined.
func IsPointerWord(cell Ref, into int) bool {
	return into == 0 && kindIn(RefType(cell), referenceKinds|1<<kindSlice)
}

// FirstWord returns what a reference or a slice points to.
func FirstWord(cell Ref) unsafe.Pointer {
	word, _, _ := RefHeader(cell)
	return word
}

// LoadPointer reads the word at p as a pointer. cell and into are what RefAt gives for p.
func LoadPointer(d *Draft, p unsafe.Pointer, cell Ref, into int) unsafe.Pointer {
	if kindIn(RefType(cell), headerKinds) {
		h := d.read(cell)
		if word := h.pointerWord(cell, into); word != nil {
			return *word
		}
	}
	Misfit(p, "a pointer", 1)
	return nil
}

// StorePointer writes v to the word at p.
func StorePointer(d *Draft, p unsafe.Pointer, cell Ref, into int, v unsafe.Pointer) {
	if kindIn(RefType(cell), headerKinds) {
		if word := d.edit(cell).pointerWord(cell, into); word != nil {
			*word = v
			return
		}
	}
	Misfit(p, "a pointer", 1)
}

// LoadNumber reads the word at p as a number.
func LoadNumber(d *Draft, p unsafe.Pointer) uintptr {
	cell, into := RefAt(p, 0)
	return LoadAddress(d, nil, p, cell, into)
}

// LoadAddress is LoadNumber for a word that may be turned back into a pointer.
func LoadAddress(d *Draft, o *Origins, p unsafe.Pointer, cell Ref, into int) uintptr {
	if !kindIn(RefType(cell), headerKinds) {
		return *numberAt(p)
	}
	h := d.read(cell)
	if word := h.pointerWord(cell, into); word != nil {
		return NumberOf(o, *word)
	}
	return uintptr(*h.lengthWord(into))
}

// StoreNumber writes n to the word at p.
func StoreNumber(d *Draft, o *Origins, p unsafe.Pointer, cell Ref, into int, n uintptr) {
	if !kindIn(RefType(cell), headerKinds) {
		*numberAt(p) = n
		return
	}
	h := d.edit(cell)
	if word := h.pointerWord(cell, into); word != nil {
		*word = PointerOf(o, n)
	} else {
		*h.lengthWord(into) = int(n)
	}
}

func numberAt(p unsafe.Pointer) *uintptr {
	numbers := numbersAt(p, 1)
	if len(numbers) == 0 {
		Misfit(p, "a number of 8 bytes", 1)
	}
	return &numbers[0]
}

// LoadCapacity reads the last word of the slice header at p. A string has none, and gives its length.
func LoadCapacity(d *Draft, p unsafe.Pointer) uintptr {
	for _, offset := range [...]int{2 * wordSize, wordSize} {
		q := moved(p, offset)
		if cell, into := RefAt(q, 0); RefType(cell) != 0 && (into > 0 || !kindIn(RefType(cell), headerKinds)) {
			return LoadAddress(d, nil, q, cell, into)
		}
	}
	return 0
}
