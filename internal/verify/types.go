package verify

import (
	"encoding/binary"

	"github.com/cordon/cordon/internal/ir"
)

// typeFacts are computed once for each type, so that checking an instruction
// never walks one.
type typeFacts struct {
	depth      []int32 // levels of values inside a value; 0 until it is known
	comparable []bool

	// Types of one shape are identical but for struct tags.
	shape []class
	// Signatures of one class have identical parameters and results. A
	// signature's methodClass is its class without its first parameter.
	class, methodClass []class
}

// A class numbers the members of an equivalence, from 1.
type class uint32

const (
	measuring = -1
	tooDeep   = ir.MaxTypeDepth + 1
)

// containment checks that no value holds itself, or holds others too deeply.
func (v *verifier) containment() {
	v.depth = make([]int32, len(v.k.Types))
	v.comparable = make([]bool, len(v.k.Types))
	for id := ir.TBool; int(id) < len(v.k.Types); id++ {
		if v.depth[id] != 0 {
			continue
		}
		v.at(inType, int(id))
		before := len(v.errs)
		if depth := v.measure(id, 1); len(v.errs) == before {
			v.within("limit.typedepth", int(depth), ir.MaxTypeDepth, "levels of values inside one another")
		}
		if len(v.errs) > 0 {
			return // the depths are no longer exact
		}
	}
}

// measure returns the depth of a type that is met at some level of recursion.
func (v *verifier) measure(id ir.TypeID, level int) int32 {
	switch depth := v.depth[id]; {
	case depth == measuring:
		v.at(inType, int(id))
		v.fail("type.cycle", "its values would contain themselves")
		v.depth[id] = tooDeep
		return tooDeep
	case depth != 0:
		return depth
	case level > ir.MaxTypeDepth:
		return tooDeep
	}
	v.depth[id] = measuring
	t := &v.k.Types[id]
	deepest, comparable := int32(0), t.Kind != ir.Slice && t.Kind != ir.Map && t.Kind != ir.Signature
	holds := func(part ir.TypeID) {
		deepest = max(deepest, v.measure(part, level+1))
		comparable = comparable && v.comparable[part]
	}
	switch {
	case t.Named():
		holds(t.Underlying)
	case t.Kind == ir.Array:
		holds(t.Elem)
	}
	for _, f := range t.Fields {
		holds(f.Type)
	}
	v.depth[id], v.comparable[id] = deepest+1, comparable
	return deepest + 1
}

func (v *verifier) mapKeys() {
	for id := range v.k.Types {
		if t := &v.k.Types[id]; t.Key != ir.NoType && !v.comparable[t.Key] {
			v.at(inType, id)
			v.fail("type.comparable", "its keys cannot be compared")
		}
	}
}

// A classifier gives one class to equal keys.
type classifier struct {
	classes map[string]class
	key     []byte
}

func (c *classifier) number(n uint64) { c.key = binary.AppendUvarint(c.key, n) }

func (c *classifier) flag(b bool) {
	if b {
		c.number(1)
	} else {
		c.number(0)
	}
}

// done returns the class of the key, and starts the next.
func (c *classifier) done() class {
	cl, ok := c.classes[string(c.key)]
	if !ok {
		cl = class(len(c.classes) + 1)
		c.classes[string(c.key)] = cl
	}
	c.key = c.key[:0]
	return cl
}

func (c *classifier) signature(params, results []ir.TypeID) class {
	c.number(uint64(len(params)))
	for _, list := range [][]ir.TypeID{params, results} {
		for _, t := range list {
			c.number(uint64(t))
		}
	}
	return c.done()
}

// classify finds shapes and classes in one pass, since an unnamed type is made
// only of named types and earlier ones.
func (v *verifier) classify() {
	types := v.k.Types
	v.shape = make([]class, len(types))
	v.class = make([]class, len(types))
	v.methodClass = make([]class, len(types))
	for id := range types {
		v.shape[id] = class(id) // a named or predeclared type is like no other
	}
	shapes, signatures := classifier{classes: map[string]class{}}, classifier{classes: map[string]class{}}
	for id := int(ir.FirstType); id < len(types); id++ {
		t := &types[id]
		if t.Named() {
			continue
		}
		v.shape[id] = class(len(types)) + v.shapeOf(t, &shapes)
		if t.Kind == ir.Signature {
			v.class[id] = signatures.signature(t.Params, t.Results)
			if len(t.Params) > 0 {
				v.methodClass[id] = signatures.signature(t.Params[1:], t.Results)
			}
		}
	}
}

