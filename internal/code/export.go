package code

import (
	"fmt"
	"slices"
	"strings"

	"reflect"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/marshal"
)

// FindExport resolves a name, within one extension unless that is empty.
func (c *Code) FindExport(extension, name string) (int, error) {
	if i := strings.LastIndexByte(name, '.'); i > 0 && extension == "" {
		extension, name = name[:i], name[i+1:]
	}
	exports := c.kernel.Exports
	var found []int
	for i := range exports {
		switch e := &exports[i]; {
		case e.Name != name, e.Role.Schedules():
		case e.Extension == extension:
			return i, nil
		case extension == "" || e.Receiver == extension:
			found = append(found, i)
		}
	}
	if len(found) == 1 {
		return found[0], nil
	}
	name = (&ir.Export{Extension: extension, Name: name}).FullName()
	if len(found) > 1 {
		return 0, diag.Errorf(diag.CallExport, "the plugin has several exports named %q", name).Fix("choose one of %s", c.listExports(found))
	}
	err := diag.Errorf(diag.CallExport, "the plugin has no export named %q", name)
	for i := range exports {
		if !exports[i].Role.Schedules() {
			found = append(found, i)
		}
	}
	if len(found) == 0 {
		return 0, err.Fix("it exports nothing")
	}
	return 0, err.Fix("it exports %s", c.listExports(found))
}

func (c *Code) listExports(indices []int) string {
	const most = 50
	var names []string
	for _, i := range indices[:min(len(indices), most)] {
		names = append(names, c.kernel.Exports[i].FullName())
	}
	slices.Sort(names)
	if more := len(indices) - most; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}

// Signature returns the type of an export.
func (c *Code) Signature(export int) ir.TypeID {
	return c.kernel.Funcs[c.kernel.Exports[export].Func].Sig
}

type planKey struct {
	export  int
	in, out reflect.Type
}

// Plan says how an export's values cross to and from two structs, which stand for its parameters and its results.
func (c *Code) Plan(export int, in, out reflect.Type) (*marshal.Plan, error) {
	key := planKey{export, in, out}
	if p, ok := c.plans.Load(key); ok {
		return p.(*marshal.Plan), nil
	}
	k, sig := c.kernel, c.Signature(export)
	params, results, err := marshal.FrameFields(in, out)
	if err == nil {
		err = marshal.CheckFrame(params, results)
	}
	var p *marshal.Plan
	if err == nil {
		p, err = marshal.NewLinker(k, c.layouts).Plan(k.Under(sig), params, results)
	}
	if err != nil {
		return nil, diag.Errorf(diag.CallSignature, "export %s: %v", k.Exports[export].FullName(), err).
			Fix("the plugin has %s", marshal.Signature(k, sig))
	}
	c.plans.Store(key, p)
	return p, nil
}
