package cordon

import (
	"reflect"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/sandbox"
)

// Effects is a set of things that a binding may do. Combine them with |.
type Effects uint32

// Names lists the effects as policies and directives spell them, in which CPU is Cpu.
func (e Effects) Names() []string { return ir.Effects(e).Names() }

// String joins the names with |.
func (e Effects) String() string { return ir.Effects(e).String() }

// The effects. All but CPU and Allocates must be granted.
const (
	CPU            = Effects(ir.CPU)            // computes
	Allocates      = Effects(ir.Allocates)      // returns strings, structs, slices, maps or pointers
	Time           = Effects(ir.Time)           // reads a clock, or waits
	Random         = Effects(ir.Random)         // gives unpredictable values
	FileRead       = Effects(ir.FileRead)       // reads files
	FileWrite      = Effects(ir.FileWrite)      // changes files
	Network        = Effects(ir.Network)        // talks to other machines
	HostStateRead  = Effects(ir.HostStateRead)  // reads the host's data
	HostStateWrite = Effects(ir.HostStateWrite) // changes the host's data
	Concurrency    = Effects(ir.Concurrency)    // starts work in the host that runs beside the plugin
	Audit          = Effects(ir.Audit)          // adds to the audit log

	AllEffects = Effects(ir.AllEffects)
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
	return sandbox.Signature(b.inner().Func)
}

func (b Binding) inner() sandbox.Binding {
	if direct, ok := b.Func.(DirectFunc); ok {
		b.Func = direct.inner
	}
	return sandbox.Binding{
		ID: b.ID, Version: b.Version, Capability: b.Capability, Effects: ir.Effects(b.Effects), Cost: sandbox.Cost(b.Cost),
		Audit: sandbox.AuditLevel(b.Audit), Resource: b.Resource, Safety: sandbox.Safety(b.Safety), Async: b.Async,
		Validate: b.Validate, Func: b.Func,
	}
}

// A DirectFunc is a value for [Binding.Func] that is called without reflection.
type DirectFunc struct{ inner sandbox.DirectFunc }

// Direct adapts a function for [Binding.Func]. In and Out are structs whose
// fields, in order, are the binding's parameters and results; their names do
// not matter. In may begin with a [context.Context], and Out may end with an error.
//
// It is what generated code uses. A plain Go function does the same, more slowly.
func Direct[In, Out any](fn func(In) Out) DirectFunc { return DirectFunc{sandbox.Direct(fn)} }

// ConsoleWrite is the capability that printing needs, with the effect
// [HostStateWrite]. Every host has its binding; see [WithConsole].
const ConsoleWrite = sandbox.ConsoleWrite
