package verify

import "github.com/cordon/cordon/internal/ir"

var routineRules = func() (rules [ir.NumRoutines]opRule) {
	for r := range ir.NumRoutines {
		rules[r] = signatureRule(r.Info().Sig)
	}
	return rules
}()

// routine checks an instruction against the signature of the routine that it names.
func (c *body) routine() {
	rule := &routineRules[c.in.Aux]
	if len(c.args) != rule.args || len(c.defs) != rule.defs {
		c.fail("routine.count", "it has %d operands and %d results, and needs %d and %d", len(c.args), len(c.defs), rule.args, rule.defs)
		return
	}
	rule.check(c)
}
