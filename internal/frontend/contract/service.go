package contract

import (
	"cmp"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/ir"
)

// readMethods gives a service its methods. shared holds the directives of the interface.
func (r *reader) readMethods(svc *Service, shared directives) {
	for _, fn := range r.methodsOf(svc.Type, svc.Type.Type().Underlying().(*types.Interface)) {
		r.used[fn.Origin()] = true
		ds := r.methods[fn.Origin()]
		m := &Method{Signature: Split(fn)}
		if d := ds["id"]; d != nil {
			m.pinned = r.dotted(d, "binding id")
		}
		for _, result := range m.Results {
			m.Sub = cmp.Or(m.Sub, r.set.Service(result.Type()))
		}
		if m.Sub != nil {
			r.readStep(svc, m, ds)
		} else {
			r.readLeaf(svc, m, ds, shared)
		}
		svc.Methods = append(svc.Methods, m)
	}
}

// readStep checks a method that returns a sub-service.
func (r *reader) readStep(svc *Service, m *Method, ds directives) {
	name := svc.Type.Name() + "." + m.Func.Name()
	if len(m.Results) > 1 || m.Fails {
		r.Errorf(m.Func.Pos(), "%s returns the service %s and other results", name, m.Sub.Type.Name()).
			Fix("return only the service, and let its methods return the error")
	}
	params := m.Signature
	params.Results = nil
	r.checkSignature(svc.Type, params)
	var first *directive
	for _, d := range ds {
		if d.name != "id" && (first == nil || d.pos < first.pos) {
			first = d
		}
	}
	if first != nil {
		r.Errorf(first.pos, "%s returns a service, so it is no binding and //cordon:%s would have no effect", name, first.name).
			Fix("put the directive on the methods of %s", m.Sub.Type.Name())
	}
}

// readLeaf checks a method that is a binding.
func (r *reader) readLeaf(svc *Service, m *Method, ds, shared directives) {
	name := svc.Type.Name() + "." + m.Func.Name()
	crosses := r.checkSignature(svc.Type, m.Signature)
	d := ds["capability"]
	if d == nil {
		r.Errorf(m.Func.Pos(), "%s has no capability", name).Fix("put //cordon:capability NAME EFFECT... above it")
		return
	}
	m.Capability = r.dotted(d, "capability")
	var known bool
	m.Effects, known = r.effects(d)
	if crosses && known && m.Effects&ir.Allocates == 0 {
		if i := slices.IndexFunc(m.Results, func(v *types.Var) bool { return allocates(v.Type()) }); i >= 0 {
			r.Errorf(d.pos, "%s returns %s, which allocates in the kernel", name, TypeString(m.Results[i].Type())).
				Fix("add the effect Allocates")
		}
	}
	m.Major = 1
	if d := cmp.Or(ds["version"], shared["version"]); d != nil {
		m.Major, m.Minor = r.version(d)
	}
	m.Async = ds["async"] != nil
	m.Audit = r.choice(ds["audit"], auditLevels)
	m.Safety = r.choice(ds["safety"], safetyClasses)
	if d := ds["cost"]; d != nil {
		m.Cost = r.cost(d)
	}
	m.resource = ds["resource"]
	r.settle(name, m, ds)
}

// settle gives a method its defaults, and refuses what a host would find incoherent.
func (r *reader) settle(name string, m *Method, ds directives) {
	outside := m.Effects &^ (ir.CPU | ir.Allocates)
	if m.Capability == "none" {
		m.Capability = ""
		if outside != 0 {
			r.Errorf(ds["capability"].pos, "%s has the effect %v, which needs a capability", name, outside).Fix("name one in place of none")
		}
	}
	if writes := m.Effects & (ir.FileWrite | ir.HostStateWrite); writes != 0 && m.Safety == "readonly" {
		r.Errorf(ds["safety"].pos, "%s has the effect %v, so it is not read-only", name, writes).Fix("use //cordon:safety sideeffect")
	} else if outside == 0 && m.Safety != "" {
		r.Errorf(ds["safety"].pos, "%s has a safety class, but no effect outside the plugin", name).Fix("list the effects that it has")
	}
	switch {
	case m.Audit == "" && m.resource != nil:
		m.Audit = "resource"
	case m.Audit == "" && outside != 0:
		m.Audit = "call"
	case m.Audit == "":
		m.Audit = "none"
	case m.Audit == "none" && outside != 0:
		r.Errorf(ds["audit"].pos, "%s has the effect %v, which must be audited", name, outside).Fix("use //cordon:audit summary")
	case m.resource != nil && (m.Audit == "none" || m.Audit == "summary"):
		r.Errorf(m.resource.pos, "%s names a resource, but audit level %s records none", name, m.Audit).
			Fix("use //cordon:audit resource")
	}
}

