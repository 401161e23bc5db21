package irtext

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/ir"
)

// A function is the state of parsing one function.
type function struct {
	*parser
	f      *ir.Func
	regs   map[string]ir.Reg
	unmet  map[string]int // registers that are used and not yet defined, with a line
	labels []string       // of the open constructs
	placed bool           // positions are stated, and are not those of the text
	pos    ir.Pos
}

var opsByName = func() map[string]ir.Op {
	names := map[string]ir.Op{}
	for op := range ir.NumOps {
		names[op.String()] = op
	}
	return names
}()

// boundNames are the bounds of a slice, in the order of their bits.
var boundNames = []string{"low", "high", "max"}

func (p *parser) funcName(d *decl) {
	wrapper := p.ahead(1).kind == tokName && p.accept("wrapper")
	s := p.name("func")
	d.id = uint64(push(&p.k.Funcs, ir.Func{Pkg: s.pkg, Name: s.name, Wrapper: wrapper}))
	p.declare(s, d.id)
}

func (p *parser) header(d *decl) *function {
	fn := &function{parser: p, f: &p.k.Funcs[d.id], regs: map[string]ir.Reg{}, unmet: map[string]int{}}
	if p.accept("[") {
		p.each(",", "]", func() {
			fn.define(p.take(tokName, "a capture's name"), p.typ())
			fn.f.Captures++
		})
	}
	sig := p.signature(func(name string, t ir.TypeID) { fn.define(name, t) })
	if p.accept(":") {
		fn.f.Sig = p.typ()
	} else {
		fn.f.Sig = p.unnamed(sig)
	}
	for more := p.accept(","); more; more = p.accept(",") {
		fn.f.TypeArgs = append(fn.f.TypeArgs, p.typ())
	}
	fn.placed = p.peek().text == "@"
	fn.f.Pos = fn.position()
	p.expect("{")
	return fn
}

func (fn *function) fileNumber(name string) uint32 {
	if name == "" {
		return 0
	}
	return uint32(fn.intern("file "+name, func() int { return push(&fn.k.Files, name) }))
}

// position reads @line or @"file":line, which holds until the next.
func (fn *function) position() ir.Pos {
	switch {
	case fn.accept("@"):
		if fn.peek().kind == tokString {
			fn.pos.File = fn.fileNumber(fn.str())
			fn.expect(":")
		}
		fn.pos.Line = uint32(fn.integer())
	case !fn.placed:
		fn.pos = ir.Pos{File: fn.fileNumber(fn.file), Line: uint32(fn.number)}
	}
	return fn.pos
}

func (fn *function) reg(name string) ir.Reg {
	r, ok := fn.regs[name]
	if !ok || name == "_" {
		r = ir.Reg(push(&fn.f.Regs, ir.NoType))
		fn.regs[name], fn.unmet[name] = r, fn.number
	}
	return r
}

func (fn *function) define(name string, t ir.TypeID) ir.Reg {
	r := fn.reg(name)
	fn.f.Regs[r] = t
	delete(fn.unmet, name)
	return r
}

func (fn *function) code(lines []line) {
	header := fn.line
	for _, fn.line = range lines {
		in := fn.instr()
		fn.finish()
		fn.f.Code = append(fn.f.Code, in)
	}
	var first string
	for name := range fn.unmet {
		if first == "" || fn.regs[name] < fn.regs[first] {
			first = name
		}
	}
	if first != "" {
		fn.number = fn.unmet[first]
		fn.failf("register %s is never defined", first)
	}
	fn.line = header
}

// A result is a register on the left of an instruction.
type result struct {
	name  string
	typ   ir.TypeID
	typed bool
}

func (fn *function) instr() (in ir.Instr) {
	var results []result
	if slices.Contains(fn.tokens, token{tokPunct, "="}) {
		fn.each(",", "=", func() {
			r := result{name: fn.take(tokName, "a register")}
			r.typed = fn.peek().text != "," && fn.peek().text != "="
			if r.typed {
				r.typ = fn.typ()
			}
			results = append(results, r)
		})
	}
	name := fn.take(tokName, "an operation")
	op, ok := opsByName[name]
	if !ok {
		fn.failf("%s is not an operation", name)
	}
	in.Op = op
	if op == ir.OpConst && len(results) > 0 && !results[0].typed {
		results[0].typ, results[0].typed = literalType(fn.peek().text), true
	}
	in.Aux = fn.immediate(op, entry(results, 0).typ)
	switch {
	case op.Is(ir.Opens):
		var label string
		if fn.ahead(1).text == ":" {
			label = fn.take(tokName, "a label")
			fn.next()
		}
		fn.labels = append(fn.labels, label)
	case op == ir.OpEnd:
		fn.labels = fn.labels[:max(0, len(fn.labels)-1)]
	}
	for fn.peek().kind != tokEnd && fn.peek().text != "@" {
		if r, ok := fn.index(); ok {
			in.Args = append(in.Args, ir.Reg(r))
		} else {
			in.Args = append(in.Args, fn.reg(fn.take(tokName, "a register")))
		}
		fn.accept(",")
	}
	for i, r := range results {
		if !r.typed {
			r.typ = fn.infer(&in, i)
			if r.typ == ir.NoType {
				fn.failf("%s needs a type", r.name)
			}
		}
		in.Defs = append(in.Defs, fn.define(r.name, r.typ))
	}
	in.Pos = fn.position()
	return in
}

