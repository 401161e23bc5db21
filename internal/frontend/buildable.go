package frontend

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// canBuild reports whether nothing that root names, however indirectly, would be
// refused. It reaches nothing, and follows no call through an interface.
func (t *translator) canBuild(root *ssa.Function) bool {
	return t.allNamed(root, t.sound, func(*ssa.Function) bool { return true })
}

// onlyComputes is canBuild, and also reports false if any of that is an extern.
func (t *translator) onlyComputes(root *ssa.Function) bool {
	return t.allNamed(root, t.pure, func(fn *ssa.Function) bool { return !t.declaresExtern(fn) && !isDefaultTransport(fn) })
}

// allNamed reports whether root and all that it names can be built, and pass a test. It adds them to passed if so.
func (t *translator) allNamed(root *ssa.Function, passed map[*ssa.Function]bool, test func(*ssa.Function) bool) bool {
	seen := map[*ssa.Function]bool{root: true}
	for todo := []*ssa.Function{root}; len(todo) > 0; todo = todo[1:] {
		named, ok := t.namedBy(todo[0])
		if !ok || !test(todo[0]) {
			return false
		}
		for _, fn := range named {
			if !seen[fn] && !passed[fn] {
				seen[fn], todo = true, append(todo, fn)
			}
		}
	}
	for fn := range seen {
		passed[fn] = true
	}
	return true
}

// namedBy returns the functions that fn names, unless fn itself would be refused.
func (t *translator) namedBy(fn *ssa.Function) (named []*ssa.Function, ok bool) {
	if t.prog.Intrinsic(fn) != "" || t.declaresExtern(fn) || isDefaultTransport(fn) {
		return nil, true
	}
	build, err := t.prog.Builder(fn)
	if err != nil {
		return nil, false
	}
	built := t.preparer.job(fn, build)()
	if numberingOf(built).forgery != nil {
		return nil, false
	}
	for _, block := range built.Blocks {
		for _, instr := range block.Instrs {
			for _, operand := range instr.Operands(nil) {
				switch v := (*operand).(type) {
				case *ssa.Function:
					named = append(named, v)
				case *ssa.Global:
					if t.prog.CheckVar(v.Object().(*types.Var)) != nil {
						return nil, false
					}
				}
			}
		}
	}
	return named, true
}

func (t *translator) declaresExtern(fn *ssa.Function) bool {
	obj, _ := fn.Object().(*types.Func)
	return obj != nil && slices.ContainsFunc(t.prog.Directives(obj), isExternDirective)
}
