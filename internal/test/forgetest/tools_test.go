package forgetest

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/inspect"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/stub"
	"github.com/cordon/cordon/internal/test/backends"
)

// The author's tools take any kernel that verifies.
func TestToolsOnGeneratedKernels(t *testing.T) {
	t.Parallel()
	for seed := range batch(10, 120) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			k, _ := forgeKernel(t, seed, hugeIf(seed%30 == 29), nil, nil)
			// When an async reply arrives is a matter of timing.
			for _, b := range backends.All() {
				if !k.Uses(ir.OpAwait) {
					checkProfile(t, k, b, 1000<<(seed%12))
				}
			}
			checkExplanations(t, k)
			checkSkeleton(t, k)
		})
	}
}

func checkProfile(t *testing.T, k *ir.Kernel, b engine.Backend, fuel int64) {
	profile, total := new(engine.Profile), int64(0)
	plain, profiled := run(t, k, engine.Options{Backend: b}, fuel), run(t, k, engine.Options{Backend: b, Profile: profile}, fuel)
	for _, fuel := range profile.Samples() {
		total += fuel
	}
	if profiled.String() != plain.String() || profiled.fuel != plain.fuel || total != plain.fuel {
		t.Errorf("it gives %v for %d fuel, and with a profile %v for %d, with %d in samples", plain, plain.fuel, profiled, profiled.fuel, total)
	}
}

func checkExplanations(t *testing.T, k *ir.Kernel) {
	if reasons := inspect.Why(k); len(reasons) != len(k.Externs) {
		t.Errorf("%d externs have %d reasons", len(k.Externs), len(reasons))
	}
	file := ir.Encode(k, ir.DeriveManifest(k))
	report, err := inspect.Space(k, file)
	check(t, err)
	rest := len(file)
	for _, s := range report.Packages {
		if rest -= s.Bytes; s.Other < 0 {
			t.Errorf("bytes are counted twice: %+v", s)
		}
	}
	if rest != 0 {
		t.Errorf("%d bytes are in no package", rest)
	}
}

func checkSkeleton(t *testing.T, k *ir.Kernel) {
	skeleton, err := stub.Skeleton(t.Context(), k, func(string) bool { return true })
	check(t, err)
	text, err := json.Marshal(skeleton)
	check(t, err)
	file, err := stub.Parse("skeleton.json", text)
	check(t, err)
	if externs, err := file.Bind(t.Context(), k); err != nil || len(externs) != len(k.Externs) {
		t.Errorf("the skeleton answers %d of %d externs: %v", len(externs), len(k.Externs), err)
	}
}
