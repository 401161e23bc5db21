package ir

import (
	"encoding/binary"
	"math"
	"slices"
)

// The bits of the first byte of a type and of an instruction.
const (
	namedBit = 0x80 // the rest of the byte is a Kind
	movedBit = 0x80 // a new position follows; the rest of the byte is an Op
	// inFull stands in place of an Op before an instruction that defies the predictor.
	inFull = 0x7f
)

// Every Op must differ from inFull.
const _ = inFull - NumOps

// Encode returns the package file for a kernel. The same arguments give the same bytes.
//
// It accepts an ill-formed kernel, but drops what the format cannot say: the
// parts of a type or of static data that its kind or form does not use, and
// registers that nothing defines. The others are numbered again, in order of definition.
func Encode(k *Kernel, m *Manifest) []byte {
	e := &encoder{shared: map[string]uint64{}, predictor: newPredictor(k)}
	e.manifest(m)
	e.tables(k)
	for i := range k.Funcs {
		e.body(&k.Funcs[i])
	}
	return Frame(FormatVersion, e.buf)
}

type encoder struct {
	*predictor
	buf    []byte
	shared map[string]uint64
	pos    Pos
}

func (e *encoder) byte(b byte)      { e.buf = append(e.buf, b) }
func (e *encoder) uint(n uint64)    { e.buf = binary.AppendUvarint(e.buf, n) }
func (e *encoder) int(n int64)      { e.buf = binary.AppendVarint(e.buf, n) }
func (e *encoder) count(n int)      { e.uint(uint64(n)) }
func (e *encoder) typ(id TypeID)    { e.uint(uint64(id)) }
func (e *encoder) pkg(id PkgID)     { e.uint(uint64(id)) }
func (e *encoder) fn(id FuncID)     { e.uint(uint64(uint32(id + 1))) }
func (e *encoder) sel(s SelectorID) { e.uint(uint64(s)) }

func (e *encoder) bool(b bool) {
	if b {
		e.byte(1)
	} else {
		e.byte(0)
	}
}

// string writes a new string as twice its length and its bytes, and one that
// was written before as twice its number plus one.
func (e *encoder) string(s string) {
	if n, ok := e.shared[s]; ok {
		e.uint(n<<1 | 1)
		return
	}
	if s != "" {
		e.shared[s] = uint64(len(e.shared))
	}
	e.count(len(s) << 1)
	e.buf = append(e.buf, s...)
}

func writeList[T any](e *encoder, list []T, write func(T)) {
	e.count(len(list))
	for _, item := range list {
		write(item)
	}
}

func (e *encoder) manifest(m *Manifest) {
	e.string(m.Name)
	writeList(e, m.Exports, func(x ManifestExport) {
		e.string(x.Extension)
		e.string(x.Receiver)
		e.string(x.Name)
		e.string(x.Signature)
		e.duty(x.Duty)
	})
	writeList(e, m.Bindings, func(b ManifestBinding) {
		e.string(b.ID)
		e.string(b.Version)
		e.string(b.Signature)
		e.string(b.Capability)
		writeList(e, b.Effects, e.string)
		e.bool(b.Async)
	})
	writeList(e, m.Capabilities, e.string)
	writeList(e, m.Effects, e.string)
}

func (e *encoder) tables(k *Kernel) {
	e.string(k.Name)
	writeList(e, k.Packages, func(p Package) {
		e.string(p.Path)
		e.string(p.Name)
		e.bool(p.Library)
		e.bool(p.Support)
	})
	writeList(e, k.Files, e.string)
	writeList(e, k.Strings, e.string)
	writeList(e, k.Types[min(len(k.Types), int(FirstType)):], e.structure)
	for id := range max(len(k.Types), int(FirstType)) {
		writeList(e, at(k.Types, TypeID(id)).Methods, func(m Method) {
			e.sel(m.Selector)
			e.fn(m.Func)
		})
	}
	writeList(e, k.Selectors, func(s Selector) {
		e.string(s.Name)
		e.pkg(s.Pkg)
		e.typ(s.Sig)
	})
	writeList(e, k.Globals, func(g Global) {
		e.pkg(g.Pkg)
		e.string(g.Name)
		e.position(g.Pos)
		e.typ(g.Type)
		e.data(g.Init)
	})
	writeList(e, k.Externs, func(x Extern) {
		e.string(x.ID)
		e.uint(uint64(x.Major))
		e.uint(uint64(x.Minor))
		e.typ(x.Sig)
		e.string(x.Capability)
		e.uint(uint64(x.Effects))
		e.bool(x.Async)
	})
	writeList(e, k.Funcs, func(f Func) {
		e.pkg(f.Pkg)
		e.string(f.Name)
		e.bool(f.Wrapper)
		e.typ(f.Sig)
		writeList(e, f.TypeArgs, e.typ)
		e.uint(uint64(uint32(f.Captures)))
	})
	writeList(e, k.Exports, func(x Export) {
		e.string(x.Extension)
		e.string(x.Receiver)
		e.string(x.Name)
		e.fn(x.Func)
		e.duty(x.Duty)
	})
	e.fn(k.Init)
}