func (fn *function) immediate(op ir.Op, result ir.TypeID) uint64 {
	if op.Info().Aux == ir.AuxNone {
		return 0
	}
	if n, ok := fn.index(); ok {
		return n
	}
	switch op.Info().Aux {
	case ir.AuxLabel:
		if fn.peek().kind == tokNumber {
			return fn.integer()
		}
		label := fn.take(tokName, "a label")
		for i, open := range slices.Backward(fn.labels) {
			if open == label {
				return uint64(len(fn.labels) - 1 - i)
			}
		}
		fn.failf("no open construct is called %s", label)
	case ir.AuxBits:
		return fn.bits(under(fn.k, result).Kind)
	case ir.AuxString:
		s := fn.str()
		return fn.intern("string "+s, func() int { return push(&fn.k.Strings, s) })
	case ir.AuxBounds:
		return fn.bounds()
	case ir.AuxRoutine:
		name := fn.take(tokName, "a routine")
		r, ok := ir.RoutineNamed(name)
		if !ok {
			fn.failf("no routine is called %s", name)
		}
		return uint64(r)
	case ir.AuxGlobal:
		return fn.ref("global")
	case ir.AuxFunc:
		return fn.ref("func")
	case ir.AuxExtern:
		return fn.ref("extern")
	case ir.AuxSelector:
		return uint64(fn.selector())
	}
	return fn.integer()
}

// bounds reads a list such as [low:high], or a number.
func (fn *function) bounds() (set uint64) {
	if !fn.accept("[") {
		return fn.integer()
	}
	for !fn.accept("]") {
		if !fn.accept(":") {
			name := fn.word()
			if !slices.Contains(boundNames, name) {
				fn.failf("found %s, and expected low, high or max", name)
			}
			set |= 1 << slices.Index(boundNames, name)
		}
	}
	return set
}

func literalType(text string) ir.TypeID {
	switch {
	case text == "true" || text == "false":
		return ir.TBool
	case strings.Contains(text, "."):
		return ir.TFloat64
	}
	return ir.TInt
}

// bits reads a constant. In hexadecimal, a float is its bits.
func (p *parser) bits(kind ir.Kind) uint64 {
	switch text := p.peek().text; {
	case p.accept("true"):
		return 1
	case p.accept("false"):
		return 0
	case kind.IsFloat() && !strings.HasPrefix(text, "0x"):
		f, err := strconv.ParseFloat(p.take(tokNumber, "a number"), kind.Bits())
		if err != nil {
			p.failf("%s is not a %v", text, kind)
		}
		if kind == ir.Float32 {
			return uint64(math.Float32bits(float32(f)))
		}
		return math.Float64bits(f)
	}
	return p.integer()
}

// infer gives the type of result i where the op table or a callee's signature makes it plain.
func (fn *function) infer(in *ir.Instr, i int) ir.TypeID {
	k := fn.k
	operand := func(j int) ir.TypeID {
		if j >= len(in.Args) {
			return ir.NoType
		}
		return entry(fn.f.Regs, uint64(in.Args[j]))
	}
	resultOf := func(sig ir.TypeID) ir.TypeID { return entry(under(k, sig).Results, uint64(i)) }
	if args, results, ok := strings.Cut(in.Op.Info().Sig, "->"); ok {
		word := entry(strings.Fields(results), uint64(i))
		if j := slices.Index(strings.Fields(args), word); j >= 0 {
			return operand(j)
		}
		if t, ok := predeclared[word]; ok {
			return t
		}
		return map[string]ir.TypeID{"B": ir.TBool, "S": ir.TString}[word]
	}
	switch in.Op {
	case ir.OpCall:
		return resultOf(entry(k.Funcs, in.Aux).Sig)
	case ir.OpExtern, ir.OpFinish:
		return resultOf(entry(k.Externs, in.Aux).Sig)
	case ir.OpInvoke:
		return resultOf(entry(k.Selectors, in.Aux).Sig)
	case ir.OpCallValue:
		return resultOf(operand(0))
	case ir.OpClosure:
		return entry(k.Funcs, in.Aux).Sig
	case ir.OpLen, ir.OpCap, ir.OpCopy, ir.OpStart:
		return ir.TInt
	case ir.OpConcat, ir.OpGrow:
		return operand(0)
	case ir.OpLoad:
		return under(k, operand(0)).Elem
	case ir.OpField:
		t := under(k, operand(0))
		return partType(&t, int(min(in.Aux, math.MaxInt32)))
	}
	return ir.NoType
}
