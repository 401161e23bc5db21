package gen

import (
	"slices"

	"github.com/cordon/cordon/internal/frontend/contract"
)

// provided writes the descriptors of the package's services that plugins may provide, and an option for each.
func (w *writer) provided(all []*contract.Service) {
	services := slices.DeleteFunc(slices.Clone(all), func(svc *contract.Service) bool { return !svc.Provided || svc.Type.Pkg() != w.pkg })
	if len(services) == 0 {
		return
	}
	list := w.declare("Services", services[0].Type)
	w.line("\n// %s describes the package's services that plugins may provide, for [%s].", list, w.host("WithServices"))
	w.line("func %s() []%s {\nreturn []%[2]s{", list, w.host("Service"))
	for _, svc := range services {
		w.line("{ID: %q, Bindings: %sBindings(nil)},", svc.ID, svc.Type.Name())
	}
	w.line("}\n}")

	for _, svc := range services {
		name := w.declare("Provide"+svc.Type.Name(), svc.Type)
		w.line("\n// %s is [%s] for [%s].", name, w.host("WithProvides"), svc.Type.Name())
		w.line("func %s(scopes ...string) %s {\nreturn %s(%q, scopes...)\n}", name, w.host("InstallOption"), w.host("WithProvides"), svc.ID)
	}
}
