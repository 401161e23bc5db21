package langtest

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/opt"
)

// printsAlways runs a program with every rule allowed, optimized and not.
func printsAlways(t *testing.T, target, want string) {
	data, err := compiler.Build(t.Context(), target, compiler.WithRules("*"))
	if err != nil {
		t.Fatal(err)
	}
	for _, opts := range []engine.Options{{}, {CollectAlways: true}, {StepAlways: true}, {Skip: opt.All}} {
		if got, err := runPackage(t.Context(), data, opts); err != nil {
			t.Errorf("with %+v: %v", opts, err)
		} else if got.Output != want {
			t.Errorf("with %+v: %s", opts, firstDifference(got.Output, want))
		}
	}
}

// TestUnsafe compares programs that use package unsafe with their native builds.
func TestUnsafe(t *testing.T) {
	t.Parallel()
	for _, name := range glob(t, "testdata/unsafe/*.go") {
		t.Run(stem(name), func(t *testing.T) {
			t.Parallel()
			dir := extract(t, &txtar.Archive{Files: []txtar.File{
				{Name: "go.mod", Data: []byte("module program\n\ngo 1.26\n")}, {Name: "main.go", Data: readFile(t, name)},
			}})
			native := execute(t, glob(t, filepath.Join(goBuild(t, dir, "."), "*"))[0])
			if native.status != 0 {
				t.Fatalf("natively it exits with %d:\n%s", native.status, native.stderr)
			}
			printsAlways(t, dir, native.stdout)
		})
	}
}

func TestUnsafeMisuse(t *testing.T) {
	t.Parallel()
	for _, name := range glob(t, "testdata/unsafe/*.txtar") {
		t.Run(stem(name), func(t *testing.T) {
			t.Parallel()
			dir := extract(t, readArchive(t, name))
			printsAlways(t, filepath.Join(dir, "main.go"), string(readFile(t, filepath.Join(dir, "want"))))
		})
	}
}

// BenchmarkFieldByOffset reads fields as protobuf does, with a million casts that the source does not settle.
func BenchmarkFieldByOffset(b *testing.B) {
	data, err := compiler.Build(b.Context(), "testdata/unsafe/bench/main.go", compiler.WithRules("*"))
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		got, err := runPackage(b.Context(), data, engine.Options{Backend: engine.Backend("").Resolve()})
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(got.Main.Fuel)/1e6, "fuel/field")
	}
}
