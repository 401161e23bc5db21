package verify

import (
	"strings"

	"github.com/cordon/cordon/internal/ir"
)

// A kindSet is a set of kinds, with its name in messages.
type kindSet struct {
	kinds uint32
	name  string
}

func (s kindSet) has(k ir.Kind) bool { return s.kinds&(1<<k) != 0 }

const (
	integerKinds   = 1<<(ir.Uintptr+1) - 1<<ir.Int
	floatKinds     = 1<<ir.Float32 | 1<<ir.Float64
	orderedKinds   = integerKinds | floatKinds | 1<<ir.String
	identityKinds  = 1<<ir.Pointer | 1<<ir.Map | 1<<ir.Chan | 1<<ir.Opaque
	nillableKinds  = identityKinds | 1<<ir.Signature | 1<<ir.Slice | 1<<ir.Interface
	composedKinds  = 1<<ir.Struct | 1<<ir.Complex64 | 1<<ir.Complex128
	sequencedKinds = 1<<ir.String | 1<<ir.Slice
)

var (
	anInteger   = kindSet{integerKinds, "an integer"}
	aNumber     = kindSet{integerKinds | floatKinds, "an integer or a float"}
	aFloat      = kindSet{floatKinds, "a float"}
	aBool       = kindSet{1 << ir.Bool, "a boolean"}
	anInt       = kindSet{1 << ir.Int, "an int"}
	aString     = kindSet{1 << ir.String, "a string"}
	aSlice      = kindSet{1 << ir.Slice, "a slice"}
	aPointer    = kindSet{1 << ir.Pointer, "a pointer"}
	aFunction   = kindSet{1 << ir.Signature, "a function"}
	anInterface = kindSet{1 << ir.Interface, "an interface"}
	aComposite  = kindSet{composedKinds, "a struct or a complex number"}
)

// letters gives the classes of ir.OpInfo.Sig.
var letters = map[string]kindSet{
	"T": {^uint32(0), "any type"},
	"B": aBool, "S": aString, "F": aFloat, "X": anInterface, "P": aPointer,
	"I": anInteger, "J": anInteger, "N": aNumber, "M": aNumber,
	"L": {integerKinds | 1<<ir.Bool, "an integer or a boolean"},
	"W": {1<<ir.Uint32 | 1<<ir.Uint64, "a uint32 or a uint64"},
	"O": {orderedKinds, "an integer, a float or a string"},
	"E": {orderedKinds | identityKinds | 1<<ir.Bool, "a number, string, boolean or reference that one instruction can compare"},
	"Z": {nillableKinds, "a reference, a slice or an interface"},
	"A": {nillableKinds | 1<<ir.String, "a reference, a slice, an interface or a string"},
}

// A term is what a signature asks of one operand or result.
type term struct {
	kindSet
	like int                                 // an earlier term that has the same type, or -1
	also func(k *ir.Kernel, t *ir.Type) bool // a condition on the structure, or nil
}

// parseTerm reads a word of a signature. One that it does not know admits no type.
func parseTerm(word string) term {
	t := term{kindSet: kindSet{name: word}, like: -1}
	if elem, ok := strings.CutPrefix(word, "[]"); ok {
		if inner := parseTerm(elem); inner.kinds != 0 && inner.also == nil && letters[elem].kinds == 0 {
			t.kinds = aSlice.kinds
			t.also = func(k *ir.Kernel, t *ir.Type) bool { return inner.has(k.Kind(t.Elem)) }
		}
		return t
	}
	switch word {
	case "opaque":
		t.kinds = 1 << ir.Opaque
	case "any":
		t.kindSet = kindSet{anInterface.kinds, "an interface with no methods"}
		t.also = func(_ *ir.Kernel, t *ir.Type) bool { return len(t.Requires) == 0 }
	case "text":
		t.kindSet = kindSet{sequencedKinds, "a string or a slice of bytes"}
		t.also = func(k *ir.Kernel, t *ir.Type) bool { return t.Kind == ir.String || k.Kind(t.Elem) == ir.Uint8 }
	case "words":
		t.kindSet = kindSet{aSlice.kinds, "a slice of uint or uint64"}
		t.also = func(k *ir.Kernel, t *ir.Type) bool { return k.Kind(t.Elem) == ir.Uint || k.Kind(t.Elem) == ir.Uint64 }
	case "task":
		t.kindSet = kindSet{aFunction.kinds, "func() int"}
		t.also = func(k *ir.Kernel, t *ir.Type) bool {
			return len(t.Params) == 0 && len(t.Results) == 1 && k.Kind(t.Results[0]) == ir.Int
		}
	default:
		if class, ok := letters[word]; ok {
			t.kindSet = class
		}
		for _, basic := range ir.Predeclared()[ir.TBool:] {
			if basic.Kind.String() == word {
				t.kinds = 1 << basic.Kind
			}
		}
	}
	return t
}

