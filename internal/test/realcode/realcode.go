// Package realcode gives the tests of the native back end what real plugins become.
package realcode

import (
	"testing"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend/amd64"
	"github.com/cordon/cordon/internal/backend/check"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/lower"
	"github.com/cordon/cordon/internal/opt"
)

// Large is a plugin that uses much of the library, from the directory of a back end.
const Large = "../../test/realcode/testdata/large.go"

// Lower builds a plugin, and lowers it.
func Lower(tb testing.TB, target string, passes opt.Pass) *abi.Module {
	tb.Helper()
	pkg, err := compiler.Build(tb.Context(), target)
	if err != nil {
		tb.Fatal(err)
	}
	k, _, err := ir.Decode(pkg)
	if err != nil {
		tb.Fatal(err)
	}
	k = &opt.Optimize(k, passes).Kernel
	m, err := lower.Lower(tb.Context(), k, layout.New(k), passes)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

// Place is where each function is taken to be. Every other one is called as if it were at one of the entries.
const (
	Place                  = 1 << 24
	FirstEntry, EntryEvery = 1 << 20, 32
)

// Layout has room for any module of the tests.
var Layout = &check.Layout{
	Slots: 1 << 16, Elements: 1 << 12, Shared: 64, SharedEnd: 1024,
	IsEntry: func(place int64) bool { return place >= FirstEntry && place < Place/2 && place%EntryEvery == 0 },
}

// Generate returns the machine code of each function, for Layout.
func Generate(m *abi.Module) (all []*amd64.Func) {
	module := amd64.Parse(m.Wasm)
	target := &amd64.Target{Elements: int(Layout.Elements), Shared: Layout.Shared, Entry: func(f uint32) int32 {
		if int(f) < module.Imports || f%2 == 0 {
			return 0
		}
		return FirstEntry + EntryEvery*int32(f)
	}}
	for f := module.Imports; f < module.Funcs(); f++ {
		made := module.Compile(uint32(f), target, func() {})
		made.Place(Place)
		all = append(all, made)
	}
	return all
}
