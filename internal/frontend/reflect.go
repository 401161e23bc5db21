package frontend

import (
	"go/types"
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// Reflection can start from any value in an interface and get to the values
// inside it, so the types of those need methods too. How far it can go depends
// on which parts of package reflect the kernel reaches.
type reflection struct {
	describes bool // it asks which methods a type has
	boxes     bool // it puts the values that it finds in interfaces
	points    bool // it takes their addresses
	slices    bool // it slices arrays
	methods   bool // it lists methods and makes values of them
	calls     bool // it calls functions
	wraps     bool // it makes functions
	// makes tells the kinds of unnamed type that it builds from their parts.
	makes [ir.Ref]bool
	// open says that code outside the library reflects. The library's own reflection
	// keeps to exported fields, and looks at methods and functions only to call them.
	open bool

	t       *translator
	reached map[ir.TypeID]bool // true if values of the type can be boxed
	order   []boxedType
}

// reflect reaches what reflection needs for the types that are boxed so far,
// and reports whether that left more to translate.
func (t *translator) reflect() bool {
	r := &reflection{t: t, reached: map[ir.TypeID]bool{}}
	triggers := map[string]*bool{
		"reflect.meet": &r.describes, "internal/reflectlite.Type.Implements": &r.describes,
		"reflect.Value.box": &r.boxes, "reflect.(*rtype).pointerTo": &r.points,
		"reflect.(*rtype).sliceOf": &r.slices,
		"reflect.SliceOf":          &r.makes[ir.Slice], "reflect.ArrayOf": &r.makes[ir.Array], "reflect.StructOf": &r.makes[ir.Struct],
		"reflect.MapOf": &r.makes[ir.Map], "reflect.ChanOf": &r.makes[ir.Chan], "reflect.FuncOf": &r.makes[ir.Signature],
		"reflect.MakeFunc": &r.wraps,
		"runtime.Method":   &r.methods, "runtime.Call": &r.calls,
	}
	for id := range t.k.Funcs {
		if flag := triggers[t.k.FuncName(ir.FuncID(id))]; flag != nil {
			*flag = true
		}
	}
	if !r.describes {
		return false
	}
	for _, pkg := range t.prog.Packages {
		r.open = r.open || (!pkg.Library || pkg == t.prog.Main) && slices.Contains(pkg.Imports, t.prog.Lookup("reflect"))
	}
	// An offer boxes its function, whose results may have methods to offer.
	for i := 0; i < len(t.boxed); {
		for ; i < len(t.boxed); i++ {
			t.blame = t.boxed[i].blame
			r.visit(t.goTypes[t.boxed[i].id], true)
		}
		if r.methods {
			t.offerMethods()
		}
		r.exposeMakeable()
	}
	t.described = slices.DeleteFunc(r.order, func(typ boxedType) bool { return t.isBoxed[typ.id] })
	// Reflection reads a map or a channel even where it may not box it.
	for _, typ := range t.described {
		for _, call := range t.invoked {
			if kind := t.k.Kind(typ.id); (kind == ir.Map || kind == ir.Chan) && t.isAccessor(t.selectors[call.sel]) {
				t.connect(typ, call)
			}
		}
	}
	return len(t.queue) > 0
}

// visit walks a type. exposed says that reflection may hand its values out.
func (r *reflection) visit(typ types.Type, exposed bool) {
	t := r.t
	if t.isInert(typ) {
		return
	}
	id := t.typeID(typ)
	was, seen := r.reached[id]
	exposed = exposed && r.boxes
	if seen && (was || !exposed) {
		return
	}
	r.reached[id] = exposed
	if types.IsInterface(typ) {
		for _, m := range t.methodsOf(typ) {
			if r.wraps && m.Obj().Exported() {
				r.visit(m.Type(), exposed)
			}
		}
		return
	}
	if !seen {
		r.order = append(r.order, boxedType{id, t.blame})
	}
	if exposed {
		t.noteBoxed(id)
	}
	if pointer := types.NewPointer(typ); r.points && len(t.methodsOf(pointer)) > 0 {
		r.visit(pointer, exposed)
	}
	for _, m := range t.methodsOf(typ) {
		if (r.open || r.methods) && m.Obj().Exported() {
			t.selectorID(m.Obj().(*types.Func))
			if r.open && r.methods {
				r.visit(m.Type(), r.wraps && exposed)
			}
		}
	}
	r.visitParts(typ, exposed)
}

func (r *reflection) visitParts(typ types.Type, exposed bool) {
	switch under := typ.Underlying().(type) {
	case *types.Struct:
		for f := range under.Fields() {
			// A value of a hidden field's type can still be made with reflect.New.
			r.visit(f.Type(), exposed && (f.Exported() || f.Embedded() || r.open && (!r.t.isLibrary(f.Pkg()) || r.t.prog.InTestFile(f.Pos()))))
		}
	case *types.Array:
		r.visit(under.Elem(), exposed)
		if r.slices {
			r.visit(types.NewSlice(under.Elem()), exposed)
		}
	case *types.Map:
		r.visit(under.Key(), exposed)
		r.visit(under.Elem(), exposed)
	case *types.Signature:
		if r.open || r.calls {
			for _, v := range slices.Concat(slices.Collect(under.Params().Variables()), slices.Collect(under.Results().Variables())) {
				r.visit(v.Type(), exposed)
			}
		}
	case interface{ Elem() types.Type }:
		r.visit(under.Elem(), exposed)
	}
}
