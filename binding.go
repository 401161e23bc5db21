package cordon

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/marshal"
)

// Effects is a set of things that a binding may do. Combine them with |.
// The methods String and Names spell them as policies and directives do, in which CPU is Cpu.
type Effects = ir.Effects

// The effects. All but CPU and Allocates must be granted.
const (
	CPU            = ir.CPU            // computes
	Allocates      = ir.Allocates      // returns strings, structs, slices, maps or pointers
	Time           = ir.Time           // reads a clock, or waits
	Random         = ir.Random         // gives unpredictable values
	FileRead       = ir.FileRead       // reads files
	FileWrite      = ir.FileWrite      // changes files
	Network        = ir.Network        // talks to other machines
	HostStateRead  = ir.HostStateRead  // reads the host's data
	HostStateWrite = ir.HostStateWrite // changes the host's data
	Concurrency    = ir.Concurrency    // starts work in the host that runs beside the plugin
	Audit          = ir.Audit          // adds to the audit log

	AllEffects = ir.AllEffects
)

const (
	insideEffects  = CPU | Allocates // the budgets bound these, so they need no grant
	writingEffects = FileWrite | HostStateWrite
)

// A Binding is a function that a host offers to plugins, and is their only way
// to reach anything outside. A plugin links to it if its id, capability,
// effects, types and async flag are those that the plugin was built against.
type Binding struct {
	// ID is unique within a host, as in "host.weather.currentCelsius".
	ID string
	// Version is a semantic version, and "1.0.0" if empty. A plugin links to
	// the major version that it was built against, with the same minor or a later one.
	Version string
	// Capability is what a policy must grant, as in "weather.current.read". It
	// may be empty only if the effects are no more than CPU and Allocates.
	Capability string
	// Effects is all that the function may do. Cordon cannot check that it is true.
	Effects Effects
	Cost    Cost
	// Audit may be AuditNone only if the effects are no more than CPU and Allocates.
	Audit AuditLevel
	// Resource names what a call touches, for the audit log. In it, {0} stands
	// for the first parameter after any context, and {1.Name} for a field of the
	// second. No other argument is ever recorded. With AuditSummary it can name none.
	Resource string
	// Safety is inferred from the effects if it is zero.
	Safety Safety
	// Async runs the function on a goroutine of its own and parks only the
	// plugin's calling goroutine. The policy must have [Policy.AllowAsync].
	Async bool
	// Validate is nil or a func(P) error. At each load, the grant's parameters
	// are decoded into a P as JSON and passed to it; an error refuses the load.
	// [HostCall.Params] later returns that P.
	Validate any
	// Func is any Go function whose types can cross, or the result of [Direct].
	// It may take a leading [context.Context], and return a trailing error.
	// Instances call it concurrently.
	//
	// Unless the binding is async, nothing can interrupt Func: if it blocks, it
	// must return when its context ends.
	Func any
}

// A Cost is the fuel that a call of a binding takes, on top of what copying does.
type Cost struct {
	Fixed int64
	// PerByteIn and PerByteOut are charged for each byte of the Go values of
	// the arguments and of the results, with all that they refer to.
	PerByteIn, PerByteOut int64
	// MaxCalls is the most calls in one run, or 0 for no bound of its own.
	MaxCalls int64
}

// An AuditLevel says which events a binding's calls leave. A call that fails
// leaves one at every level.
type AuditLevel int

// The audit levels.
const (
	AuditNone      AuditLevel = iota
	AuditSummary              // one for each run, with the number of calls
	AuditCalls                // one for each call
	AuditResources            // one for each resource that a call touches
)

// Safety classifies what a binding can do to the world.
type Safety int

// The safety classes.
const (
	Pure          Safety = 1 + iota // its results depend only on its arguments
	ReadOnly                        // it observes something outside, and changes nothing
	SideEffecting                   // it changes something; a call fails if it cannot be audited
	Dangerous                       // as SideEffecting, and the host must name it in WithDangerous
)

// Signature returns the types of the parameters and results that a plugin
// sees: those of Func, without the context. Both are nil if Func is not valid.
func (b Binding) Signature() (params, results []reflect.Type) {
	fn, err := newFunction(b.Func)
	if err != nil {
		return nil, nil
	}
	for _, f := range fn.params {
		params = append(params, f.Type)
	}
	for _, f := range fn.results {
		results = append(results, f.Type)
	}
	if fn.hasError {
		results = append(results, errorType)
	}
	return params, results
}

// A binding is a Binding that has been checked.
type binding struct {
	Binding
	major, minor uint32
	fn           *function
	resource     resourceTemplate
}

