package boundary

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
)

// maxDepth is the most pointers, slices and maps that the host follows into one
// value. An adapter that gets further has probably met a cycle.
const maxDepth = 1000

// A direction is that of an adapter.
type direction int

const (
	toWire direction = iota
	fromWire
)

// adapt returns an expression for the value x, of the Go type t or its wire
// type, as the other. depth counts the references that led to x.
func (g *generator) adapt(dir direction, t types.Type, x, depth string) string {
	if !needsAdapter(t) {
		return x
	}
	name, ok := g.adapters[dir].At(t).(string)
	if !ok {
		name = g.name([]string{"toWire", "fromWire"}[dir])
		g.adapters[dir].Set(t, name)
		from, to := t, g.wire(t)
		if dir == fromWire {
			from, to = to, from
		}
		g.decl("func %s(v %s, depth int) (r %s) {\n%s\nreturn r\n}", name, g.typ(from), g.typ(to), g.adapterBody(dir, t, to))
	}
	return fmt.Sprintf("%s(%s, %s)", name, x, depth)
}

// adapterBody returns the statements that set r, of type to, from v.
func (g *generator) adapterBody(dir direction, t, to types.Type) string {
	if contract.IsTime(t) {
		return g.adaptTime(dir, t)
	}
	deeper := func(t types.Type, x string) string { return g.adapt(dir, t, x, "depth+1") }
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		return g.enter(dir, t, "v") + fmt.Sprintf("x := %s\nr = &x", deeper(u.Elem(), "*v"))
	case *types.Slice:
		return g.enter(dir, t, "v") + fmt.Sprintf("r = make(%s, len(v))\nfor i := range v { r[i] = %s }", g.typ(to), deeper(u.Elem(), "v[i]"))
	case *types.Array:
		return fmt.Sprintf("for i := range len(v) { r[i] = %s }", g.adapt(dir, u.Elem(), "v[i]", "depth"))
	case *types.Map:
		if dir == fromWire {
			return g.enter(dir, t, "v.Keys") + fmt.Sprintf("r = make(%s, len(v.Keys))\nfor i, k := range v.Keys { r[%s] = %s }",
				g.typ(to), deeper(u.Key(), "k"), deeper(u.Elem(), "v.Values[i]"))
		}
		return g.enter(dir, t, "v") + fmt.Sprintf(`r.Keys, r.Values = make([]%s, len(v)), make([]%s, len(v))
i := 0
for k, x := range v {
	r.Keys[i], r.Values[i] = %s, %s
	i++
}`, g.typ(g.wire(u.Key())), g.typ(g.wire(u.Elem())), deeper(u.Key(), "k"), deeper(u.Elem(), "x"))
	}
	var lines []string
	for _, f := range exportedFields(t.Underlying().(*types.Struct)) {
		lines = append(lines, fmt.Sprintf("r.%s = %s", f.Name(), g.adapt(dir, f.Type(), "v."+f.Name(), "depth")))
	}
	return strings.Join(lines, "\n")
}

// enter returns the statements that precede following the reference x. What
// comes from the host is a tree of bounded depth already.
func (g *generator) enter(dir direction, t types.Type, x string) string {
	text := fmt.Sprintf("if %s == nil { return r }\n", x)
	if dir == toWire && recursive(t) {
		message := fmt.Sprintf("a value of type %s is cyclic, or nested more than %d deep", contract.TypeString(t), maxDepth)
		text += fmt.Sprintf("if depth > %d { %s.Abort(%d, %q, nil) }\n", maxDepth, g.pkg(load.RuntimePath), ir.AbortValue, message)
	}
	return text
}

// adaptTime keeps the instant and the zone's name and offset, and drops the
// zone's rules and the monotonic reading.
func (g *generator) adaptTime(dir direction, t types.Type) string {
	pkg := g.pkg("time")
	if dir == toWire {
		return fmt.Sprintf(`t := %s.Time(v)
zone, offset := t.Zone()
r.Unix, r.Nano, r.Offset, r.Zone = t.Unix(), int64(t.Nanosecond()), int64(offset), zone`, pkg)
	}
	return fmt.Sprintf(`if v.Unix|v.Nano|v.Offset == 0 && v.Zone == "" { return r }
t := %[1]s.Unix(v.Unix, v.Nano).UTC()
if v.Offset != 0 || v.Zone != "UTC" { t = t.In(%[1]s.FixedZone(v.Zone, int(v.Offset))) }
r = %[2]s(t)`, pkg, g.typ(t))
}

// adaptError returns an expression for the error x as a wire error, or the reverse.
func (g *generator) adaptError(dir direction, x string) string {
	wire, sdk := g.typ(g.wireNamed(ir.WireError)), g.pkg(kernelPath)
	if dir == toWire {
		return g.helper("errorToWire", func() string {
			return fmt.Sprintf(`(err error) (r %s) {
if err != nil { r.Failed, r.Code, r.Message = true, %s.Code(err), err.Error() }
return r
}`, wire, sdk)
		}) + "(" + x + ")"
	}
	return g.helper("errorFromWire", func() string {
		return fmt.Sprintf(`(v %s) error {
if !v.Failed { return nil }
return &%s.Error{Code: v.Code, Message: v.Message}
}`, wire, sdk)
	}) + "(" + x + ")"
}

// wireSignature spells the parameters, named p0, p1 and so on, and the results
// of a function at the boundary.
func (g *generator) wireSignature(params []*types.Var, sig contract.Signature) string {
	results := each(sig.Results, func(_ int, t types.Type) string { return g.typ(g.wire(t)) })
	if sig.Fails {
		results = append(results, g.typ(g.wireNamed(ir.WireError)))
	}
	return fmt.Sprintf("(%s) (%s)",
		list(params, func(i int, t types.Type) string { return fmt.Sprintf("p%d %s", i, g.typ(g.wire(t))) }),
		strings.Join(results, ", "))
}

// forward returns the statements that make a call and return its results, adapted.
// Statements that follow the call on lines of their own run before the return.
func (g *generator) forward(dir direction, call string, sig contract.Signature) string {
	names := each(sig.Results, func(i int, _ types.Type) string { return fmt.Sprintf("r%d", i) })
	values := each(sig.Results, func(i int, t types.Type) string { return g.adapt(dir, t, names[i], "0") })
	if sig.Fails {
		names, values = append(names, "err"), append(values, g.adaptError(dir, "err"))
	}
	if len(names) == 0 {
		return call
	}
	return fmt.Sprintf("%s := %s\nreturn %s", strings.Join(names, ", "), call, strings.Join(values, ", "))
}
