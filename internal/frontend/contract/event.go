package contract

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/guest"
	"github.com/cordon/cordon/internal/ir"
)

// An Event is a struct that a host publishes to the plugins that subscribe.
type Event struct {
	Type           *types.TypeName
	ID, Capability string
	// Answer is what a result hook's handlers may answer. It is nil for a plain event.
	Answer *types.TypeName
	// Chain says that each handler passes the event on to the next.
	Chain bool
}

// A Duty is a function or a variable of a plugin's that a server uses of its own accord.
type Duty struct {
	ir.Duty
	// Object is a variable for [ir.RoleSettings], [ir.RoleProvider] and some that serve HTTP, and otherwise a function or a method.
	Object types.Object
	Pos    token.Pos // of its directive

	// Form is only for a role that serves HTTP.
	Form HTTPForm

	directive *directive
}

// roles gives the role that each directive stands for.
var roles = map[string]ir.Role{
	"on": ir.RoleHandler, "start": ir.RoleStart, "stop": ir.RoleStop, "settings": ir.RoleSettings,
	"every": ir.RoleEvery, "cron": ir.RoleCron, "alarm": ir.RoleAlarm, "http": ir.RoleEndpoint, "provide": ir.RoleProvider,
}

// collectDuties takes the directives of a declaration of a function or of variables.
func (r *reader) collectDuties(pkg Package, pending map[*ast.Comment]*directive, decl ast.Decl) {
	add := func(names []*ast.Ident, doc *ast.CommentGroup, at place) {
		var first *directive
		ds := r.take(pending, doc, at)
		for _, d := range ds {
			if first == nil || d.pos < first.pos {
				first = d
			}
		}
		switch obj := pkg.Info.Defs[names[0]]; {
		case first == nil || obj == nil:
		case len(ds) > 1:
			r.Errorf(first.pos, "%s has several roles", obj.Name()).Fix("give each a function of its own")
		case len(names) > 1:
			r.Errorf(first.pos, "//cordon:%s stands above several variables", first.name).Fix("declare %s by itself", obj.Name())
		default:
			r.set.Duties = append(r.set.Duties, &Duty{Duty: ir.Duty{Role: roles[first.name]}, Object: obj, Pos: first.pos, directive: first})
		}
	}
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		add([]*ast.Ident{decl.Name}, decl.Doc, onFunc)
	case *ast.GenDecl:
		if decl.Tok != token.VAR {
			return
		}
		for _, spec := range decl.Specs {
			spec := spec.(*ast.ValueSpec)
			if spec.Doc == nil && len(decl.Specs) == 1 {
				add(spec.Names, decl.Doc, onVar)
			}
			add(spec.Names, spec.Doc, onVar)
		}
	}
}

// declareEvent reads the directives of a type that is, or wrongly has the id of, an event.
func (r *reader) declareEvent(t markedType) {
	name, d := t.obj.Name(), cmp.Or(t.ds["chain"], t.ds["event"])
	if d == nil {
		r.Errorf(t.ds["id"].pos, "//cordon:id is for events and bindings, and %s is not one", name).Fix("add //cordon:event CAPABILITY")
		return
	}
	e := &Event{Type: t.obj, ID: t.namespace + "." + name, Capability: r.dotted(d, "capability"), Chain: d.name == "chain"}
	if e.Chain && t.ds["event"] != nil {
		r.Errorf(d.pos, "%s is both an event and a chain", name).Fix("keep one directive")
	}
	if e.Capability == "none" {
		r.Errorf(d.pos, "subscribing to %s must need a capability", name).Fix("name one in place of none")
	}
	if id := t.ds["id"]; id != nil {
		e.ID = r.dotted(id, "event id")
	}
	crosses := func(t types.Type) {
		if bad := CheckValue(t, ""); bad != nil {
			r.Errorf(d.pos, "the event %s cannot cross the boundary: %s", name, bad.Message).Fix("%s", bad.Remedy)
		}
	}
	crosses(t.obj.Type())
	if IsTime(t.obj.Type()) {
		r.Errorf(d.pos, "the event %s is a time", name).Fix("make it a struct with a field of that type")
	}
	if len(d.args) > 1 {
		e.Answer, _ = cmp.Or(t.obj.Pkg().Scope().Lookup(d.args[1]), types.Universe.Lookup(d.args[1])).(*types.TypeName)
		if e.Answer == nil || e.Answer.Pkg() != nil && !e.Answer.Exported() || isGeneric(e.Answer.Type()) {
			r.Errorf(d.pos, "%s cannot be the answer to %s", d.args[1], name).
				Fix("name a basic type, or an exported type of package %s that is not generic", t.obj.Pkg().Name())
		} else {
			crosses(e.Answer.Type())
		}
	}
	for _, other := range r.set.Events {
		if other.ID == e.ID {
			r.Errorf(d.pos, "duplicate event id %s: it is also that of %s", e.ID, TypeString(other.Type.Type())).
				Fix("change one with //cordon:id or //cordon:namespace")
		}
	}
	r.set.Events = append(r.set.Events, e)
}

