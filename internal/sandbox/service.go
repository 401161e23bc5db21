package sandbox

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/code"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/marshal"
	"github.com/cordon/cordon/internal/policy"
)

// A Service is bindings that one plugin may provide to others. Their functions give only their types.
type Service struct {
	ID       string
	Bindings []Binding
}

// A Catalog holds the services of a server.
type Catalog struct {
	host     *Host
	services map[string]bool
	bindings map[string]*binding
}

// NewCatalog checks the descriptors of services.
func (h *Host) NewCatalog(services []Service) (*Catalog, error) {
	c := &Catalog{h, map[string]bool{}, map[string]*binding{}}
	var errs diag.List
	for _, s := range services {
		if !policy.IsDottedName(s.ID) || c.services[s.ID] {
			errs = append(errs, diag.Errorf(diag.HostConfig, "service %q: its id must be a dotted name that no other has", s.ID))
			continue
		}
		c.services[s.ID] = true
		for _, desc := range s.Bindings {
			if err := c.add(&binding{Binding: desc, service: s.ID}); err != nil {
				errs = append(errs, err)
			}
		}
	}
	return c, errs.Err()
}

func (c *Catalog) add(b *binding) *diag.Error {
	invalid := func(problem any) *diag.Error {
		return diag.Errorf(diag.BindingInvalid, "binding %q of service %s: %v", b.ID, b.service, problem)
	}
	switch err := b.prepare(); {
	case err != nil:
		return invalid(err)
	case c.host.bindings[b.ID] != nil:
		return invalid("the host provides it itself").Fix("leave it out of either WithBindings or WithServices")
	case c.bindings[b.ID] != nil:
		return invalid("it is declared twice").Fix("give each binding an id of its own")
	case !b.fn.hasError:
		return invalid("it cannot report a provider's failure").Fix("end its results with an error")
	case b.Capability == "":
		return invalid("it needs no grant").Fix("give it a Capability")
	case b.Validate != nil:
		return invalid("no provider would enforce a grant's parameters").Fix("remove its Validate")
	case b.Safety == Dangerous && !slices.Contains(c.host.dangerous, b.ID):
		return invalid("it is dangerous").Fix("consent to it with WithDangerous(%q)", b.ID)
	}
	c.bindings[b.ID] = b
	return nil
}

// Has reports whether a service is declared.
func (c *Catalog) Has(service string) bool { return c.services[service] }

// IDs returns those of the services, in order.
func (c *Catalog) IDs() []string { return slices.Sorted(maps.Keys(c.services)) }

// Ties says which of a catalog's services a package uses, and which it offers.
type Ties struct {
	// Uses and Offers have their ids, in order.
	Uses, Offers []string

	id        uint64
	uses, own map[string]*tie // by the binding's id
}

// A tie is an extern or an export that has been linked to a service's binding.
type tie struct {
	*binding
	minor  uint32
	plan   *marshal.Plan
	export int
	// suited is the id of the latest Ties that was found to serve this extern.
	suited atomic.Uint64
}

// Ties verifies a package, and finds its ties without consulting a policy.
func (c *Catalog) Ties(ctx context.Context, pkg []byte) (*Ties, error) {
	found, err := c.host.admit(ctx, pkg, engine.Options{Backend: c.host.backend}, new(audit.Subject))
	if err != nil {
		return nil, err
	}
	defer c.host.cache.Release(found)
	t, errs := c.tie(found)
	return t, errs.Err()
}

func (c *Catalog) tie(pkg *code.Code) (_ *Ties, errs diag.List) {
	k := pkg.Kernel()
	t := &Ties{id: lastPluginID.Add(1), uses: map[string]*tie{}, own: map[string]*tie{}}
	linker := marshal.NewLinker(k, pkg.Layouts())
	uses, offers := map[string]bool{}, map[string]bool{}
	for i := 0; i < len(k.Externs) && len(errs) < MaxRefusals; i++ {
		e := &k.Externs[i]
		if l := (&link{binding: c.bindings[e.ID]}); l.binding != nil {
			errs = append(errs, l.match(linker, k, e)...)
			t.uses[e.ID], uses[l.service] = &tie{binding: l.binding, minor: e.Minor, plan: l.plan}, true
		}
	}
	for i := 0; i < len(k.Exports) && len(errs) < MaxRefusals; i++ {
		e := &k.Exports[i]
		if e.Role != ir.RoleProvider {
			continue
		}
		if !c.services[e.Extension] && !offers[e.Extension] {
			errs = append(errs, diag.Errorf(diag.LinkMissing, "the plugin provides the service %s, which the server does not know", e.Extension).
				Fix("declare it with WithServices"))
		}
		offers[e.Extension] = true
		// No plugin can call a method that came after the host's contract.
		if b := c.bindings[e.Binding]; b != nil && b.service == e.Extension {
			plan, err := b.planProvider(linker, k, e)
			if err != nil {
				errs = append(errs, diag.Errorf(diag.LinkMismatch, "the provider of %s: %v", b.ID, err).Fix("build the plugin against the host's contract"))
			}
			t.own[b.ID] = &tie{binding: b, minor: e.Minor, plan: plan, export: i}
		}
	}
	t.Uses, t.Offers = slices.Sorted(maps.Keys(uses)), slices.Sorted(maps.Keys(offers))
	return t, errs
}

func (b *binding) planProvider(linker *marshal.Linker, k *ir.Kernel, e *ir.Export) (*marshal.Plan, error) {
	if e.Major != b.major {
		return nil, fmt.Errorf("version mismatch: the plugin has %d.%d, and the host has %s", e.Major, e.Minor, b.Version)
	}
	plan, err := linker.Plan(k.Under(k.Funcs[e.Func].Sig), b.fn.params, b.fn.results)
	if err != nil {
		return nil, fmt.Errorf("signature mismatch: %w", err)
	}
	return plan, nil
}

// Serves says what a provider lacks of all that a user calls of a service, or returns nil.
func (t *Ties) Serves(user *Ties, service string) error {
	for _, id := range slices.Sorted(maps.Keys(user.uses)) {
		if use := user.uses[id]; use.service == service {
			if _, err := t.serve(use); err != nil {
				return err
			}
		}
	}
	return nil
}

// serve returns the export for another plugin's extern.
func (t *Ties) serve(use *tie) (*tie, error) {
	own := t.own[use.ID]
	switch {
	case use.suited.Load() == t.id:
	case own == nil:
		return nil, fmt.Errorf("it lacks %s", use.ID)
	case own.minor < use.minor:
		return nil, fmt.Errorf("it has version %d.%d of %s, and %[1]d.%[4]d is needed", use.major, own.minor, use.ID, use.minor)
	case !own.plan.Covers(use.plan):
		return nil, fmt.Errorf("its contract lacks a field of the values of %s", use.ID)
	default:
		use.suited.Store(t.id)
	}
	return own, nil
}
