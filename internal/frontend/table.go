package frontend

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/cordon/cordon/internal/ir"
)

// A large literal that is not wholly static is still static data, with holes. Its
// initializer only fills those, in the order of the source. A hole is a map or a very
// sparse array, whose entries are static data in their turn, or else any other expression.

// minTable is the fewest expressions in a literal for which that is worth while.
const minTable = 2048

// formHole marks a hole in data while a table is evaluated. Bits is its number.
const formHole ir.Form = 255

// A table is the evaluation of one such literal.
type table struct {
	holes    []*hole
	computed int           // expressions in the holes that code computes
	globals  []ir.GlobalID // the storage that was added
}

// A hole is a place in a table that code fills.
type hole struct {
	at   ast.Expr
	typ  types.Type
	fill func(b *builder, place ir.Reg)
	// placed is false for a blank field, and otherwise path leads from global by fields and elements.
	placed bool
	global ir.GlobalID
	path   []int
}

// tableFor returns the recipe for an initializer as a table, or nil if it is not one.
func (t *translator) tableFor(in initializer) (*table, recipe) {
	if in.Expr == nil || len(in.Vars) != 1 || in.Vars[0].Name() == "_" || int(in.Expr.End()-in.Expr.Pos()) < minTable {
		return nil, nil
	}
	size := countExprs(in.Expr)
	if size < minTable || t.prog.CheckVar(in.Vars[0]) != nil {
		return nil, nil
	}
	tab := &table{}
	data := evaluator{t, in, tab}.assign(in.Expr, in.Vars[0].Type())
	if tab.computed > size/2 {
		return nil, nil
	}
	return tab, data
}

// countExprs counts the elements of the literals in e, at any depth, and e itself.
func countExprs(e ast.Expr) int {
	n := 1
	for node := range ast.Preorder(e) {
		if lit, ok := node.(*ast.CompositeLit); ok {
			n += len(lit.Elts)
		}
	}
	return n
}

// hole adds a hole of a type. Its fill is made by prepare, which can evaluate recipes.
func (ev evaluator) hole(at ast.Expr, typ types.Type, prepare func() func(*builder, ir.Reg)) recipe {
	h, n := &hole{at: at, typ: typ}, len(ev.table.holes)
	ev.table.holes = append(ev.table.holes, h)
	return func() ir.Data {
		h.fill = prepare()
		return ir.Data{Form: formHole, Bits: uint64(n)}
	}
}

// computed leaves an expression to code.
func (ev evaluator) computed(e ast.Expr, to types.Type) recipe {
	ev.table.computed += countExprs(e)
	return ev.hole(e, to, func() func(*builder, ir.Reg) {
		ev.blame(e)
		fn := ev.t.prog.ValueFunc(ev.Initializer, e, to)
		id := ev.t.define(fn, ev.t.pkgID(ev.pkg.Types))
		ev.t.funcs[fn] = id
		return func(b *builder, place ir.Reg) { b.store(place, b.call(id)[0]) }
	})
}

// column stores values as an array, and returns the code that gives a slice of it.
func (ev evaluator) column(elem types.Type, parts []recipe) func(*builder) ir.Reg {
	elems, id := make([]ir.Data, len(parts)), ev.t.typeID(elem)
	for i, part := range parts {
		elems[i] = part()
	}
	array := ev.t.arrayOf(id, uint64(len(elems)))
	global := ir.GlobalID(ev.store(ir.FormAddr, array, ev.t.aggregateData(array, elems)).Bits)
	return func(b *builder) ir.Reg { return b.op(ir.OpSlice, ev.t.sliceOf(id), b.global(global)) }
}