func (e *encoder) structure(t Type) {
	kind := byte(t.Kind) &^ namedBit
	if t.Named() {
		e.byte(kind | namedBit)
		e.pkg(t.Pkg)
		e.string(t.Name)
		e.typ(t.Underlying)
		return
	}
	e.byte(kind)
	switch Kind(kind) {
	case Array:
		e.typ(t.Elem)
		e.uint(t.Len)
	case Pointer, Slice:
		e.typ(t.Elem)
	case Chan:
		e.typ(t.Elem)
		e.byte(byte(t.Dir))
		e.typ(t.Rep)
	case Map:
		e.typ(t.Elem)
		e.typ(t.Key)
		e.typ(t.Rep)
	case Signature:
		writeList(e, t.Params, e.typ)
		writeList(e, t.Results, e.typ)
		e.bool(t.Variadic)
	case Interface:
		writeList(e, t.Requires, e.sel)
	case Struct:
		writeList(e, t.Fields, func(f Field) {
			e.string(f.Name)
			e.pkg(f.Pkg)
			e.typ(f.Type)
			e.string(f.Tag)
			e.bool(f.Embedded)
		})
	}
}

// data begins with one number, whose low three bits are the form. The rest is
// the length of a list or, plus one, bits that are small enough to fit.
func (e *encoder) data(d Data) {
	form := d.Form & formMask
	switch form {
	case FormZero:
		e.byte(0)
	case FormText:
		e.byte(byte(form))
		e.string(d.Text)
	case FormElems:
		e.count(len(d.Elems)<<formShift | int(form))
		for _, elem := range d.Elems {
			e.data(elem)
		}
	default:
		if d.Bits < math.MaxUint32 {
			e.uint((d.Bits+1)<<formShift | uint64(form))
		} else {
			e.byte(byte(form))
			e.int(int64(d.Bits))
		}
		if form == FormBox {
			e.data(at(d.Elems, uint32(0)))
		}
	}
}

const (
	formShift = 3
	formMask  = 1<<formShift - 1
)

// position writes twice the change of line, plus one if a new file follows.
func (e *encoder) position(pos Pos) {
	delta := (int64(pos.Line) - int64(e.pos.Line)) << 1
	if pos.File == e.pos.File {
		e.int(delta)
	} else {
		e.int(delta | 1)
		e.uint(uint64(pos.File))
	}
	e.pos = pos
}

func (e *encoder) body(f *Func) {
	inputs := min(max(f.Captures, 0)+len(e.signature(f.Sig).Params), len(f.Regs))
	f = renumber(f, inputs)
	e.position(f.Pos)
	writeList(e, f.Regs[:inputs], e.typ)
	e.count(len(f.Code))
	for i := range f.Code {
		in := &f.Code[i]
		e.instr(in, f.Regs[:inputs], f.Regs[inputs:inputs+len(in.Defs)])
		inputs += len(in.Defs)
	}
}

// renumber returns f with its registers in order of definition.
func renumber(f *Func, inputs int) *Func {
	g := &Func{Pos: f.Pos, Regs: slices.Clone(f.Regs[:inputs]), Code: slices.Clone(f.Code)}
	number := make([]Reg, len(f.Regs)) // plus one, so that an undefined register wraps out of range
	for r := range inputs {
		number[r] = Reg(r + 1)
	}
	for _, in := range f.Code {
		for _, r := range in.Defs {
			g.Regs = append(g.Regs, at(f.Regs, r))
			if uint64(r) < uint64(len(number)) && number[r] == 0 {
				number[r] = Reg(len(g.Regs))
			}
		}
	}
	for i := range g.Code {
		in := &g.Code[i]
		in.Args = slices.Clone(in.Args)
		for j, r := range in.Args {
			in.Args[j] = at(number, r) - 1
		}
	}
	return g
}

// instr writes an instruction, given the types of the registers before it and of its results.
func (e *encoder) instr(in *Instr, regs, results []TypeID) {
	op := in.Op
	if op >= NumOps {
		op = OpInvalid
	}
	args := e.operands(op, in.Aux)
	guess := e.results(op, in.Aux, func(i int) TypeID { return operandType(in, regs, i) })
	usual := (args < 0 || args == len(in.Args)) && (in.Aux == 0 || op.Info().Aux != AuxNone) &&
		slices.EqualFunc(guess, results, func(g, t TypeID) bool { return g == NoType || g == t })
	if !usual {
		e.byte(inFull)
	}
	if in.Pos == e.pos {
		e.byte(byte(op))
	} else {
		e.byte(byte(op) | movedBit)
		e.position(in.Pos)
	}
	switch aux := op.Info().Aux; {
	case aux == AuxBits:
		e.int(int64(in.Aux))
	case aux != AuxNone || !usual:
		e.uint(in.Aux)
	}
	if args < 0 || !usual {
		e.count(len(in.Args))
	}
	for _, r := range in.Args {
		e.uint(uint64(Reg(len(regs)) - 1 - r))
	}
	if !usual {
		writeList(e, results, e.typ)
		return
	}
	for i, t := range results {
		if guess[i] == NoType {
			e.typ(t)
		}
	}
}

func operandType(in *Instr, regs []TypeID, i int) TypeID {
	if i >= len(in.Args) {
		return NoType
	}
	return at(regs, in.Args[i])
}
