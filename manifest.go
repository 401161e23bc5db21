package cordon

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/marshal"
)

// A Manifest says what a package offers and what it needs. The host derives it
// from the verified code. The names in it are the author's, and untrusted.
type Manifest struct {
	Name         string // the plugin's import path
	Hash         string // the SHA-256 of the package, in hexadecimal
	Exports      []Export
	Bindings     []Requirement // in order of id
	Capabilities []string      // in order
	Effects      Effects       // of all the bindings and subscriptions
	// Subscriptions are the events that it handles on a [Server], in order of id.
	Subscriptions []Subscription
}

// An Export is a function of a plugin's that a host may call.
type Export struct {
	Name string
	// Extension is the name in a //cordon:extension directive, and Receiver is
	// the type that carries it. Both are empty for a plain function.
	Extension, Receiver string
	// Signature is for people to read, as in "func(string) (int, error)".
	Signature string
	// Role says when a [Server] calls it. It is usually empty.
	Role Role
}

// A Role is a part that an export plays on a [Server]. Later releases may add roles.
type Role string

// The roles.
const (
	RoleHandler  Role = "handler"  // it receives events
	RoleStart    Role = "start"    // it runs when an instance starts
	RoleStop     Role = "stop"     // it runs before an instance is retired
	RoleSettings Role = "settings" // it receives the settings
)

// A Requirement is a [Binding] as a plugin was built against it.
type Requirement struct {
	ID         string
	Version    string // major.minor
	Capability string
	Effects    Effects
	Async      bool
	Signature  string
}

func (c *code) manifest() Manifest {
	k := c.kernel
	m := Manifest{Name: k.Name, Hash: c.hash, Capabilities: ir.DeriveManifest(k).Capabilities}
	for _, e := range k.Exports {
		m.Exports = append(m.Exports, Export{e.Name, e.Extension, e.Receiver, marshal.Signature(k, k.Funcs[e.Func].Sig), Role(e.Role)})
		if e.Role == ir.RoleHandler {
			m.Subscriptions = append(m.Subscriptions, Subscription{e.Event, e.Capability, e.Priority})
			m.Effects |= ir.SubscriptionEffects
		}
	}
	for _, e := range k.Externs {
		version := fmt.Sprintf("%d.%d", e.Major, e.Minor)
		m.Bindings = append(m.Bindings, Requirement{e.ID, version, e.Capability, e.Effects, e.Async, marshal.Signature(k, e.Sig)})
		m.Effects |= e.Effects
	}
	slices.SortFunc(m.Bindings, func(a, b Requirement) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(m.Subscriptions, func(a, b Subscription) int { return cmp.Compare(a.Topic, b.Topic) })
	return m
}

// findExport resolves a name, within one extension unless that is empty.
func (c *code) findExport(extension, name string) (int, error) {
	if i := strings.LastIndexByte(name, '.'); i > 0 && extension == "" {
		extension, name = name[:i], name[i+1:]
	}
	exports := c.kernel.Exports
	var found []int
	for i := range exports {
		switch e := &exports[i]; {
		case e.Name != name:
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
		return 0, diag.Errorf(ErrCallExport, "the plugin has several exports named %q", name).Fix("choose one of %s", c.listExports(found))
	}
	err := diag.Errorf(ErrCallExport, "the plugin has no export named %q", name)
	if len(exports) == 0 {
		return 0, err.Fix("it exports nothing")
	}
	for i := range exports {
		found = append(found, i)
	}
	return 0, err.Fix("it exports %s", c.listExports(found))
}

func (c *code) listExports(indices []int) string {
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