// signatureRule makes the rule for an operation that has an ir.OpInfo.Sig.
func signatureRule(sig string) opRule {
	in, out, _ := strings.Cut(sig, "->")
	words := strings.Fields(in + " " + out)
	terms := make([]term, len(words))
	for i, word := range words {
		terms[i] = parseTerm(word)
		for j := i - 1; j >= 0 && letters[word].kinds != 0; j-- {
			if words[j] == word {
				terms[i].like = j
			}
		}
	}
	args := len(strings.Fields(in))
	return opRule{args, len(words) - args, func(c *body) { c.signature(terms) }}
}

func (c *body) signature(terms []term) {
	slot := func(i int) slot {
		if i < len(c.args) {
			return arg(i)
		}
		return def(i - len(c.args))
	}
	for i := range terms {
		t, s := &terms[i], slot(i)
		switch {
		case t.like >= 0:
			c.is("signature.same", s, c.typeOf(slot(t.like)))
		case !c.kind("signature.kind", s, t.kindSet):
			return
		case t.also != nil && !t.also(c.k, c.under(s)):
			c.mismatch("signature.structure", s, t.name)
		}
	}
}

// A slot is an operand or a result of the current instruction.
type slot struct {
	result bool
	index  int
}

func arg(i int) slot { return slot{false, i} }
func def(i int) slot { return slot{true, i} }

func (c *body) typeOf(s slot) ir.TypeID {
	if s.result {
		return c.defs[s.index]
	}
	return c.args[s.index]
}

func (c *body) under(s slot) *ir.Type { return c.k.Under(c.typeOf(s)) }

// mismatch fails because s is not what was wanted: a type, or words for one.
func (c *body) mismatch(id check, s slot, want any) {
	role := "operand"
	if s.result {
		role = "result"
	}
	got := c.typeOf(s)
	if t, ok := want.(ir.TypeID); ok && !c.full() && c.spell(t) == c.spell(got) {
		c.fail(id, "%v %d is type #%d, not type #%d, although both are spelled %v", role, s.index+1, uint32(got), uint32(t), t)
		return
	}
	c.fail(id, "%v %d is %v, not %v", role, s.index+1, got, want)
}

// is fails unless s has exactly a type.
func (c *body) is(id check, s slot, want ir.TypeID) {
	if c.typeOf(s) != want {
		c.mismatch(id, s, want)
	}
}

// kind reports whether s has one of some kinds, and fails if not.
func (c *body) kind(id check, s slot, want kindSet) bool {
	ok := want.has(c.k.Kind(c.typeOf(s)))
	if !ok {
		c.mismatch(id, s, want.name)
	}
	return ok
}

// of fails unless s is a pointer to, or a slice of, exactly a type.
func (c *body) of(id check, s slot, kind ir.Kind, elem ir.TypeID) {
	if t := c.under(s); t.Kind != kind || t.Elem != elem {
		want := "*"
		if kind == ir.Slice {
			want = "[]"
		}
		if !c.full() {
			want += c.spell(elem)
		}
		c.mismatch(id, s, want)
	}
}

// list fails unless the slots from first on have exactly some types.
func (c *body) list(id check, first slot, want []ir.TypeID) {
	got, role := c.args, "operands"
	if first.result {
		got, role = c.defs, "results"
	}
	if n := first.index + len(want); len(got) != n {
		c.fail(id, "it has %d %v, and needs %d", len(got), role, n)
		return
	}
	for i, t := range want {
		c.is(id, slot{first.result, first.index + i}, t)
	}
}
