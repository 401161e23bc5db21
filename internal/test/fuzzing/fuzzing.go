// Package fuzzing serves the fuzz targets whose inputs steer a generator.
package fuzzing

import (
	"flag"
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
