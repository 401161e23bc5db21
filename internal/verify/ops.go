package verify

import (
	"math/bits"

	"github.com/cordon/cordon/internal/ir"
)

// An opRule checks the types of one operation's instructions, once the numbers
// of operands and results are right and the immediate is in range.
type opRule struct {
	args, defs int
	check      func(*body)
}

// varies leaves a number of operands or results to the rule.
const varies = -1

// ownRules has the rule of each operation that has no ir.OpInfo.Sig.
var ownRules = map[ir.Op]opRule{
	ir.OpReturn:    {varies, 0, (*body).ret},
	ir.OpConst:     {0, 1, (*body).constant},
	ir.OpBits:      {1, 1, (*body).bits},
	ir.OpFromBits:  {1, 1, (*body).fromBits},
	ir.OpCompose:   {varies, 1, (*body).compose},
	ir.OpField:     {1, 1, (*body).field},
	ir.OpIndex:     {2, 1, (*body).index},
	ir.OpNew:       {0, 1, (*body).new},
	ir.OpGlobal:    {0, 1, (*body).global},
	ir.OpLoad:      {1, 1, (*body).load},
	ir.OpStore:     {2, 0, (*body).store},
	ir.OpFieldAddr: {1, 1, (*body).fieldAddr},
	ir.OpIndexAddr: {2, 1, (*body).indexAddr},
	ir.OpRetype:    {1, 1, (*body).retype},
	ir.OpLen:       {1, 1, (*body).len},
	ir.OpCap:       {1, 1, (*body).cap},
	ir.OpSlice:     {varies, 1, (*body).slice},
	ir.OpMakeSlice: {2, 1, (*body).makeSlice},
	ir.OpGrow:      {2, 1, (*body).grow},
	ir.OpCopy:      {2, 1, (*body).copy},
	ir.OpClear:     {1, 0, (*body).clear},
	ir.OpArrayPtr:  {1, 1, (*body).arrayPtr},
	ir.OpConcat:    {varies, 1, (*body).concat},
	ir.OpToString:  {1, 1, (*body).toString},
	ir.OpPeek:      {2, 1, (*body).peek},
	ir.OpView:      {1, 1, (*body).view},
	ir.OpSpan:      {2, 1, (*body).span},
	ir.OpCall:      {varies, varies, (*body).call},
	ir.OpClosure:   {varies, 1, (*body).closure},
	ir.OpCallValue: {varies, varies, (*body).callValue},
	ir.OpInvoke:    {varies, varies, (*body).invoke},
	ir.OpBox:       {1, 1, (*body).box},
	ir.OpAssert:    {1, varies, (*body).assert},
	ir.OpExtern:    {varies, varies, (*body).extern},
	ir.OpStart:     {varies, 1, (*body).start},
	ir.OpFinish:    {1, varies, (*body).finish},
	ir.OpRoutine:   {varies, varies, (*body).routine},
}

var opRules = func() (rules [ir.NumOps]opRule) {
	for op := range ir.NumOps {
		rules[op] = ownRules[op]
		if op.Info().Sig != "" {
			rules[op] = signatureRule(op.Info().Sig)
		}
	}
	return rules
}()

func (c *body) constant() {
	if !fits(c.in.Aux, c.k.Kind(c.defs[0])) {
		c.fail("const.range", "%#x is not a constant of type %v", c.in.Aux, c.defs[0])
	}
}

// bitsOf returns the unsigned kind that is as wide as a float.
func bitsOf(float ir.Kind) kindSet {
	if float == ir.Float32 {
		return kindSet{1 << ir.Uint32, "a uint32"}
	}
	return kindSet{1 << ir.Uint64, "a uint64"}
}

func (c *body) bits() {
	if c.kind("bits.operand", arg(0), aFloat) {
		c.kind("bits.result", def(0), bitsOf(c.under(arg(0)).Kind))
	}
}

