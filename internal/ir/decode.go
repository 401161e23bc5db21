package ir

import (
	"bytes"
	"context"
	"math/bits"
	"unsafe"
)

// Decode reads a package file. It checks only that the file can be read: the
// kernel and the manifest are untrusted until the verifier has passed them.
// It passes over any signatures.
//
// It takes time and memory in proportion to len(data), and keeps no reference
// to data. An error is a *FormatError.
func Decode(data []byte) (*Kernel, *Manifest, error) {
	f, err := DecodeFile(context.Background(), bytes.Clone(data))
	if err != nil {
		return nil, nil, err
	}
	return f.Kernel, f.Manifest, nil
}

// A File is a decoded package, which can decode its globals and functions again.
type File struct {
	Kernel   *Kernel
	Manifest *Manifest
	data     []byte
}

// DecodeFile is [Decode], but gives up with the error of ctx once that ends.
// The kernel's text is a part of data, which must never change.
func DecodeFile(ctx context.Context, data []byte) (*File, error) { return decode(ctx, data, nil) }

// WithBodies returns a fork of the kernel, with newly decoded globals and functions.
// The kernel may have dropped its own, but must be otherwise unchanged.
func (f *File) WithBodies(ctx context.Context) (*Kernel, error) {
	again, err := DecodeFile(ctx, f.data)
	if err != nil {
		return nil, err
	}
	k := f.Kernel.Fork()
	k.Globals, k.Funcs = again.Kernel.Globals, again.Kernel.Funcs
	return k, nil
}

// decode also fills in sizes, unless that is nil.
func decode(ctx context.Context, data []byte, sizes *Sizes) (*File, error) {
	content, _, err := Unwrap(data)
	if err != nil {
		return nil, err
	}
	body, err := Unframe(content)
	if err != nil {
		return nil, err
	}
	d := newDecoder(unsafe.String(unsafe.SliceData(body), len(body)))
	d.measures = sizes != nil
	f := &File{Manifest: d.manifest(), data: data}
	f.Kernel = d.tables()
	if err := d.bodies(ctx, f.Kernel); err != nil {
		return nil, err
	}
	if d.measures {
		*sizes = d.sizes
	}
	return f, nil
}

func newDecoder(body string) *decoder {
	return &decoder{
		reader:   reader{body: body, items: len(body)},
		members:  quota{what: "fields, parameters, results and methods", limit: MaxMembers},
		values:   quota{what: "static values", limit: MaxData, itemSize: sizeOf[Data]()},
		instrs:   quota{what: "instructions", limit: MaxInstrs, itemSize: sizeOf[Instr]()},
		regs:     quota{what: "registers", limit: MaxRegs, itemSize: sizeOf[TypeID]() + sizeOf[Reg]()},
		operands: quota{what: "operands", limit: MaxOperands, itemSize: sizeOf[Reg]()},
	}
}

// bodies reads the rest of the file into k's functions, and returns the first error of all.
func (d *decoder) bodies(ctx context.Context, k *Kernel) error {
	d.predictor = newPredictor(k)
	for i := 0; i < len(k.Funcs) && d.err == nil; i++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		from := d.off
		d.code(&k.Funcs[i])
		d.measure(d.sizes.Funcs, i, from)
	}
	if d.off < len(d.body) {
		d.damaged("its body goes on after the last function")
	}
	if d.err != nil {
		return d.err
	}
	return nil
}

type decoder struct {
	reader
	predictor *predictor
	pos       Pos
	regTypes  []TypeID // of the function being read

	members, values, instrs, regs, operands quota

	measures bool
	sizes    Sizes

	typePool     pool[TypeID]
	selectorPool pool[SelectorID]
	fieldPool    pool[Field]
	methodPool   pool[Method]
	dataPool     pool[Data]
	instrPool    pool[Instr]
	regPool      pool[Reg]
	// regTypePool is apart from typePool, so that the tables keep no body alive.
	regTypePool pool[TypeID]
}

func (d *decoder) typ() TypeID     { return TypeID(d.uint32()) }
func (d *decoder) pkg() PkgID      { return PkgID(d.uint32()) }
func (d *decoder) fn() FuncID      { return FuncID(d.uint32()) - 1 }
func (d *decoder) sel() SelectorID { return SelectorID(d.uint32()) }

