// Package contract reads the //cordon: directives of type-checked packages, and
// decides which Go types can cross between a host and a kernel.
//
// Start with [Read]. The compiler and the glue generator share its result, so
// that they agree on every binding. Nothing here is trusted: a host compares a
// kernel's externs with its own descriptors.
package contract

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/cordon/cordon/internal/ir"
)

// A Package is source, parsed with its comments and type-checked.
type Package struct {
	Files []*ast.File
	Types *types.Package
	Info  *types.Info
}

// A Set is all that the directives of some packages declare, in source order.
type Set struct {
	Services   []*Service
	Clients    []*Client
	Extensions []*Extension
	Events     []*Event
	Duties     []*Duty
	// Concurrent has the place of //cordon:concurrent in each package that declares it.
	Concurrent map[*types.Package]token.Pos
	// Exposed lists the types that are marked //cordon:expose.
	Exposed []*types.TypeName
}

// Service returns the service that t is, or nil.
func (s *Set) Service(t types.Type) *Service {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		for _, svc := range s.Services {
			if svc.Type == named.Obj() {
				return svc
			}
		}
	}
	return nil
}

// A Service is an interface that a host implements and plugins call.
type Service struct {
	Type *types.TypeName
	// ID is its namespace and its name.
	ID string
	// Provided says that a plugin may implement it in the host's place.
	Provided bool
	Methods  []*Method
	// Bindings has an entry for each method that reaches the host, those of
	// sub-services included.
	Bindings []*Binding
}

// A Method is one method of a service.
type Method struct {
	Signature
	// Sub is the service that the method returns, or nil. Such a method is no
	// binding itself, and has none of the fields below.
	Sub *Service

	Capability   string
	Effects      ir.Effects
	Major, Minor uint32
	Async        bool
	Cost         Cost
	// Audit is none, summary, call or resource. Safety is readonly, sideeffect or
	// dangerous, or empty if the effects decide.
	Audit, Safety string

	pinned   string
	resource *directive
}

// A Cost is the fuel that a call spends, and how many calls a run may make.
type Cost struct {
	Fixed, PerByteIn, PerByteOut int64
	MaxCalls                     int64 // 0 for no limit
}

// A Binding is one function of the host: a chain of methods that return
// sub-services, and the method that ends it. It takes the parameters of them all.
type Binding struct {
	ID string
	// Path holds the chain, and is never empty.
	Path []*Method
	// Resource names what a call touches, for the audit log: a template such as
	// "weather:{0}" whose numbers index Params. It may be empty.
	Resource string
}

// Leaf returns the last method of the chain.
func (b *Binding) Leaf() *Method { return b.Path[len(b.Path)-1] }

// Params returns the parameters of the whole chain, less any context.
func (b *Binding) Params() []*types.Var {
	var params []*types.Var
	for _, m := range b.Path {
		params = append(params, m.Params...)
	}
	return params
}

// A Client is an interface that a plugin implements and its host calls.
type Client struct {
	Type *types.TypeName
	// Extension is the name of the extension that must serve it, or empty for any export.
	Extension string
	Methods   []Signature
}

// An Extension is a struct type whose methods a plugin exports.
type Extension struct {
	Type *types.TypeName
	Name string
	Pos  token.Pos // of its directive
}