// effects reads the effects of a capability directive, and reports whether all were known.
func (r *reader) effects(d *directive) (set ir.Effects, known bool) {
	words := strings.FieldsFunc(strings.Join(d.args[1:], " "), func(c rune) bool { return c == ' ' || c == ',' || c == '|' })
	if len(words) == 0 {
		r.usage(d, "//cordon:capability lacks an effect")
	}
	known = true
	for _, word := range words {
		effect, ok := ir.ParseEffect(word)
		if !ok {
			suggest(r.Errorf(d.pos, "unknown effect %s", word), word, ir.AllEffects.Names())
			known = false
		}
		set |= effect
	}
	return set, known
}

// version reads MAJOR.MINOR. It accepts a patch number, which plays no part in linking.
func (r *reader) version(d *directive) (major, minor uint32) {
	parts := strings.Split(d.args[0], ".")
	var numbers []uint32
	for _, part := range parts {
		if n, err := strconv.ParseUint(part, 10, 31); err == nil {
			numbers = append(numbers, uint32(n))
		}
	}
	if len(numbers) != len(parts) || len(parts) < 2 || len(parts) > 3 {
		r.usage(d, "%q is not a version", d.args[0])
		return 0, 0
	}
	return numbers[0], numbers[1]
}

// choice reads the one argument of a directive that may be absent.
func (r *reader) choice(d *directive, choices []string) string {
	if d == nil {
		return ""
	}
	if !slices.Contains(choices, d.args[0]) {
		suggest(r.Errorf(d.pos, "//cordon:%s does not take %q", d.name, d.args[0]), d.args[0], choices)
	}
	return d.args[0]
}

func (r *reader) cost(d *directive) Cost {
	var c Cost
	fields := map[string]*int64{"fixed": &c.Fixed, "in": &c.PerByteIn, "out": &c.PerByteOut, "calls": &c.MaxCalls}
	for _, arg := range d.args {
		key, value, ok := strings.Cut(arg, "=")
		if !ok {
			key, value = "fixed", arg
		}
		n, err := strconv.ParseUint(strings.ReplaceAll(value, "_", ""), 10, 63)
		if fields[key] == nil || err != nil || key == "calls" && n == 0 {
			r.usage(d, "//cordon:cost does not take %q", arg)
			continue
		}
		*fields[key] = int64(n)
		delete(fields, key)
	}
	return c
}

// flatten lists the bindings of every service, and refuses duplicate ids.
func (r *reader) flatten() {
	ids := map[string]*Binding{}
	for _, svc := range r.set.Services {
		svc.Bindings = r.bindings(svc, "host."+svc.ID, nil, []*Service{svc})
		for _, b := range svc.Bindings {
			other := ids[b.ID]
			if other == nil {
				ids[b.ID] = b
				continue
			}
			// Services that embed one pinned method share its binding.
			if !slices.EqualFunc(b.Path, other.Path, sameMethod) {
				r.Errorf(b.Leaf().Func.Pos(), "duplicate binding id %s: it is also that of %s at %s",
					b.ID, other.Leaf().Func.Name(), r.Position(other.Leaf().Func.Pos())).
					Fix("change one with //cordon:id or //cordon:namespace")
			}
		}
	}
	for _, svc := range r.set.Services {
		r.resolveResources(svc)
		r.checkProvided(svc)
	}
}

func sameMethod(a, b *Method) bool {
	return a.Func == b.Func && a.Major == b.Major && a.Minor == b.Minor
}

// bindings lists those that svc has at the end of a path, which has passed through the services in chain.
func (r *reader) bindings(svc *Service, prefix string, path []*Method, chain []*Service) []*Binding {
	var all []*Binding
	for _, m := range svc.Methods {
		name := svc.Type.Name() + "." + m.Func.Name()
		id := cmp.Or(m.pinned, prefix+"."+m.Func.Name())
		path := append(slices.Clip(path), m)
		switch {
		case m.pinned != "" && len(path) > 1:
			r.Errorf(m.Func.Pos(), "%s is pinned to %s, but as a method of a sub-service it has an id for each way to it", name, id).
				Fix("pin %s instead, which sets the prefix of those ids", path[0].Func.Name())
		case m.Sub == nil:
			all = append(all, &Binding{ID: id, Path: path})
		case slices.Contains(chain, m.Sub):
			r.Errorf(m.Func.Pos(), "%s leads back to the service %s, so its bindings have no end", name, m.Sub.Type.Name()).
				Fix("return an id, and look it up with another method")
		default:
			all = append(all, r.bindings(m.Sub, id, path, append(slices.Clip(chain), m.Sub))...)
		}
	}
	return all
}
