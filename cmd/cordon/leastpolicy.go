package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cordon/cordon/bindings/files"
	"github.com/cordon/cordon/bindings/web"
	"github.com/cordon/cordon/internal/ir"
)

// A leastPolicy is the JSON of a policy that has only what a kernel needs. It
// leaves the limits to whoever reads it, which cordon.Policy would spell out.
type leastPolicy struct {
	Grants     []leastGrant `json:"grants"`
	AllowAsync bool         `json:"allowAsync,omitempty"`
}

type leastGrant struct {
	Capability string   `json:"capability"`
	Effects    []string `json:"effects"`
}

func leastPolicyOf(k *ir.Kernel) leastPolicy {
	p, needs := leastPolicy{Grants: []leastGrant{}}, map[string]ir.Effects{}
	for _, x := range k.Externs {
		p.AllowAsync = p.AllowAsync || x.Async
		if x.Capability != "" {
			needs[x.Capability] |= x.Effects &^ (ir.CPU | ir.Allocates)
		}
	}
	for _, e := range k.Exports {
		if capability, effects := e.Need(); effects != 0 {
			needs[capability] |= effects
		}
	}
	for _, capability := range slices.Sorted(maps.Keys(needs)) {
		p.Grants = append(p.Grants, leastGrant{capability, needs[capability].Names()})
	}
	return p
}

// requiredParams gives the standard capabilities whose grants load only with a parameter, and the flag of run that adds it.
var requiredParams = map[string]struct{ params, flag string }{
	web.Capability:        {`{"hosts": ["HOST"]}`, "--allow-host HOST"},
	files.ReadCapability:  {`{"mounts": ["NAME"]}`, "--mount NAME=DIR"},
	files.WriteCapability: {`{"mounts": ["NAME"]}`, "--mount NAME=DIR:rw"},
}

// notes says what the policy lacks that no package can tell.
func (p leastPolicy) notes() (notes []string) {
	for _, g := range p.Grants {
		if need, ok := requiredParams[g.Capability]; ok {
			notes = append(notes, fmt.Sprintf(`the grant of %s also needs "params": %s, which run's %s adds`, g.Capability, need.params, need.flag))
		}
	}
	return notes
}
