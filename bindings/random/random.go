// Package random seeds the top-level functions of math/rand and math/rand/v2 in
// plugins. A generator that a plugin seeds itself needs no binding.
package random

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/binary"
	"math/rand/v2"

	"github.com/cordon/cordon"
)

// Capability is what a policy grants, with the effect [cordon.Random].
const Capability = "random.read"

// maxRead bounds one read. The plugin's library asks again for more.
const maxRead = 64 << 10

// A Grant holds the parameters of [Capability]. The zero Grant gives the system's entropy.
type Grant struct {
	// Seed, if it is set, gives every instance the same numbers. So does
	// crypto/rand then, if the host's access rules admit it.
	Seed *uint64 `json:"seed,omitempty"`
}

// Bindings returns the source's bindings.
func Bindings() []cordon.Binding {
	return []cordon.Binding{{
		ID: "cordon.random.read", Capability: Capability, Effects: cordon.Random | cordon.Allocates,
		Cost:  cordon.Cost{Fixed: 500, PerByteOut: 2},
		Audit: cordon.AuditSummary, Resource: "random",
		Validate: func(Grant) error { return nil }, // whatever decodes is a seed
		Func:     read,
	}}
}

// read returns up to n bytes. The instance numbers its reads, so that a seeded
// source needs no state in the host.
func read(ctx context.Context, serial uint64, n int) []byte {
	data := make([]byte, min(max(n, 0), maxRead))
	source := cryptorand.Reader
	if g, _ := cordon.HostCallFrom(ctx).Params().(Grant); g.Seed != nil {
		var key [32]byte
		binary.LittleEndian.PutUint64(key[:], *g.Seed)
		binary.LittleEndian.PutUint64(key[8:], serial)
		source = rand.NewChaCha8(key)
	}
	_, _ = source.Read(data) // neither source fails or reads short
	return data
}