func (d *decoder) manifest() *Manifest {
	effects := func() []string {
		return readTable(&d.reader, "effects", bits.OnesCount32(uint32(AllEffects)), d.string)
	}
	return &Manifest{
		Name: d.string(),
		Exports: readTable(&d.reader, "exports", MaxExports, func() ManifestExport {
			return ManifestExport{d.string(), d.string(), d.string(), d.string(), d.duty()}
		}),
		Bindings: readTable(&d.reader, "bindings", MaxExterns, func() ManifestBinding {
			return ManifestBinding{d.string(), d.string(), d.string(), d.string(), effects(), d.bool()}
		}),
		Capabilities: readTable(&d.reader, "capabilities", MaxExterns+MaxExports, d.string),
		Effects:      effects(),
	}
}

func (d *decoder) tables() *Kernel {
	r := &d.reader
	return &Kernel{
		Name: d.string(),
		Packages: readTable(r, "packages", MaxPackages, func() Package {
			return Package{Path: d.string(), Name: d.string(), Library: d.bool(), Support: d.bool()}
		}),
		Files:   readTable(r, "files", MaxFiles, measured(d, &d.sizes.Files, d.string)),
		Strings: readTable(r, "strings", MaxStrings, measured(d, &d.sizes.Strings, d.string)),
		Types:   d.types(),
		Selectors: readTable(r, "selectors", MaxSelectors, func() Selector {
			return Selector{Name: d.string(), Pkg: d.pkg(), Sig: d.typ()}
		}),
		Globals: readTable(r, "globals", MaxGlobals, measured(d, &d.sizes.Globals, func() Global {
			d.charge(1, &d.values)
			return Global{Pkg: d.pkg(), Name: d.string(), Pos: d.position(), Type: d.typ(), Init: d.data(1)}
		})),
		Externs: readTable(r, "externs", MaxExterns, func() Extern {
			return Extern{
				ID: d.string(), Major: d.uint32(), Minor: d.uint32(), Sig: d.typ(),
				Capability: d.string(), Effects: Effects(d.uint32()), Async: d.bool(),
			}
		}),
		Funcs: readTable(r, "functions", MaxFuncs, measured(d, &d.sizes.Funcs, func() Func {
			return Func{
				Pkg: d.pkg(), Name: d.string(), Wrapper: d.bool(), Sig: d.typ(),
				TypeArgs: readPooled(r, &d.typePool, &d.members, d.typ), Captures: int(int32(d.uint32())),
			}
		})),
		Exports: readTable(r, "exports", MaxExports, func() Export {
			return Export{Extension: d.string(), Receiver: d.string(), Name: d.string(), Func: d.fn(), Duty: d.duty()}
		}),
		Init: d.fn(),
	}
}

func (d *decoder) types() []Type {
	declared := d.claim(d.uint(), &quota{what: "types", limit: MaxTypes, used: int(FirstType), itemSize: sizeOf[Type]()})
	n := int(FirstType) + declared
	types := make([]Type, n, n+n/32) // so the optimizer's few need no copy of the rest
	copy(types, Predeclared())
	if d.measures {
		d.sizes.Types = make([]int, len(types))
	}
	for id := int(FirstType); id < len(types); id++ {
		from := d.off
		d.structure(&types[id])
		d.measure(d.sizes.Types, id, from)
	}
	for id := range types {
		from := d.off
		types[id].Methods = readPooled(&d.reader, &d.methodPool, &d.members, func() Method {
			return Method{Selector: d.sel(), Func: d.fn()}
		})
		d.measure(d.sizes.Types, id, from)
	}
	return types
}