func isGeneric(t types.Type) bool {
	generic, ok := t.(interface{ TypeParams() *types.TypeParamList })
	return ok && generic.TypeParams().Len() > 0
}

// CheckValue says why values of a type, which is that of the named field if
// there is one, cannot cross. It returns nil if they can.
func CheckValue(t types.Type, field string) *Refusal {
	return crossing{seen: map[types.Type]bool{}}.check(t, field)
}

// readDuties checks each duty against its declaration, once all events are known.
func (r *reader) readDuties() {
	for _, d := range r.set.Duties {
		name := d.Object.Name()
		if !d.Object.Exported() {
			r.Errorf(d.Object.Pos(), "%s has a directive but is not exported", name).Fix("begin its name with a capital letter")
			continue
		}
		switch d.Role {
		case ir.RoleHandler:
			r.readHandler(d)
		case ir.RoleEvery, ir.RoleCron:
			r.readSchedule(d)
		case ir.RoleEndpoint:
			r.readHTTP(d)
		case ir.RoleProvider:
			r.readProvider(d)
		case ir.RoleAlarm:
			r.readAlarm(d)
		case ir.RoleSettings:
			if _, ok := d.Object.Type().Underlying().(*types.Struct); !ok || IsTime(d.Object.Type()) {
				r.Errorf(d.Pos, "the settings %s are not a struct", name).Fix("write var %s = Settings{...}, with the defaults", name)
			}
		default:
			if sig := Split(d.Object.(*types.Func)); len(sig.Params)+len(sig.Results) > 0 {
				r.Errorf(d.Pos, "the %s hook %s has the wrong signature", d.Role, name).Fix("take at most a context, and return at most an error")
			}
		}
	}
}

func (r *reader) readHandler(d *Duty) {
	name, sig := d.Object.Name(), Split(d.Object.(*types.Func))
	for _, arg := range d.directive.args {
		value, ok := strings.CutPrefix(arg, "priority=")
		n, err := strconv.ParseInt(strings.ReplaceAll(value, "_", ""), 10, 32)
		if !ok || err != nil {
			r.usage(d.directive, "//cordon:on does not take %q", arg)
		}
		d.Priority = n
	}
	var event *Event
	for _, e := range r.set.Events {
		if len(sig.Params) == 1 && types.Identical(sig.Params[0].Type(), e.Type.Type()) {
			event = e
		}
	}
	switch {
	case event == nil:
		r.Errorf(d.Pos, "the handler %s does not take an event", name).
			Fix("after any context, take one value of a struct that is marked //cordon:event or //cordon:chain")
		return
	case event.Chain:
		if !passesOn(sig, event) {
			r.Errorf(d.Pos, "the handler %s has the wrong results for the chain %s", name, event.Type.Name()).
				Fix("return the %s, then a kernel.Verdict if it may veto, and an error if you like", TypeString(event.Type.Type()))
		}
	case event.Answer == nil && len(sig.Results) > 0:
		r.Errorf(d.Pos, "the handler %s has results, but %s takes no answer", name, event.Type.Name()).Fix("return at most an error")
	case event.Answer != nil && (len(sig.Results) != 2 || !types.Identical(sig.Results[0].Type(), event.Answer.Type()) ||
		!types.Identical(sig.Results[1].Type(), types.Typ[types.Bool])):
		r.Errorf(d.Pos, "the handler %s has the wrong results for %s", name, event.Type.Name()).
			Fix("return (%s, bool), with true to answer, and an error if you like", TypeString(event.Answer.Type()))
	}
	d.Event, d.Capability = event.ID, event.Capability
}

// passesOn reports whether a handler's results suit a chain.
func passesOn(sig Signature, chain *Event) bool {
	results := sig.Results
	if len(results) == 2 && types.TypeString(types.Unalias(results[1].Type()), nil) == guest.SDKPath+".Verdict" {
		results = results[:1]
	}
	return len(results) == 1 && types.Identical(results[0].Type(), chain.Type.Type())
}
