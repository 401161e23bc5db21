// Package boundary writes the Go code that stands between a plugin and its host.
//
// [Generate] adds a synthetic entry package to a loaded program. It holds an
// adapter for each export, a proxy for each service, and the functions that
// convert maps, times and errors to and from the wire types. All of it is
// ordinary Go, translated and metered like the rest of the kernel, and none of
// it is trusted: the host checks every extern and export again.
package boundary

import (
	"fmt"
	"go/types"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// Path is the import path of the entry package. It and [ir.WirePath] are library
// code, and their functions are wrappers that stack traces omit.
const Path = "cordon/entry"

// An Entry tells the translator where a kernel begins and where it leaves.
type Entry struct {
	Exports []Export
	// Scheduler is the role of the export that a kernel needs if work can outlive
	// its calls. It is empty for a command or tests, whose work ends with them.
	Scheduler ir.Role
	// Tests says that the exports run a package's tests, which play the server themselves.
	Tests bool
	// Externs holds the functions whose bodies the host provides. Only those that
	// are reached belong in the kernel.
	Externs map[*types.Func]Extern
	// Setup lists functions that take and return nothing, and run after every init function.
	Setup []*types.Func
	// Types belong in the kernel although no code uses them.
	Types []types.Type
	// Host is the generic function kernel.Host, or nil if the plugin does not
	// import it. Its instance for T returns the result of Provider(T).
	Host *types.Func
	// Skipped says why some of the plugin's exported functions are not exports.
	Skipped diag.List

	providers map[*types.TypeName]*types.Func
}

// An Export is a function that the host may call. See [ir.Export] for the names.
type Export struct {
	Extension, Receiver, Name string
	// Func is a package-level function whose signature has only wire types and
	// types that cross as they are.
	Func *types.Func
	Duty ir.Duty
}

// An Extern describes a binding. Its signature is that of the function that declares it.
type Extern struct {
	ID           string
	Major, Minor uint32
	Capability   string
	Effects      ir.Effects
	Async        bool
}

// Provider returns the function, of type func() T, that makes the proxy for a
// service T. If T is not a service, the caller gives the error a position.
// In a kernel of tests the function is nil, and kernel.Host keeps its own body.
func (e *Entry) Provider(t types.Type) (*types.Func, *diag.Error) {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		if fn, ok := e.providers[named.Obj()]; ok {
			return fn, nil
		}
	}
	name := types.TypeString(t, (*types.Package).Name)
	return nil, &diag.Error{
		Code:    diag.BuildDirective,
		Message: fmt.Sprintf("kernel.Host needs a service, and %s is not one", name),
		Remedy:  "name an interface that is marked //cordon:service",
	}
}