var (
	dottedName    = regexp.MustCompile(`^[\pL\pN_-]+(\.[\pL\pN_-]+)*$`)
	versionSyntax = regexp.MustCompile(`^v?(\d{1,9})\.(\d{1,9})(\.\d+([-+][\w.+-]+)?)?$`)
)

// register checks a descriptor.
func register(desc Binding) (*binding, *Error) {
	b := &binding{Binding: desc}
	if err := b.prepare(); err != nil {
		return nil, diag.Errorf(ErrBindingInvalid, "binding %q: %v", desc.ID, err)
	}
	return b, nil
}

func (b *binding) prepare() (err error) {
	b.Version = cmp.Or(b.Version, "1.0.0")
	version := versionSyntax.FindStringSubmatch(b.Version)
	switch {
	case !dottedName.MatchString(b.ID):
		return errors.New("its ID must be a name such as host.weather.currentCelsius")
	case version == nil:
		return fmt.Errorf("its Version %q is not a semantic version such as 1.2.0", b.Version)
	case b.Capability != "" && !dottedName.MatchString(b.Capability):
		return fmt.Errorf("its Capability %q is not a dotted name such as weather.current.read", b.Capability)
	case min(b.Cost.Fixed, b.Cost.PerByteIn, b.Cost.PerByteOut, b.Cost.MaxCalls) < 0:
		return errors.New("its Cost is negative")
	case b.Effects&^AllEffects != 0, b.Audit < AuditNone, b.Audit > AuditResources, b.Safety < 0, b.Safety > Dangerous:
		return errors.New("its Effects, Audit or Safety is not one of the declared constants")
	}
	major, _ := strconv.Atoi(version[1])
	minor, _ := strconv.Atoi(version[2])
	b.major, b.minor = uint32(major), uint32(minor)
	if b.fn, err = newFunction(b.Func); err != nil {
		return err
	}
	if b.resource, err = parseResource(b.Resource, b.fn.params); err != nil {
		return fmt.Errorf("its Resource %q %w", b.Resource, err)
	}
	b.Safety = cmp.Or(b.Safety, inferSafety(b.Effects))
	return cmp.Or(b.checkCoherence(), b.checkValidator())
}

func inferSafety(e Effects) Safety {
	switch {
	case e&(writingEffects|Network) != 0:
		return SideEffecting
	case e&^insideEffects != 0:
		return ReadOnly
	default:
		return Pure
	}
}

// checkCoherence refuses a descriptor whose fields contradict each other.
func (b *binding) checkCoherence() error {
	outside := b.Effects &^ insideEffects
	switch {
	case outside != 0 && b.Capability == "":
		return fmt.Errorf("it has the effect %s but no Capability; name one for policies to grant", outside)
	case outside != 0 && b.Audit == AuditNone:
		return fmt.Errorf("it has the effect %s but no Audit; set AuditSummary, AuditCalls or AuditResources", outside)
	case outside != 0 && b.Safety == Pure:
		return fmt.Errorf("it has the effect %s, so its Safety cannot be Pure", outside)
	case outside == 0 && b.Safety != Pure:
		return errors.New("its Safety is not Pure, but its Effects name nothing outside the plugin; declare what it does")
	case b.Effects&writingEffects != 0 && b.Safety == ReadOnly:
		return fmt.Errorf("it has the effect %s, so its Safety cannot be ReadOnly", b.Effects&writingEffects)
	case b.Resource != "" && b.Audit == AuditNone, strings.Contains(b.Resource, "{") && b.Audit == AuditSummary:
		return errors.New("it has a Resource that no event would record; set Audit to AuditResources")
	case b.Validate != nil && b.Capability == "":
		return errors.New("it has Validate but no Capability, so it has no grant to validate")
	}
	for i, f := range b.fn.results {
		if marshal.Allocates(f.Type) && b.Effects&Allocates == 0 {
			return fmt.Errorf("result %d has type %s, which allocates; add Allocates to its Effects", i+1, f.Type)
		}
	}
	return nil
}

func (b *binding) checkValidator() error {
	if b.Validate == nil {
		return nil
	}
	t := reflect.TypeOf(b.Validate)
	if t.Kind() != reflect.Func || t.NumIn() != 1 || t.IsVariadic() || t.NumOut() != 1 || t.Out(0) != errorType ||
		reflect.ValueOf(b.Validate).IsNil() {
		return fmt.Errorf("its Validate is a %s; it must be a func(P) error, where P holds the grant's parameters", t)
	}
	return nil
}
