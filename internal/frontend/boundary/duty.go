package boundary

import (
	"go/types"
	"slices"

	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/ir"
)

// dutyOf returns the duty of a function or variable that is being exported.
func (g *generator) dutyOf(obj types.Object) ir.Duty {
	if fn, ok := obj.(*types.Func); ok {
		obj = fn.Origin()
	}
	for _, d := range g.contracts.Duties {
		if d.Object != obj {
			continue
		}
		key := ir.Duty{Role: d.Role, Event: d.Event}
		if other := g.duties[key]; other != nil && d.Role == ir.RoleHandler {
			g.Errorf(d.Pos, "%s already handles the event %s", other.Name(), d.Event).Fix("keep one handler, and let it call the other")
		} else if other != nil && !d.Role.Repeats() {
			g.Errorf(d.Pos, "%s already has the directive //cordon:%s", other.Name(), d.Role).Fix("keep one")
		}
		if d.Role.Repeats() {
			g.schedules++
			if g.schedules == ir.MaxSchedules+1 {
				g.Errorf(d.Pos, "the plugin has more than %d schedules", ir.MaxSchedules).Fix("let one function call several others")
			}
		}
		g.duties[key], g.dutiful[obj] = obj, true
		return d.Duty
	}
	return ir.Duty{}
}

func (g *generator) hasDuty(obj types.Object) bool {
	return slices.ContainsFunc(g.contracts.Duties, func(d *contract.Duty) bool { return d.Object == obj })
}

// reportIdle reports the plugin's directives that stand on no export, and so would do nothing.
func (g *generator) reportIdle() {
	for _, d := range g.contracts.Duties {
		if d.Object.Pkg() != g.prog.Main.Types || g.dutiful[d.Object] {
			continue
		}
		remedy := "put it above a function that is not generic, or a method of a //cordon:extension"
		if g.prog.Main.Name == "main" {
			remedy = "rename the package, since a command exports only main"
		}
		g.Errorf(d.Pos, "%s has a directive, but is not an export", d.Object.Name()).Fix("%s", remedy)
	}
}
