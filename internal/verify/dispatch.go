package verify

import (
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/ir"
)

// flows records how values move between interfaces, so that a method cannot be
// reached through one when the rules deny it. The analysis is by type: its nodes
// are the shapes of interfaces, and its edges are conversions.
//
// Merely asking which types have a method would refuse a plugin that prints to
// os.Stdout and also closes some io.Closer. So would following the library's
// conversions, which join almost every interface to every other. Those count
// only for a method that a rule denies outright.
type flows struct {
	boxes   map[ir.TypeID][]edge // from a library's concrete type
	edges   map[class][]edge
	known   map[edgeKey]bool
	invokes map[invocation]site // by plugin code
}

// An edge is a conversion to an interface.
type edge struct {
	to     ir.TypeID
	plugin bool
	site
}

type edgeKey struct {
	from, to class
	concrete ir.TypeID
	plugin   bool
}

type invocation struct {
	node     class
	selector ir.SelectorID
}

func newFlows() flows {
	return flows{map[ir.TypeID][]edge{}, map[class][]edge{}, map[edgeKey]bool{}, map[invocation]site{}}
}

func (a *access) node(iface ir.TypeID) class { return a.shape[a.underlying(iface)] }

// fresh returns the edge for a conversion here, unless one like it is known.
func (a *access) fresh(key edgeKey, to ir.TypeID) (edge, bool) {
	key.to, key.plugin = a.node(to), a.inPlugin()
	if a.known[key] {
		return edge{}, false
	}
	a.known[key] = true
	return edge{to, key.plugin, a.here}, true
}

// owner returns the named type whose methods a value of type t has.
func (a *access) owner(t ir.TypeID) ir.TypeID {
	if a.k.Types[t].Named() {
		return t
	}
	return a.pointee(t)
}

func (a *access) noteBox(t, iface ir.TypeID) {
	if a.typeBases[a.owner(t)] == "" {
		return
	}
	if e, ok := a.fresh(edgeKey{concrete: t}, iface); ok {
		a.boxes[t] = append(a.boxes[t], e)
	}
}

// flow notes an instruction of any function, the library's too.
func (a *access) flow(f *ir.Func, in *ir.Instr) {
	switch in.Op {
	case ir.OpBox:
		a.noteBox(f.Regs[in.Args[0]], f.Regs[in.Defs[0]])
	case ir.OpRetype, ir.OpAssert:
		if to := f.Regs[in.Defs[0]]; a.k.Kind(to) == ir.Interface {
			from := a.node(f.Regs[in.Args[0]])
			if e, ok := a.fresh(edgeKey{from: from}, to); ok {
				a.edges[from] = append(a.edges[from], e)
			}
		}
	case ir.OpInvoke:
		call := invocation{a.node(f.Regs[in.Args[0]]), ir.SelectorID(in.Aux)}
		if !a.inPlugin() {
			return
		}
		a.take("access.invoke", a.member(f.Regs[in.Args[0]], a.k.Selectors[in.Aux].Name))
		if _, ok := a.invokes[call]; !ok {
			a.invokes[call] = a.here
		}
	}
}

// A suspect is a method that the rules do not allow.
type suspect struct {
	selector ir.SelectorID
	symbol   string
}

// dispatch follows each library type that has a denied method.
func (a *access) dispatch() {
	for id := range a.k.Types {
		t := ir.TypeID(id)
		if a.k.Kind(t) == ir.Interface && a.mentioned[t] && a.typeBases[t] != "" {
			a.follow("access.interface", t, []edge{{to: t}}, a.interfaceSuspects(t))
		}
		// A type that the plugin may not name is the library's own business, such as
		// the error behind an allowed function. If the plugin boxes it, the type is reported.
		if starts := a.boxes[t]; len(starts) > 0 && !a.forbidden[a.owner(t)] {
			a.follow("access.dynamic", t, starts, a.methodSuspects(t))
		}
	}
}

func (a *access) interfaceSuspects(t ir.TypeID) (suspects []suspect) {
	for _, sel := range a.k.Under(t).Requires {
		if !a.step() {
			break
		}
		if symbol := a.member(t, a.k.Selectors[sel].Name); a.callable(sel) && !a.allows(symbol) {
			suspects = append(suspects, suspect{sel, symbol})
		}
	}
	return suspects
}

// callable reports whether some code invokes a selector, and plugin source could.
func (a *access) callable(sel ir.SelectorID) bool {
	return a.invoked[sel] && a.k.Selectors[sel].Pkg == ir.NoPkg
}

func (a *access) methodSuspects(t ir.TypeID) (suspects []suspect) {
	for _, m := range a.k.Types[t].Methods {
		if !a.callable(m.Selector) || m.Func == ir.NoFunc {
			continue
		}
		name := a.k.Selectors[m.Selector].Name
		for _, symbol := range [...]string{a.member(a.owner(t), name), a.promoted(m.Func, name)} {
			if symbol != "" && !a.allows(symbol) {
				suspects = append(suspects, suspect{m.Selector, symbol})
			}
		}
	}
	return suspects
}

// promoted returns the method that a wrapper forwards to, if it belongs to a type that plugins may name.
func (a *access) promoted(wrapper ir.FuncID, name string) string {
	f := &a.k.Funcs[wrapper]
	for pc := 0; f.Wrapper && pc < len(f.Code) && a.step(); pc++ {
		if f.Code[pc].Op != ir.OpCall {
			continue
		}
		symbol := a.funcSymbol(f.Code[pc].Aux)
		if typ, ok := strings.CutSuffix(symbol, "."+name[:min(len(name), maxSymbol)]); ok && a.allows(typ) {
			return symbol
		}
	}
	return ""
}

// follow visits the interfaces that a value of type t can get into. Plugin code
// takes a suspect if it invokes it on one of them, or else if it makes the
// conversion to one that requires it, for library code to invoke.
func (a *access) follow(id check, t ir.TypeID, starts []edge, suspects []suspect) {
	a.search(id, t, starts, suspects, false)
	a.search(id, t, starts, slices.DeleteFunc(suspects, func(s suspect) bool { return !a.rules.Denies(s.symbol) }), true)
}

func (a *access) search(id check, t ir.TypeID, starts []edge, suspects []suspect, throughLibrary bool) {
	isInterface := a.k.Kind(t) == ir.Interface
	visited := map[class]bool{}
	for todo := slices.Clone(starts); len(suspects) > 0 && len(todo) > 0 && a.step(); {
		e := todo[0]
		todo = todo[1:]
		if !e.plugin && !throughLibrary && e.to != t {
			continue
		}
		requires, node := a.k.Under(e.to).Requires, a.node(e.to)
		a.steps += len(requires) + len(suspects)
		if _, lacks := a.k.Missing(t, e.to); lacks && !isInterface {
			continue
		}
		for _, s := range suspects {
			if at, ok := a.invokes[invocation{node, s.selector}]; ok {
				a.deny(id, s.symbol, at)
			} else if _, required := slices.BinarySearch(requires, s.selector); required && e.plugin {
				a.deny("access.conversion", s.symbol, e.site)
			}
		}
		if !visited[node] {
			visited[node] = true
			a.steps += len(a.edges[node])
			todo = append(todo, a.edges[node]...)
		}
	}
}
