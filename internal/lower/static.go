package lower

import (
	"encoding/binary"
	"slices"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
)

// maxStaticData bounds the memory that has contents before any code runs.
const maxStaticData = 64 << 20

// static records where things that exist from the start are placed.
type static struct {
	globals  []uint32
	strings  map[string]uint32
	closures map[ir.FuncID]uint32
	// literalsEnd is above every string literal, and below all else that a kernel can point to, if it can write to strings.
	literalsEnd uint32
	// descriptors is the address of the table that reflection reads.
	descriptors uint32
	// promotes says that a type that is made may have methods.
	promotes bool
}

// placeStatic lays out memory below the heap. What starts as zero comes last,
// so that Module.Static need not hold it.
func (l *lowerer) placeStatic() {
	l.static = static{globals: make([]uint32, len(l.k.Globals)), strings: map[string]uint32{}, closures: map[ir.FuncID]uint32{}}
	l.out.StaticSize = abi.AddrStatic
	for _, s := range l.k.Strings {
		l.stringAddr(s)
	}
	for i := 0; l.aliasing.writesStrings && i < len(l.k.Globals); i++ {
		l.placeLiterals(l.k.Globals[i].Type, &l.k.Globals[i].Init)
	}
	l.static.literalsEnd = uint32(l.out.StaticSize)
	l.placeDescriptors()
	for id := range l.funcs {
		if info := &l.funcs[id]; info.isValue && l.k.Funcs[id].Captures == 0 {
			addr := l.reserve(4)
			l.static.closures[ir.FuncID(id)] = addr
			l.poke(addr, 4, uint64(info.element))
		}
	}
	// Large zero globals come last, so that nothing is written beyond them. Before them
	// comes one that exceeds maxStaticData, which fits if only its beginning has contents.
	const large = 4 << 10
	var early, huge, zero []int
	for i := range l.k.Globals {
		switch g := &l.k.Globals[i]; {
		case g.Init.Form == ir.FormZero && l.size(g.Type) > large:
			zero = append(zero, i)
		case l.size(g.Type) > maxStaticData:
			huge = append(huge, i)
		default:
			early = append(early, i)
		}
	}
	var fixups []fixup
	for _, round := range [][]int{early, huge, zero} {
		for _, i := range round {
			l.static.globals[i] = l.reserveObject(l.k.Globals[i].Type, 1)
		}
		for _, i := range round {
			l.writeData(l.static.globals[i], l.k.Globals[i].Type, &l.k.Globals[i].Init, &fixups)
		}
	}
	for _, f := range fixups {
		l.poke(f.addr, 4, uint64(l.static.globals[f.global]))
	}
	for i := range l.k.Globals {
		l.addRoot(l.static.globals[i], l.k.Globals[i].Type)
	}
	l.placeExchanges()
	l.placeKnown()
}

func (l *lowerer) addRoot(addr uint32, t ir.TypeID) {
	if l.layout.Of(t).Traced {
		l.out.Roots = append(l.out.Roots, abi.Root{Addr: addr, Type: t})
	}
}

// A fixup is a place that is to hold the address of a global.
type fixup struct {
	addr   uint32
	global uint64
}

// placeExchanges gives all exports one area, since only one runs at a time.
func (l *lowerer) placeExchanges() {
	base, most := l.reserve(8), uint64(0)
	for _, e := range l.k.Exports {
		sig := l.k.Under(l.k.Funcs[e.Func].Sig)
		args := roundUp(uint64(l.layout.Tuple(sig.Params).Size), 8)
		size := min(args+uint64(l.layout.Tuple(sig.Results).Size), layout.MaxSize)
		l.out.Exchange = append(l.out.Exchange, abi.Exchange{Args: base, Results: base + uint32(args), Size: uint32(size)})
		most = max(most, size)
	}
	l.reserve(uint32(most))
}

// reserve returns the address of size bytes. Past layout.MaxSize the addresses
// mean nothing, but then no instance can be made.
func (l *lowerer) reserve(size uint32) uint32 {
	if size == 0 {
		return abi.AddrEmpty
	}
	addr := l.out.StaticSize
	l.out.StaticSize += roundUp(uint64(size), 8)
	return uint32(min(addr, layout.MaxSize))
}

func (l *lowerer) staticBytes(addr uint32, n int) []byte {
	end := uint64(addr) + uint64(n)
	if end > maxStaticData {
		panic(tooLarge{"the package's static data"})
	}
	if more := int(end) - len(l.out.Static); more > 0 {
		if int(end) > cap(l.out.Static) {
			l.out.Static = slices.Grow(l.out.Static, max(more, min(len(l.out.Static), maxStaticData-len(l.out.Static))))
		}
		l.out.Static = l.out.Static[:end]
	}
	return l.out.Static[addr:end]
}

func (l *lowerer) poke(addr, size uint32, v uint64) {
	var b [8]byte
	binary.LittleEndian.PutUint64(b[:], v)
	copy(l.staticBytes(addr, int(size)), b[:])
}

func (l *lowerer) stringAddr(s string) uint32 {
	addr, ok := l.static.strings[s]
	if !ok {
		addr = l.reserveObject(ir.TUint8, uint32(len(s)))
		copy(l.staticBytes(addr, len(s)), s)
		l.static.strings[s] = addr
	}
	return addr
}

func (l *lowerer) writeData(addr uint32, id ir.TypeID, d *ir.Data, fixups *[]fixup) {
	if d.Form == ir.FormZero || l.size(id) == 0 {
		return
	}
	if uint64(addr)+uint64(l.size(id)) > layout.MaxSize { // staticBytes bounds what is written
		panic(tooLarge{"the package's static data"})
	}
	t := l.k.Under(id)
	switch d.Form {
	case ir.FormBits:
		l.poke(addr, l.size(id), d.Bits)
	case ir.FormText:
		if t.Kind == ir.Array {
			copy(l.staticBytes(addr, len(d.Text)), d.Text)
			return
		}
		l.poke(addr, 4, uint64(l.stringAddr(d.Text)))
		l.poke(addr+layout.LenOffset, 4, uint64(len(d.Text)))
	case ir.FormElems:
		for i := range d.Elems {
			if t.Kind == ir.Array {
				l.writeData(addr+uint32(i)*l.size(t.Elem), t.Elem, &d.Elems[i], fixups)
			} else {
				l.writeData(addr+l.layout.Of(id).Offsets[i], t.Part(i), &d.Elems[i], fixups)
			}
		}
	case ir.FormSlice:
		n := min(l.k.Under(l.k.Globals[d.Bits].Type).Len, layout.MaxSize)
		l.poke(addr+layout.LenOffset, 4, n)
		l.poke(addr+layout.CapOffset, 4, n)
		fallthrough
	case ir.FormAddr:
		*fixups = append(*fixups, fixup{addr, d.Bits})
	case ir.FormFunc:
		l.poke(addr, 4, uint64(l.static.closures[ir.FuncID(d.Bits)]))
	case ir.FormBox:
		held := ir.TypeID(d.Bits)
		l.poke(addr, 4, uint64(abi.Handle(l.k, held)))
		at := addr + layout.DataOffset
		if !l.k.Kind(held).IsReference() {
			box := l.reserveObject(held, 1)
			l.poke(at, 4, uint64(box))
			l.addRoot(box, held) // reflection can write to it
			at = box
		}
		l.writeData(at, held, &d.Elems[0], fixups)
	}
}
