package ir

import "strings"

// A predictor guesses how many operands an instruction has and what it defines,
// so that the file need not say. The encoder and the decoder make the same
// guesses, and an instruction that defies them is written in full. A guess
// proves nothing, and the kernel may be ill-formed.
type predictor struct {
	k        *Kernel
	pointers []TypeID // for each type, the first unnamed pointer to it
	guess    []TypeID
}

// maxGuessed bounds the results of a guess, and with it the registers that one byte can define.
const maxGuessed = 4

// A usualForm is what the op table says of every instruction with one operation.
type usualForm struct {
	args    int // or -1 if it varies
	results []usualResult
}

// A usualResult has the type of an operand, if like is not negative, or else typ.
type usualResult struct {
	like int
	typ  TypeID
}

var usualForms = func() (forms [NumOps]usualForm) {
	words := map[string]TypeID{"B": TBool, "S": TString, "opaque": TOpaque}
	for id, t := range Predeclared() {
		words[t.Kind.String()] = TypeID(id)
	}
	for op := range NumOps {
		in, out, ok := strings.Cut(op.Info().Sig, "->")
		if !ok {
			forms[op].args = -1
			continue
		}
		args := strings.Fields(in)
		forms[op].args = len(args)
		for _, word := range strings.Fields(out) {
			r := usualResult{like: -1, typ: words[word]}
			for i, arg := range args {
				if arg == word && r.like < 0 {
					r.like = i
				}
			}
			forms[op].results = append(forms[op].results, r)
		}
	}
	return forms
}()

// newPredictor needs all of k but the functions' registers and code.
func newPredictor(k *Kernel) *predictor {
	p := &predictor{k: k, pointers: make([]TypeID, len(k.Types))}
	for id := len(k.Types) - 1; id >= int(FirstType); id-- {
		if t := &k.Types[id]; t.Kind == Pointer && !t.Named() && uint64(t.Elem) < uint64(len(k.Types)) {
			p.pointers[t.Elem] = TypeID(id)
		}
	}
	return p
}

// at returns s[i], or zero if there is none.
func at[T any, I ~uint32 | ~uint64](s []T, i I) (v T) {
	if uint64(i) < uint64(len(s)) {
		return s[i]
	}
	return v
}

var noStructure Type

// under returns the structure of a type if it has one of the given kinds.
func (p *predictor) under(id TypeID, kind, or Kind) *Type {
	types := p.k.Types
	if uint64(id) < uint64(len(types)) && types[id].Named() {
		id = types[id].Underlying
	}
	if id < FirstType || uint64(id) >= uint64(len(types)) {
		return &noStructure
	}
	if t := &types[id]; !t.Named() && (t.Kind == kind || t.Kind == or) {
		return t
	}
	return &noStructure
}

func (p *predictor) signature(id TypeID) *Type { return p.under(id, Signature, Signature) }
func (p *predictor) target(id TypeID) TypeID   { return p.under(id, Pointer, Pointer).Elem }

func (p *predictor) callee(aux uint64) *Type {
	if aux >= uint64(len(p.k.Funcs)) {
		return &noStructure
	}
	return p.signature(p.k.Funcs[aux].Sig)
}

// operands guesses the number of operands, or returns -1.
func (p *predictor) operands(op Op, aux uint64) int {
	switch op {
	case OpConst, OpNew, OpGlobal:
		return 0
	case OpField, OpLoad, OpFieldAddr, OpRetype, OpLen, OpCap, OpBox, OpAssert:
		return 1
	case OpIndex, OpStore, OpIndexAddr, OpMakeSlice, OpGrow, OpCopy:
		return 2
	case OpCall:
		return len(p.callee(aux).Params)
	}
	return usualForms[op].args
}

// results guesses the types of an instruction's results.
// NoType stands for a result whose type must be written. operand gives the
// type of any operand. The slice lasts until the next call.
func (p *predictor) results(op Op, aux uint64, operand func(int) TypeID) []TypeID {
	p.guess = p.guess[:0]
	if form := &usualForms[op]; form.args >= 0 {
		for _, r := range form.results {
			if r.like >= 0 {
				r.typ = operand(r.like)
			}
			p.guess = append(p.guess, r.typ)
		}
		return p.guess
	}
	x, one := operand(0), NoType
	switch op {
	case OpReturn, OpStore, OpClear:
		return nil
	case OpCall:
		return few(p.callee(aux).Results)
	case OpCallValue:
		return few(p.signature(x).Results)
	case OpInvoke:
		return few(p.signature(at(p.k.Selectors, aux).Sig).Results)
	case OpLen, OpCap, OpCopy:
		one = TInt
	case OpGrow, OpConcat:
		one = x
	case OpSlice:
		if p.target(x) == NoType {
			one = x
		}
	case OpLoad:
		one = p.target(x)
	case OpGlobal:
		one = at(p.pointers, at(p.k.Globals, aux).Type)
	case OpField:
		one = at(p.under(x, Struct, Struct).Fields, aux).Type
	case OpFieldAddr:
		one = at(p.pointers, at(p.under(p.target(x), Struct, Struct).Fields, aux).Type)
	case OpIndexAddr:
		if array := p.target(x); array != NoType {
			x = array
		}
		one = at(p.pointers, p.under(x, Slice, Array).Elem)
	}
	p.guess = append(p.guess, one)
	return p.guess
}

func few(ids []TypeID) []TypeID { return ids[:min(len(ids), maxGuessed)] }
