package gen

import (
	"go/types"

	"github.com/cordon/cordon/internal/frontend/contract"
)

var reflectPackage = types.NewPackage("reflect", "reflect")

// events writes the descriptors of the package's events, and a function to publish each.
func (w *writer) events(all []*contract.Event) {
	var events []*contract.Event
	for _, e := range all {
		if e.Type.Pkg() == w.pkg {
			events = append(events, e)
		}
	}
	if len(events) == 0 {
		return
	}
	topics, typeFor := w.declare("Topics", events[0].Type), w.qualify(reflectPackage)+".TypeFor"
	w.line("\n// %s describes the package's events, for [%s].", topics, w.host("WithTopics"))
	w.line("func %s() []%s {\nreturn []%[2]s{", topics, w.host("Topic"))
	for _, e := range events {
		w.line("{\nID: %q,\nCapability: %q,\nEvent: %s[%s](),", e.ID, e.Capability, typeFor, e.Type.Name())
		if e.Answer != nil {
			w.line("Answer: %s[%s](),", typeFor, e.Answer.Name())
		}
		w.line("},")
	}
	w.line("}\n}")

	for _, e := range events {
		verb, does, results, typeArgs := "Publish", "delivers an event to every plugin that handles it", "", ""
		if e.Answer != nil {
			verb, does = "Ask", "offers an event to the plugins that handle it, until one answers"
			results, typeArgs = e.Answer.Name()+", ", "["+e.Answer.Name()+"]"
		}
		name := w.declare(verb+e.Type.Name(), e.Type)
		w.line("\n// %s %s.", name, does)
		w.line("func %s(ctx %s, server *%s, event %s, opts ...%s) (%s%s, error) {",
			name, w.contextType(), w.host("Server"), e.Type.Name(), w.host("CallOption"), results, w.host("Delivery"))
		w.line("return %s%s(ctx, server, event, opts...)\n}", w.host(verb), typeArgs)
	}
}
