package code

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/marshal"
	"github.com/cordon/cordon/internal/signature"
)

// A Manifest says what a package offers and needs. The public one describes the fields of these types.
type Manifest struct {
	Name, Hash    string
	Exports       []Export
	Bindings      []Requirement
	Capabilities  []string
	Effects       ir.Effects
	Subscriptions []Subscription
	Schedules     []Schedule
	Provides      []string
	Concurrent    bool
	ContentHash   string
	Signers       []signature.Signer
}

// An Export is a function that a host may call.
type Export struct {
	Name, Extension, Receiver, Signature string
	Role                                 ir.Role
}

// A Requirement is a binding as the package was built against it.
type Requirement struct {
	ID, Version, Capability string
	Effects                 ir.Effects
	Async                   bool
	Signature               string
}

// A Subscription is a wish to receive an event.
type Subscription struct {
	Topic, Capability string
	Priority          int64
}

// A Schedule is a wish to be called by the clock.
type Schedule struct {
	Export string
	Role   ir.Role
	When   string
}

// Manifest derives the manifest from the verified kernel. The hash and the signers are those of
// the file that the code came in: files that differ only in their signatures share one Code.
func (c *Code) Manifest(hash string, signers []signature.Signer) Manifest {
	k := c.kernel
	m := Manifest{Name: k.Name, Hash: hash, ContentHash: c.hash, Signers: signers, Capabilities: ir.DeriveManifest(k).Capabilities}
	for _, e := range k.Exports {
		if e.Role.Schedules() {
			m.Concurrent = e.Role == ir.RoleConcurrent
			continue
		}
		m.Exports = append(m.Exports, Export{e.Name, e.Extension, e.Receiver, marshal.Signature(k, k.Funcs[e.Func].Sig), e.Role})
		if e.Role == ir.RoleHandler {
			m.Subscriptions = append(m.Subscriptions, Subscription{e.Event, e.Capability, e.Priority})
		}
		if e.Role == ir.RoleProvider {
			m.Provides = append(m.Provides, e.Extension)
		}
		if e.Role.Timed() {
			m.Schedules = append(m.Schedules, Schedule{e.FullName(), e.Role, e.When})
		}
		_, effects := e.Need()
		m.Effects |= effects
	}
	for _, e := range k.Externs {
		version := fmt.Sprintf("%d.%d", e.Major, e.Minor)
		m.Bindings = append(m.Bindings, Requirement{e.ID, version, e.Capability, e.Effects, e.Async, marshal.Signature(k, e.Sig)})
		m.Effects |= e.Effects
	}
	slices.SortFunc(m.Bindings, func(a, b Requirement) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(m.Subscriptions, func(a, b Subscription) int { return cmp.Compare(a.Topic, b.Topic) })
	slices.SortFunc(m.Schedules, func(a, b Schedule) int { return cmp.Compare(a.Export, b.Export) })
	slices.Sort(m.Provides)
	m.Provides = slices.Compact(m.Provides)
	return m
}

// ContentHash returns the SHA-256 of the package without its signatures.
func (c *Code) ContentHash() string { return c.hash }
