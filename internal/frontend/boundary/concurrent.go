package boundary

import (
	"fmt"
	"go/types"
	"strings"

	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/guest"
	"github.com/cordon/cordon/internal/ir"
)

func (g *generator) chooseScheduler(serves bool) {
	pkg := g.prog.Main
	switch pos, concurrent := g.contracts.Concurrent[pkg.Types]; {
	case pkg.Name == "main" && concurrent:
		g.Errorf(pos, "a command has only one call, so none can overlap").Fix("remove //cordon:concurrent, or rename the package")
	case concurrent, serves:
		g.entry.Scheduler = ir.RoleConcurrent
	case pkg.Name != "main":
		g.entry.Scheduler = ir.RoleScheduler
	}
}

// overlap writes the export that runs an adapter as a concurrent call, and returns its name.
// The host calls it once to begin, and if that was suspended, once more for the results.
func (g *generator) overlap(adapter string, sig contract.Signature) string {
	wires := each(sig.Results, func(_ int, t types.Type) string { return g.typ(g.wire(t)) })
	if sig.Fails {
		wires = append(wires, g.typ(g.wireNamed(ir.WireError)))
	}
	params := list(sig.Params, func(i int, _ types.Type) string { return fmt.Sprint("p", i) })
	return g.overlapCall(g.wireSignature(sig.Params, sig), adapter+"("+params+")", wires)
}

// overlapCall is overlap for any call, whose results have the types wires.
func (g *generator) overlapCall(signature, call string, wires []string) string {
	var fields, values []string
	for i, wire := range wires {
		fields, values = append(fields, fmt.Sprintf("r%d %s", i, wire)), append(values, fmt.Sprintf("results.r%d", i))
	}
	results := strings.Join(values, ", ")
	if results != "" {
		call = results + " = " + call
	}
	name, frame := g.name("overlap"), g.name("results")
	g.decl("type %s struct {\n%s\n}", frame, strings.Join(fields, "\n"))
	g.decl(`func %s%s {
results, ended := %s.Results().(*%s)
if !ended {
results = new(%[4]s)
%[3]s.Concurrently(results, func() { %[5]s })
}
return %[6]s
}`, name, signature, g.pkg(guest.RuntimePath), frame, call, results)
	return name
}