func (d *decoder) structure(t *Type) {
	r := &d.reader
	first := d.byte()
	t.Kind = Kind(first &^ namedBit)
	if first&namedBit != 0 {
		t.Pkg, t.Name, t.Underlying = d.pkg(), d.string(), d.typ()
		if t.Name == "" {
			d.damaged("a named type has no name")
		}
		return
	}
	switch t.Kind {
	case Array:
		t.Elem, t.Len = d.typ(), d.uint()
	case Pointer, Slice:
		t.Elem = d.typ()
	case Chan:
		t.Elem, t.Dir, t.Rep = d.typ(), ChanDir(d.byte()), d.typ()
	case Map:
		t.Elem, t.Key, t.Rep = d.typ(), d.typ(), d.typ()
	case Signature:
		t.Params = readPooled(r, &d.typePool, &d.members, d.typ)
		t.Results = readPooled(r, &d.typePool, &d.members, d.typ)
		t.Variadic = d.bool()
	case Interface:
		t.Requires = readPooled(r, &d.selectorPool, &d.members, d.sel)
	case Struct:
		t.Fields = readPooled(r, &d.fieldPool, &d.members, func() Field {
			return Field{Name: d.string(), Pkg: d.pkg(), Type: d.typ(), Tag: d.string(), Embedded: d.bool()}
		})
	}
}

func (d *decoder) data(depth int) Data {
	if depth > MaxDataDepth {
		d.fail(problem(TooLarge, "the package has static data more than %d levels deep", MaxDataDepth))
		return Data{}
	}
	n := d.uint()
	v := Data{Form: Form(n & formMask)}
	switch n >>= formShift; {
	case v.Form == FormZero:
	case v.Form == FormText:
		v.Text = d.string()
	case v.Form == FormElems:
		v.Elems = d.dataPool.take(d.claim(n, &d.values))
	case n == 0:
		v.Bits = uint64(d.int())
	default:
		v.Bits = n - 1
	}
	if v.Form == FormBox {
		v.Elems = d.dataPool.take(d.claim(1, &d.values))
	}
	for i := range v.Elems {
		v.Elems[i] = d.data(depth + 1)
	}
	return v
}

func (d *decoder) position() Pos {
	n := d.int()
	d.pos.Line += uint32(n >> 1)
	if n&1 != 0 {
		d.pos.File = d.uint32()
	}
	return d.pos
}

func (d *decoder) code(f *Func) {
	f.Pos = d.position()
	d.regTypes = d.regTypes[:0]
	for range d.claim(d.uint(), &d.regs) {
		d.regTypes = append(d.regTypes, d.typ())
	}
	f.Code = d.instrPool.take(d.claim(d.uint(), &d.instrs))
	for i := 0; i < len(f.Code) && d.err == nil; i++ {
		d.instr(&f.Code[i])
	}
	f.Regs = d.regTypePool.take(len(d.regTypes))
	copy(f.Regs, d.regTypes)
}

func (d *decoder) instr(in *Instr) {
	first := d.byte()
	usual := first != inFull
	if !usual {
		first = d.byte()
	}
	in.Op = Op(first &^ movedBit)
	if in.Op >= NumOps {
		d.damaged("an instruction has an unknown operation")
		return
	}
	if first&movedBit != 0 {
		d.position()
	}
	in.Pos = d.pos
	switch aux := in.Op.Info().Aux; {
	case aux == AuxBits:
		in.Aux = uint64(d.int())
	case aux != AuxNone || !usual:
		in.Aux = d.uint()
	}

	n := d.predictor.operands(in.Op, in.Aux)
	args := uint64(n)
	if n < 0 || !usual {
		args = d.uint()
	}
	next := Reg(len(d.regTypes))
	in.Args = d.regPool.take(d.claim(args, &d.operands))
	for i := range in.Args {
		in.Args[i] = next - 1 - Reg(d.uint32())
	}

	if usual {
		guess := d.predictor.results(in.Op, in.Aux, func(i int) TypeID { return operandType(in, d.regTypes, i) })
		d.charge(len(guess), &d.regs)
		for _, t := range guess {
			if t == NoType {
				t = d.typ()
			}
			d.regTypes = append(d.regTypes, t)
		}
	} else {
		for range d.claim(d.uint(), &d.regs) {
			d.regTypes = append(d.regTypes, d.typ())
		}
	}
	in.Defs = d.regPool.take(len(d.regTypes) - int(next))
	for i := range in.Defs {
		in.Defs[i] = next + Reg(i)
	}
}