// shapeOf spells all of an unnamed type but its tags and methods. Rep is part of
// it: it says what a map or channel points to, however deep inside a type.
func (v *verifier) shapeOf(t *ir.Type, c *classifier) class {
	for _, n := range [...]uint64{
		uint64(t.Kind), uint64(v.shape[t.Elem]), uint64(v.shape[t.Key]), t.Len, uint64(t.Dir), uint64(t.Rep), uint64(len(t.Params)),
	} {
		c.number(n)
	}
	c.flag(t.Variadic)
	for _, list := range [][]ir.TypeID{t.Params, t.Results} {
		for _, part := range list {
			c.number(uint64(v.shape[part]))
		}
	}
	for _, sel := range t.Requires {
		c.number(uint64(sel))
	}
	for _, f := range t.Fields {
		c.number(uint64(v.shape[f.Type]))
		c.number(uint64(f.Pkg))
		c.flag(f.Embedded)
		c.number(uint64(len(f.Name)))
		c.key = append(c.key, f.Name...)
	}
	return c.done()
}

func (v *verifier) underlying(id ir.TypeID) ir.TypeID {
	if t := &v.k.Types[id]; t.Named() {
		return t.Underlying
	}
	return id
}

// alike reports whether two types have underlying types of one shape.
func (v *verifier) alike(a, b ir.TypeID) bool {
	return v.shape[v.underlying(a)] == v.shape[v.underlying(b)]
}

// holdsFunc reports whether values of type t can be the function f, once its captures are bound.
func (v *verifier) holdsFunc(t ir.TypeID, f *ir.Func) bool {
	return v.class[v.underlying(t)] == v.class[f.Sig]
}

// A missing is what ir.Kernel.Missing returned.
type missing struct {
	selector ir.SelectorID
	lacks    bool
}

// implements fails unless type t has the methods that an interface requires.
func (v *verifier) implements(id check, t, iface ir.TypeID) {
	n := len(v.k.Under(iface).Requires)
	if n == 0 || v.methodChecks > ir.MaxMethodChecks {
		return // nothing to prove, or already refused
	}
	m, ok := v.implemented[[2]ir.TypeID{t, iface}]
	if !ok {
		v.methodChecks += n
		v.within("limit.methodchecks", v.methodChecks, ir.MaxMethodChecks, "methods to look up in conversions to interfaces")
		m.selector, m.lacks = v.k.Missing(t, iface)
		v.implemented[[2]ir.TypeID{t, iface}] = m
	}
	if m.lacks {
		v.fail(id, "%v does not implement %v: it lacks method %v", t, iface, v.k.Selectors[m.selector].Name)
	}
}

// methods checks the code that each type binds to its selectors. It needs to know what is boxed and invoked.
func (v *verifier) methods() {
	k := v.k
	for id := range k.Types {
		v.at(inType, id)
		for _, m := range k.Types[id].Methods {
			sel := &k.Selectors[m.Selector]
			if m.Func == ir.NoFunc {
				if v.boxed[id] && v.invoked[m.Selector] {
					v.fail("method.code", "method %v may be invoked, but has no code", sel.Name)
				}
				continue
			}
			f := &k.Funcs[m.Func]
			v.closed("method.captures", m.Func)
			if v.methodClass[f.Sig] != v.class[sel.Sig] {
				v.fail("method.signature", "method %v is %v, but its code is %v", sel.Name, sel.Sig, f.Sig)
			} else if receiver := k.Types[f.Sig].Params[0]; receiver != ir.TypeID(id) {
				v.fail("method.receiver", "the code of method %v takes a receiver of type %v", sel.Name, receiver)
			}
		}
	}
}

// closed fails if a function that is used without a closure has captures.
func (v *verifier) closed(id check, f ir.FuncID) {
	if v.k.Funcs[f].Captures != 0 {
		v.fail(id, "%v has captures, and so needs a closure", v.funcName(uint64(f)))
	}
}
