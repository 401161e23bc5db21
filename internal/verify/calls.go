package verify

import (
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

func (c *body) ret() { c.list("return.operands", arg(0), c.k.Types[c.f.Sig].Results) }

func (c *body) call() {
	c.closed("call.captures", ir.FuncID(c.in.Aux))
	sig := &c.k.Types[c.k.Funcs[c.in.Aux].Sig]
	c.list("call.operands", arg(0), sig.Params)
	c.list("call.results", def(0), sig.Results)
}

func (c *body) closure() {
	f := &c.k.Funcs[c.in.Aux]
	c.list("closure.operands", arg(0), f.Regs[:f.Captures])
	if !c.holdsFunc(c.defs[0], f) {
		c.mismatch("closure.result", def(0), f.Sig)
	}
}

// callee reports whether the first operand exists and is of a kind, and fails if not.
func (c *body) callee(id check, want kindSet) bool {
	if len(c.args) == 0 {
		c.fail(id, "its first operand must be %v", want.name)
		return false
	}
	return c.kind(id, arg(0), want)
}

func (c *body) callValue() {
	if c.callee("callvalue.callee", aFunction) {
		sig := c.under(arg(0))
		c.list("callvalue.operands", arg(1), sig.Params)
		c.list("callvalue.results", def(0), sig.Results)
	}
}

func (c *body) invoke() {
	if !c.callee("invoke.callee", anInterface) {
		return
	}
	sel := &c.k.Selectors[c.in.Aux]
	if _, ok := slices.BinarySearch(c.under(arg(0)).Requires, ir.SelectorID(c.in.Aux)); !ok {
		c.fail("invoke.selector", "%v does not require method %v of type %v", c.args[0], sel.Name, sel.Sig)
	}
	c.invoked[c.in.Aux] = true
	c.list("invoke.operands", arg(1), c.k.Types[sel.Sig].Params)
	c.list("invoke.results", def(0), c.k.Types[sel.Sig].Results)
}

func (c *body) box() {
	c.boxed[c.args[0]] = true
	if c.kind("box.operand", arg(0), kindSet{^anInterface.kinds, "a concrete type"}) && c.kind("box.result", def(0), anInterface) {
		c.implements("box.implements", c.args[0], c.defs[0])
	}
}

func (c *body) assert() {
	c.kind("assert.operand", arg(0), anInterface)
	switch len(c.defs) {
	case 1:
	case 2:
		c.kind("assert.ok", def(1), aBool)
	default:
		c.fail("assert.count", "it gives one result or two, not %d", len(c.defs))
	}
}

// externSig returns the signature of the extern that the instruction names, and fails if it is of the other sort.
func (c *body) externSig(id check, async bool) *ir.Type {
	e := &c.k.Externs[c.in.Aux]
	if e.Async && !async {
		c.fail(id, "%v is async, and needs start and finish", e.ID)
	} else if async && !e.Async {
		c.fail(id, "%v is not async", e.ID)
	}
	return &c.k.Types[e.Sig]
}

func (c *body) extern() {
	sig := c.externSig("extern.async", false)
	c.list("extern.operands", arg(0), sig.Params)
	c.list("extern.results", def(0), sig.Results)
}

func (c *body) start() {
	c.list("start.operands", arg(0), c.externSig("start.async", true).Params)
	c.kind("start.ticket", def(0), anInt)
}

func (c *body) finish() {
	c.kind("finish.ticket", arg(0), anInt)
	c.list("finish.results", def(0), c.externSig("finish.async", true).Results)
}
