package ir

import (
	"cmp"
	"fmt"
	"slices"
)

// A Manifest says what a kernel offers and what it needs. A package file holds
// one for tools to read, but a host believes only what it derives itself.
type Manifest struct {
	Name         string            `json:"name"`
	Exports      []ManifestExport  `json:"exports"`      // by extension, then name
	Bindings     []ManifestBinding `json:"bindings"`     // by id
	Capabilities []string          `json:"capabilities"` // sorted
	Effects      []string          `json:"effects"`      // of all the bindings and handlers
}

// A ManifestExport describes an [Export].
type ManifestExport struct {
	Extension string `json:"extension,omitempty"`
	Receiver  string `json:"receiver,omitempty"`
	Name      string `json:"name"`
	Signature string `json:"signature"`
	Duty
}

// A ManifestBinding describes an [Extern].
type ManifestBinding struct {
	ID         string   `json:"id"`
	Version    string   `json:"version"` // major.minor
	Signature  string   `json:"signature"`
	Capability string   `json:"capability,omitempty"`
	Effects    []string `json:"effects"`
	Async      bool     `json:"async,omitempty"`
}

// DeriveManifest returns the manifest that a well-formed kernel implies. None of its lists is nil.
func DeriveManifest(k *Kernel) *Manifest {
	m := &Manifest{
		Name:         k.Name,
		Exports:      make([]ManifestExport, len(k.Exports)),
		Bindings:     make([]ManifestBinding, len(k.Externs)),
		Capabilities: []string{},
	}
	var effects Effects
	for i, e := range k.Exports {
		m.Exports[i] = ManifestExport{e.Extension, e.Receiver, e.Name, k.TypeString(k.Funcs[e.Func].Sig), e.Duty}
		if capability, needed := e.Need(); needed != 0 {
			m.Capabilities = append(m.Capabilities, capability)
			effects |= needed
		}
	}
	for i, e := range k.Externs {
		m.Bindings[i] = ManifestBinding{
			ID:         e.ID,
			Version:    fmt.Sprintf("%d.%d", e.Major, e.Minor),
			Signature:  k.TypeString(e.Sig),
			Capability: e.Capability,
			Effects:    e.Effects.Names(),
			Async:      e.Async,
		}
		if e.Capability != "" {
			m.Capabilities = append(m.Capabilities, e.Capability)
		}
		effects |= e.Effects
	}
	slices.SortFunc(m.Exports, func(a, b ManifestExport) int {
		return cmp.Or(cmp.Compare(a.Extension, b.Extension), cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(m.Bindings, func(a, b ManifestBinding) int { return cmp.Compare(a.ID, b.ID) })
	slices.Sort(m.Capabilities)
	m.Capabilities = slices.Compact(m.Capabilities)
	m.Effects = effects.Names()
	return m
}
