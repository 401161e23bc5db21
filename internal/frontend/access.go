package frontend

import (
	"errors"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/verify"
)

// check verifies the kernel as a host with some access rules would, and returns
// those errors together with the translator's own.
//
// A function that was refused is still declared, so the rules see each use of it.
// On a line that has both errors, a wider rule would lead only to the refusal.
func (t *translator) check(set *rules.Set) error {
	for i, f := range t.k.Funcs {
		if len(t.errs) > 0 && f.Regs == nil {
			t.k.Funcs[i].Regs = t.k.Types[f.Sig].Params // it has no body
		}
	}
	err := verify.Access(t.k, set, func(id ir.PkgID) string {
		if pkg := t.prog.Lookup(t.k.Packages[id].Path); pkg != nil && !pkg.Library {
			return t.importChain(pkg)
		}
		return ""
	})
	if len(t.errs) == 0 {
		return err
	}
	denials, _ := errors.AsType[diag.List](err)
	// A refusal can leave a function ill-formed, which is not worth reporting.
	denials = slices.DeleteFunc(denials, func(e *diag.Error) bool { return e.Code != diag.VerifyAccess })
	denials = slices.DeleteFunc(denials, func(d *diag.Error) bool {
		return slices.ContainsFunc(t.errs, func(e *diag.Error) bool { return strings.HasPrefix(e.Pos+":", d.Pos+":") })
	})
	return append(denials, t.errs...)
}
