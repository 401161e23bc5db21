package gen

import (
	"slices"

	"github.com/cordon/cordon/internal/frontend/contract"
)

// client writes the type through which a host calls a plugin. Whatever the
// contract says, each method takes a context and returns an error, since any
// call can be stopped.
func (w *writer) client(c *contract.Client) {
	name := w.declare(c.Type.Name()+"Client", c.Type)
	constructor := w.declare("New"+name, c.Type)
	// A parameter's name must hide no import, so settle the imports first.
	target := w.host("Target")
	for _, m := range c.Methods {
		w.contextType()
		w.fields(slices.Concat(m.Params, m.Results), "p")
	}
	if len(w.Errors) > 0 {
		return
	}
	frames := func(m contract.Signature) string {
		return frame(w.fields(m.Params, "p")) + ", " + frame(w.fields(m.Results, "r"))
	}

	w.line("\n// A %s calls a plugin that implements [%s].", name, c.Type.Name())
	w.line("type %s struct {", name)
	for _, m := range c.Methods {
		w.line("call%s *%s[%s]", m.Func.Name(), w.host("Func"), frames(m))
	}
	w.line("}")

	w.line("\n// %s checks that target has an export for each method of [%s].", constructor, c.Type.Name())
	w.line("func %s(target %s) (c *%s, err error) {", constructor, target, name)
	w.line("c = new(%s)", name)
	for _, m := range c.Methods {
		export := m.Func.Name()
		if c.Extension != "" {
			export = c.Extension + "." + export
		}
		w.line("if c.call%s, err = %s[%s](target, %q); err != nil {\nreturn nil, err\n}", m.Func.Name(), w.host("Lookup"), frames(m), export)
	}
	w.line("return c, nil\n}")

	for _, m := range c.Methods {
		w.clientMethod(name, m)
	}
}

func (w *writer) clientMethod(receiver string, m contract.Signature) {
	name, in, out := m.Func.Name(), w.fields(m.Params, "p"), w.fields(m.Results, "r")
	w.line("\n// %s calls the plugin's %s.", name, name)
	w.line("func (c *%s) %s(ctx %s, %s opts ...%s) (%s error) {", receiver, name, w.contextType(),
		join(in, " ", func(f field) string { return f.name + " " + f.typ + "," }), w.host("CallOption"),
		join(out, " ", func(f field) string { return f.typ + "," }))
	w.line("var in %s", frame(in))
	for _, f := range in {
		w.line("in.%s = %s", f.name, f.name)
	}
	results := "out"
	if len(out) == 0 {
		results = "_"
	}
	w.line("%s, err := c.call%s.Call(ctx, in, opts...)", results, name)
	w.line("return %s err\n}", join(out, " ", func(f field) string { return "out." + f.name + "," }))
}