func (c *body) fromBits() {
	if c.kind("frombits.result", def(0), aFloat) {
		c.kind("frombits.operand", arg(0), bitsOf(c.under(def(0)).Kind))
	}
}

func (c *body) compose() {
	if !c.kind("compose.result", def(0), aComposite) {
		return
	}
	t := c.under(def(0))
	if len(c.args) != t.NumParts() {
		c.fail("compose.count", "%v has %d parts, not %d", c.defs[0], t.NumParts(), len(c.args))
		return
	}
	for i := range c.args {
		c.is("compose.part", arg(i), t.Part(i))
	}
}

func (c *body) field() {
	t := c.under(arg(0))
	if c.kind("field.operand", arg(0), aComposite) && c.exists("field.number", "field", c.in.Aux, t.NumParts()) {
		c.is("field.result", def(0), t.Part(int(c.in.Aux)))
	}
}

func (c *body) index() {
	c.kind("index.index", arg(1), anInteger)
	switch t := c.under(arg(0)); t.Kind {
	case ir.Array:
		c.is("index.element", def(0), t.Elem)
	case ir.String:
		c.kind("index.byte", def(0), kindSet{1 << ir.Uint8, "a byte"})
	default:
		c.mismatch("index.operand", arg(0), "an array or a string")
	}
}

func (c *body) new() { c.kind("new.result", def(0), aPointer) }

func (c *body) global() { c.of("global.result", def(0), ir.Pointer, c.k.Globals[c.in.Aux].Type) }

func (c *body) load() {
	if c.kind("load.operand", arg(0), aPointer) {
		c.is("load.result", def(0), c.under(arg(0)).Elem)
	}
}

func (c *body) store() {
	if c.kind("store.target", arg(0), aPointer) {
		c.is("store.value", arg(1), c.under(arg(0)).Elem)
	}
}

// target returns what s points to, if it is a pointer to a kind.
func (c *body) target(s slot, kind ir.Kind) (*ir.Type, bool) {
	t := c.under(s)
	if t.Kind != ir.Pointer || c.k.Kind(t.Elem) != kind {
		return nil, false
	}
	return c.k.Under(t.Elem), true
}

func (c *body) fieldAddr() {
	if t, ok := c.target(arg(0), ir.Struct); !ok {
		c.mismatch("fieldaddr.operand", arg(0), "a pointer to a struct")
	} else if c.exists("fieldaddr.number", "field", c.in.Aux, len(t.Fields)) {
		c.of("fieldaddr.result", def(0), ir.Pointer, t.Fields[c.in.Aux].Type)
	}
}

// elements returns the element type of a slice, or of a pointer to an array.
func (c *body) elements(s slot) (ir.TypeID, bool) {
	if array, ok := c.target(s, ir.Array); ok {
		return array.Elem, true
	}
	t := c.under(s)
	return t.Elem, t.Kind == ir.Slice
}

func (c *body) indexAddr() {
	c.kind("indexaddr.index", arg(1), anInteger)
	if elem, ok := c.elements(arg(0)); ok {
		c.of("indexaddr.result", def(0), ir.Pointer, elem)
	} else {
		c.mismatch("indexaddr.operand", arg(0), "a slice or a pointer to an array")
	}
}

// retype is the one instruction that gives memory a second type, so every case
// must leave a store through either type valid for a load through the other.
func (c *body) retype() {
	from, to := c.under(arg(0)), c.under(def(0))
	both := func(k ir.Kind) bool { return from.Kind == k && to.Kind == k }
	switch {
	case c.alike(c.args[0], c.defs[0]):
	case both(ir.Pointer) && c.alike(from.Elem, to.Elem):
	case both(ir.Chan) && from.Elem == to.Elem && from.Rep == to.Rep:
	case from.Kind == ir.Pointer && from.Elem == to.Rep, to.Kind == ir.Pointer && to.Elem == from.Rep:
	case both(ir.Interface):
		c.implements("retype.interface", c.args[0], c.defs[0])
	case from.Kind == to.Kind && from.Rep != to.Rep:
		c.fail("retype.rep", "%v and %v have different representations, %v and %v", c.args[0], c.defs[0], from.Rep, to.Rep)
	default:
		c.fail("retype.shape", "%v cannot be read as %v", c.args[0], c.defs[0])
	}
}

