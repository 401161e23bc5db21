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
		if e.Chain {
			w.line("Chain: true,")
		}
		w.line("},")
	}
	w.line("}\n}")

	for _, e := range events {
		verb, does, results, typeArgs := "Publish", "delivers an event to every plugin that handles it", w.host("Delivery"), ""
		if e.Answer != nil {
			verb, does = "Ask", "offers an event to the plugins that handle it, until one answers"
			results, typeArgs = e.Answer.Name()+", "+results, "["+e.Answer.Name()+"]"
		} else if e.Chain {
			verb, does = "Chain", "passes an event through the plugins that handle it, each of which may change or veto it"
			results = e.Type.Name() + ", " + w.host("Passage") + "[" + e.Type.Name() + "]"
		}
		name := w.declare(verb+e.Type.Name(), e.Type)
		w.line("\n// %s %s.", name, does)
		w.line("func %s(ctx %s, server *%s, event %s, opts ...%s) (%s, error) {",
			name, w.contextType(), w.host("Server"), e.Type.Name(), w.host("CallOption"), results)
		w.line("return %s%s(ctx, server, event, opts...)\n}", w.host(verb), typeArgs)
	}
}
