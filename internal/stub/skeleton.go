package stub

import (
	"context"
	"encoding/json"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/marshal"
)

// exampleFuel is charged for each byte of an example, so that a skeleton has at most 8 MB of them.
const exampleFuel = scratchFuel / 8_000_000

// A Sketch is an answer for people to fill in.
type Sketch struct {
	Signature string          `json:"//"`
	Result    json.RawMessage `json:"result,omitempty"`
}

// Skeleton returns what marshals to a stub file, with one answer of zeros for each extern that is wanted.
func Skeleton(ctx context.Context, k *ir.Kernel, wanted func(id string) bool) (map[string]Sketch, error) {
	s, file := newSet(k), map[string]Sketch{}
	return file, s.onScratch(ctx, func() {
		for _, x := range k.Externs {
			if !wanted(x.ID) {
				continue
			}
			sketch, results := Sketch{Signature: marshal.Signature(k, x.Sig)}, k.Under(x.Sig).Results
			if count, _, _ := s.dynamic.Results(results); count > 0 {
				sketch.Result = s.example(results[:count])
			}
			file[x.ID] = sketch
		}
	})
}