func (c *body) len() {
	c.kind("len.operand", arg(0), kindSet{sequencedKinds, "a string or a slice"})
	c.kind("len.result", def(0), anInt)
}

func (c *body) cap() {
	c.kind("cap.operand", arg(0), aSlice)
	c.kind("cap.result", def(0), anInt)
}

func (c *body) slice() {
	bounds := c.in.Aux
	if bounds > ir.HasLow|ir.HasHigh|ir.HasMax || bounds&(ir.HasHigh|ir.HasMax) == ir.HasMax {
		c.fail("slice.bounds", "%d is not a set of bounds", bounds)
		return
	}
	if n := 1 + bits.OnesCount64(bounds); len(c.args) != n {
		c.fail("slice.count", "its bounds need %d operands, not %d", n, len(c.args))
		return
	}
	for i := 1; i < len(c.args); i++ {
		c.kind("slice.bound", arg(i), anInteger)
	}
	switch elem, ok := c.elements(arg(0)); {
	case ok:
		c.of("slice.result", def(0), ir.Slice, elem)
	case c.under(arg(0)).Kind != ir.String:
		c.mismatch("slice.operand", arg(0), "a string, a slice or a pointer to an array")
	case bounds&ir.HasMax != 0:
		c.fail("slice.max", "a string has no capacity")
	default:
		c.kind("slice.string", def(0), aString)
	}
}

func (c *body) makeSlice() {
	c.kind("makeslice.length", arg(0), anInteger)
	c.kind("makeslice.capacity", arg(1), anInteger)
	c.kind("makeslice.result", def(0), aSlice)
}

func (c *body) grow() {
	c.kind("grow.count", arg(1), anInt)
	if c.kind("grow.operand", arg(0), aSlice) {
		c.of("grow.result", def(0), ir.Slice, c.under(arg(0)).Elem)
	}
}

func (c *body) isBytes(s slot) bool {
	t := c.under(s)
	return t.Kind == ir.Slice && c.k.Kind(t.Elem) == ir.Uint8
}

func (c *body) copy() {
	c.kind("copy.result", def(0), anInt)
	if c.kind("copy.target", arg(0), aSlice) && (!c.isBytes(arg(0)) || c.under(arg(1)).Kind != ir.String) {
		c.of("copy.source", arg(1), ir.Slice, c.under(arg(0)).Elem)
	}
}

func (c *body) clear() { c.kind("clear.operand", arg(0), aSlice) }

func (c *body) arrayPtr() {
	if array, ok := c.target(def(0), ir.Array); ok {
		c.of("arrayptr.operand", arg(0), ir.Slice, array.Elem)
	} else {
		c.mismatch("arrayptr.result", def(0), "a pointer to an array")
	}
}

func (c *body) concat() {
	if len(c.args) < 2 {
		c.fail("concat.count", "it needs two operands or more")
	}
	if c.kind("concat.result", def(0), aString) {
		for i := range c.args {
			c.is("concat.operand", arg(i), c.defs[0])
		}
	}
}

func (c *body) toString() {
	if !c.isBytes(arg(0)) {
		c.mismatch("tostring.operand", arg(0), "a slice of bytes")
	}
	c.kind("tostring.result", def(0), aString)
}

func (c *body) peek() {
	if !c.isBytes(arg(0)) && c.under(arg(0)).Kind != ir.String {
		c.mismatch("peek.operand", arg(0), "a string or a slice of bytes")
	}
	c.kind("peek.index", arg(1), anInt)
	c.kind("peek.result", def(0), kindSet{1<<ir.Uint16 | 1<<ir.Uint32 | 1<<ir.Uint64, "a uint16, a uint32 or a uint64"})
}
