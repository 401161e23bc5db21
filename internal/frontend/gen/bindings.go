package gen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/frontend/contract"
)

// constants maps the words of directives to the host library's names, where they differ.
var constants = map[string]string{
	"Cpu":  "CPU",
	"none": "AuditNone", "summary": "AuditSummary", "call": "AuditCalls", "resource": "AuditResources",
	"readonly": "ReadOnly", "sideeffect": "SideEffecting", "dangerous": "Dangerous",
}

func (w *writer) constant(word string) string {
	if name, ok := constants[word]; ok {
		word = name
	}
	return w.host(word)
}

// bindings writes the function that returns a service's descriptors.
func (w *writer) bindings(svc *contract.Service) {
	name := w.declare(svc.Type.Name()+"Bindings", svc.Type)
	w.line("\n// %s returns the bindings through which plugins call impl.", name)
	w.line("func %s(impl %s) []%s {", name, svc.Type.Name(), w.host("Binding"))
	w.line("return []%s{", w.host("Binding"))
	for _, b := range svc.Bindings {
		w.line("{")
		w.descriptor(b)
		w.function(b)
		w.line("},")
	}
	w.line("}\n}")
}

func (w *writer) descriptor(b *contract.Binding) {
	m := b.Leaf()
	w.line("ID: %q,", b.ID)
	w.line(`Version: "%d.%d",`, m.Major, m.Minor)
	if m.Capability != "" {
		w.line("Capability: %q,", m.Capability)
	}
	effects := m.Effects.Names()
	for i, name := range effects {
		effects[i] = w.constant(name)
	}
	w.line("Effects: %s,", strings.Join(effects, " | "))
	var cost []string
	for i, n := range []int64{m.Cost.Fixed, m.Cost.PerByteIn, m.Cost.PerByteOut, m.Cost.MaxCalls} {
		if n != 0 {
			cost = append(cost, fmt.Sprintf("%s: %d", []string{"Fixed", "PerByteIn", "PerByteOut", "MaxCalls"}[i], n))
		}
	}
	if len(cost) > 0 {
		w.line("Cost: %s{%s},", w.host("Cost"), strings.Join(cost, ", "))
	}
	w.line("Audit: %s,", w.constant(m.Audit))
	if b.Resource != "" {
		w.line("Resource: %q,", b.Resource)
	}
	if m.Safety != "" {
		w.line("Safety: %s,", w.constant(m.Safety))
	}
	if m.Async {
		w.line("Async: true,")
	}
}

// function writes the closure that makes every call of a binding's path.
func (w *writer) function(b *contract.Binding) {
	in, out := w.fields(b.Params(), "p"), w.fields(b.Leaf().Results, "r")
	call, rest := "impl", in
	for _, m := range b.Path {
		var args []string
		if m.Context {
			args = append(args, "in.ctx")
		}
		for range m.Params {
			args, rest = append(args, "in."+rest[0].name), rest[1:]
		}
		if m.Variadic {
			args[len(args)-1] += "..."
		}
		call += "." + m.Func.Name() + "(" + strings.Join(args, ", ") + ")"
	}
	if slices.ContainsFunc(b.Path, func(m *contract.Method) bool { return m.Context }) {
		in = slices.Insert(in, 0, field{"ctx", w.contextType()})
	}
	if b.Leaf().Fails {
		out = append(out, field{"err", "error"})
	}
	if len(out) > 0 {
		call = join(out, ", ", func(f field) string { return "out." + f.name }) + " = " + call
	}
	w.line("Func: %s(func(in %s) (out %s) {\n%s\nreturn out\n}),", w.host("Direct"), frame(in), frame(out), call)
}
