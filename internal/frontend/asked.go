package frontend

import (
	"go/constant"
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// askedMethods holds the names of the methods that reflection may be asked to call. Most
// libraries name a few as constants, and generated code has thousands that none can ask for.
type askedMethods struct {
	nameSet
	// expressions are those that may be wanted as the field Func of a reflect.Method. Each
	// has a function type of its own, which then needs code for reflection to call it.
	expressions nameSet
}

type nameSet struct {
	all   bool
	names map[string]bool
}

func (s *nameSet) has(name string) bool { return s.all || s.names[name] }

func (s *nameSet) add(name string) {
	if s.names == nil {
		s.names = map[string]bool{}
	}
	s.names[name] = true
}

func findsMethod(name string) bool {
	return name == "Method" || name == "Methods" || name == "MethodByName"
}

// note records what a function outside package reflect asks for. It goes by the names
// of the methods that it calls, since any interface may stand for reflect's types.
func (a *askedMethods) note(fn *ssa.Function) {
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			if call, ok := instr.(ssa.CallInstruction); ok && !a.expressions.all {
				a.noteCall(call)
			}
		}
	}
}

func (a *askedMethods) noteCall(call ssa.CallInstruction) {
	c := call.Common()
	method := c.Method
	if fn, ok := c.Value.(*ssa.Function); ok {
		method, _ = fn.Object().(*types.Func)
	}
	if method == nil || !findsMethod(method.Name()) || method.Signature().Results().Len() == 0 {
		return
	}
	result := ownerOf(method.Signature().Results().At(0).Type())
	if result == nil || result.Pkg() == nil || result.Pkg().Path() != "reflect" && result.Pkg().Path() != "iter" {
		return
	}
	expression := result.Name() != "Value" && (result.Name() != "Method" || call.Value() != nil && leadsToFunc(call.Value()))
	if method.Name() == "MethodByName" && len(c.Args) > 0 {
		if name, ok := c.Args[len(c.Args)-1].(*ssa.Const); ok && isString(name.Type()) {
			// Reflection may call these two of its own. Methods is far more likely that of protobuf's services.
			if name := constant.StringVal(name.Value); name != "Method" && name != "MethodByName" {
				a.add(name)
				if expression {
					a.expressions.add(name)
				}
				return
			}
			expression = true
		}
	}
	a.all = a.all || expression || result.Name() == "Value"
	a.expressions.all = expression
}

// leadsToFunc reports whether the field Func may be read of v: a reflect.Method, a variable that holds one, or a tuple that begins with one.
func leadsToFunc(v ssa.Value) bool {
	isFunc := func(typ types.Type, i int) bool { return typ.Underlying().(*types.Struct).Field(i).Name() == "Func" }
	return !everyUse(v, func(use ssa.Instruction) bool {
		switch use := use.(type) {
		case *ssa.Extract:
			return use.Index > 0 || !leadsToFunc(use)
		case *ssa.Field:
			return !isFunc(use.X.Type(), use.Field)
		case *ssa.FieldAddr:
			return !isFunc(pointee(use.X.Type()), use.Field)
		case *ssa.Store:
			variable, ok := use.Addr.(*ssa.Alloc)
			return use.Addr == v || ok && pointee(v.Type()) == nil && !leadsToFunc(variable)
		}
		return false
	})
}
