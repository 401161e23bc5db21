// Package fuzzing serves the fuzz targets whose inputs steer a generator.
package fuzzing

import (
	"flag"
	"math/rand/v2"
	"testing"
)

// KeepInputsWhole turns off minimizing, unless the command line asks for it. Go spends up to a minute
// on shortening each input that reaches new code, and in a compiler nearly every one does.
func KeepInputsWhole(f *testing.F) {
	const name = "test.fuzzminimizetime"
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	if given {
		return
	}
	if err := flag.Set(name, "0s"); err != nil {
		f.Fatal(err)
	}
}

// Steer lets a fuzzer change each of a source's first choices.
func Steer(source rand.Source, changes []byte) *rand.Rand { return rand.New(&steered{source, changes}) }

type steered struct {
	rand.Source
	changes []byte
}

func (s *steered) Uint64() uint64 {
	x := s.Source.Uint64()
	if len(s.changes) > 0 {
		x, s.changes = x+uint64(s.changes[0])*0x9e3779b97f4a7c15, s.changes[1:]
	}
	return x
}
