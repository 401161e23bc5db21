package verify

import (
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// A body checks one function's code after another.
type body struct {
	*verifier
	f     *ir.Func
	state []regState
	scope []ir.Reg // the visible registers, in order of definition
	open  []int    // for each open construct, the length of scope when it opened

	// The current instruction, and the types of its operands and results.
	in         *ir.Instr
	args, defs []ir.TypeID
}

type regState uint8

const (
	undefined regState = iota
	value
	variable
	expired
)

func (c *body) function(id ir.FuncID) {
	f := &c.k.Funcs[id]
	c.f, c.scope, c.open = f, c.scope[:0], c.open[:0]
	c.state = slices.Grow(c.state[:0], len(f.Regs))[:len(f.Regs)]
	clear(c.state)
	for r := range f.Captures + len(c.k.Types[f.Sig].Params) {
		c.state[r] = value
	}
	c.at(inFunc, int(id))
	for pc := range f.Code {
		c.in = &f.Code[pc]
		c.place.instr, c.place.pc = c.in, pc
		if !c.instruction() {
			return
		}
	}
	c.at(inFunc, int(id))
	if len(c.open) > 0 {
		c.fail("scope.unclosed", "%d constructs have no end", len(c.open))
	}
}

// instruction checks c.in, and reports whether the rest of the function is worth checking.
func (c *body) instruction() bool {
	in := c.in
	if in.Op == ir.OpInvalid || in.Op >= ir.NumOps {
		c.fail("instr.op", "operation %d is unknown", uint8(in.Op))
		return false
	}
	c.exists("instr.file", "file", uint64(in.Pos.File), len(c.k.Files))
	operands, results, immediate := c.operands(), c.results(), c.immediate()
	if operands && results && immediate {
		c.types()
	}
	switch {
	case in.Op.Is(ir.Opens):
		c.open = append(c.open, len(c.scope))
		return c.within("limit.nesting", len(c.open), ir.MaxNesting, "constructs inside one another")
	case in.Op != ir.OpEnd:
	case len(c.open) == 0:
		c.fail("scope.end", "no construct is open")
	default:
		mark := c.open[len(c.open)-1]
		for _, r := range c.scope[mark:] {
			c.state[r] = expired
		}
		c.scope, c.open = c.scope[:mark], c.open[:len(c.open)-1]
	}
	return true
}

// operands checks that each operand is visible, and reports whether their types are known.
func (c *body) operands() bool {
	c.args = c.args[:0]
	for i, r := range c.in.Args {
		if !c.exists("operand.index", "register", uint64(r), len(c.f.Regs)) {
			return false
		}
		names := i == 0 && (c.in.Op == ir.OpGet || c.in.Op == ir.OpSet)
		switch state := c.state[r]; {
		case state == undefined:
			c.fail("operand.undefined", "operand %d is used before it is defined", i+1)
			return false
		case state == expired:
			c.fail("operand.scope", "operand %d was defined in a construct that has ended", i+1)
		case state == variable && !names:
			c.fail("operand.variable", "operand %d is a variable, which only get and set may name", i+1)
		case state == value && names:
			c.fail("operand.value", "operand 1 is not a variable")
		}
		c.args = append(c.args, c.f.Regs[r])
	}
	return true
}

// results defines each result, and reports whether their types are known.
func (c *body) results() bool {
	c.defs = c.defs[:0]
	for i, r := range c.in.Defs {
		if !c.exists("result.index", "register", uint64(r), len(c.f.Regs)) {
			return false
		}
		if c.state[r] != undefined {
			c.fail("result.again", "result %d is defined for the second time", i+1)
		}
		c.state[r] = value
		if c.in.Op == ir.OpVar {
			c.state[r] = variable
		}
		c.scope = append(c.scope, r)
		c.defs = append(c.defs, c.f.Regs[r])
	}
	return true
}

// immediate checks what can be said of an immediate without the operands' types.
func (c *body) immediate() bool {
	k, aux := c.k, c.in.Aux
	switch c.in.Op.Info().Aux {
	case ir.AuxNone:
		if aux != 0 {
			c.fail("aux.none", "it takes no immediate")
		}
	case ir.AuxLabel:
		if c.in.Op != ir.OpSwitch {
			c.exists("aux.label", "label", aux, len(c.open))
		} else if aux > uint64(len(c.open)) {
			c.fail("aux.labels", "it has %d targets, inside %d constructs", aux, len(c.open))
		}
	case ir.AuxString:
		return c.exists("aux.string", "string", aux, len(k.Strings))
	case ir.AuxGlobal:
		return c.exists("aux.global", "global", aux, len(k.Globals))
	case ir.AuxFunc:
		return c.exists("aux.function", "function", aux, len(k.Funcs))
	case ir.AuxSelector:
		return c.exists("aux.selector", "selector", aux, len(k.Selectors))
	case ir.AuxRoutine:
		return c.exists("aux.routine", "routine", aux, int(ir.NumRoutines))
	case ir.AuxExtern:
		if !c.exists("aux.extern", "extern", aux, len(k.Externs)) {
			return false
		}
		c.called[aux] = true
	}
	return true
}

// types applies the operation's signature or rule.
func (c *body) types() {
	r := &opRules[c.in.Op]
	switch {
	case r.args != varies && len(c.args) != r.args:
		c.fail("count.operands", "it takes %d operands, not %d", r.args, len(c.args))
	case r.defs != varies && len(c.defs) != r.defs:
		c.fail("count.results", "it gives %d results, not %d", r.defs, len(c.defs))
	default:
		r.check(c)
	}
}