// mapLiteral evaluates a map for a place of type to, which may be an interface.
func (ev evaluator) mapLiteral(lit *ast.CompositeLit, typ, to types.Type) recipe {
	t, m := ev.t, typ.Underlying().(*types.Map)
	var keys, values []recipe
	for _, e := range lit.Elts {
		kv := e.(*ast.KeyValueExpr)
		keys, values = append(keys, ev.assign(kv.Key, m.Key())), append(values, ev.assign(kv.Value, m.Elem()))
	}
	return ev.hole(lit, to, func() func(*builder, ir.Reg) {
		keys, values := ev.column(m.Key(), keys), ev.column(m.Elem(), values)
		return func(b *builder, place ir.Reg) {
			id := t.typeID(typ)
			made := b.as(b.call(t.mapMaker(t.structure(id)), keys(b), values(b))[0], id)
			if types.IsInterface(to) {
				t.noteBoxed(id)
				b.noteShown(id)
				made = b.op(ir.OpBox, t.typeID(to), made)
			}
			b.store(place, made)
		}
	})
}

// mapMaker returns a function that makes a map from slices of its keys and values.
func (t *translator) mapMaker(id ir.TypeID) ir.FuncID {
	m := t.k.Types[id]
	return t.derive("makemap", id, []ir.TypeID{t.sliceOf(m.Key), t.sliceOf(m.Elem)}, id, func(b *builder) {
		keys, values, made := b.params[0], b.params[1], b.newRep(id)
		b.callRep(made, "Reserve", b.length(keys))
		b.repeat(b.length(keys), func(i ir.Reg) {
			b.callRep(made, "Set", b.load(b.elemAddr(keys, i)), b.load(b.elemAddr(values, i)))
		})
		b.ret(made)
	})
}

// scatter evaluates an array that is mostly zero, from its elements and their indices.
func (ev evaluator) scatter(lit *ast.CompositeLit, array *types.Array, indices []int64, parts map[int64]recipe) recipe {
	var numbers, values []recipe
	for _, i := range indices {
		numbers = append(numbers, func() ir.Data { return bitsData(uint64(i)) })
		values = append(values, parts[i])
	}
	return ev.hole(lit, array, func() func(*builder, ir.Reg) {
		numbers, values := ev.column(types.Typ[types.Int], numbers), ev.column(array.Elem(), values)
		return func(b *builder, place ir.Reg) {
			numbers, values := numbers(b), values(b)
			b.repeat(b.length(numbers), func(i ir.Reg) {
				b.store(b.elemAddr(place, b.load(b.elemAddr(numbers, i))), b.load(b.elemAddr(values, i)))
			})
		}
	})
}

// tabulate gives a variable its table, and returns the function that fills the holes.
func (t *translator) tabulate(in initializer, tab *table, data recipe) ir.FuncID {
	root := t.globalID(in.Vars[0])
	init := data()
	t.k.Globals[root].Init = init
	for _, id := range append(tab.globals, root) {
		tab.findHoles(&t.k.Globals[id].Init, id, nil)
	}
	pkg, plain := t.pkgID(in.pkg.Types), t.signature(nil, nil, false)
	var steps []ir.FuncID
	for holes := range slices.Chunk(tab.holes, callsPerInit) {
		b := t.newWrapper(pkg, "init", plain)
		for _, h := range holes {
			b.pos = t.position(h.at.Pos())
			h.fill(b, b.placeOf(h))
		}
		steps = append(steps, b.finish())
	}
	return t.sequence(steps)
}

// findHoles notes where each hole in some data is, and makes it zero.
func (tab *table) findHoles(d *ir.Data, global ir.GlobalID, path []int) {
	if d.Form == formHole {
		h := tab.holes[d.Bits]
		h.placed, h.global, h.path = true, global, slices.Clone(path)
		*d = ir.Data{}
	}
	for i := range d.Elems {
		tab.findHoles(&d.Elems[i], global, append(path, i))
	}
}

// placeOf points to a hole.
func (b *builder) placeOf(h *hole) ir.Reg {
	if !h.placed {
		return b.alloc(b.t.typeID(h.typ))
	}
	p := b.global(h.global)
	for _, i := range h.path {
		if typ := b.t.k.Under(b.under(p).Elem); typ.Kind == ir.Array {
			p = b.elemAddr(p, b.int(int64(i)))
		} else {
			p = b.opAux(ir.OpFieldAddr, uint64(i), b.t.pointerTo(typ.Fields[i].Type), p)
		}
	}
	return p
}
