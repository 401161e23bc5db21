package cordonhttp

import (
	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/sandbox"
)

// work is the part of a binding's answer that may wait.
type work = func() sandbox.Traffic

// Bindings returns what a plugin reads, writes and passes on its requests with. Give them to [cordon.WithBindings].
func Bindings() []cordon.Binding {
	binding := func(name string, fixed int64, f sandbox.AskFunc) cordon.Binding {
		return cordon.Binding{
			ID: "cordon.http." + name, Capability: Capability, Effects: cordon.Network | cordon.Allocates,
			Cost: cordon.Cost{Fixed: fixed, PerByteIn: 1}, Audit: cordon.AuditSummary, Async: true, Func: f,
		}
	}
	return []cordon.Binding{
		binding("read", 2000, sandbox.Ask((*exchange).read)),
		binding("write", 4000, sandbox.Ask((*exchange).write)),
		binding("next", 4000, sandbox.Ask((*exchange).next)),
		binding("reply", 4000, sandbox.Ask((*exchange).reply)),
		binding("feed", 2000, sandbox.Ask((*exchange).feed)),
		binding("cancel", 500, sandbox.Ask((*exchange).cancel)),
		// Every answer says how much room there is.
		binding("room", 0, sandbox.Ask(func(*exchange, *struct{}, *struct{}) work { return nil })),
	}
}
