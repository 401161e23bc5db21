package containtest

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/ir"
)

// held returns the bytes of live objects and native code.
func held(t *testing.T) int64 {
	for range 3 {
		runtime.GC()
		time.Sleep(10 * time.Millisecond) // finalizers unmap the code
	}
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	const executable = "ex"
	return int64(m.HeapAlloc) + mapped(t, executable)
}

func TestCacheHoldsWhatItsSizeSays(t *testing.T) {
	build := func() ([]byte, error) {
		return compiler.Build(t.Context(), "../langtest/testdata/programs/library.go")
	}
	if !inChild(t, build) {
		return
	}
	library, err := os.ReadFile(os.Getenv(packageVariable))
	if err != nil {
		t.Fatal(err)
	}
	inspect := func(host *cordon.Host, pkg []byte) {
		if _, err := host.Inspect(t.Context(), pkg); err != nil {
			t.Fatal(err)
		}
	}
	load := func(host *cordon.Host, pkg []byte) {
		// A load that its policy refuses leaves the package verified, as an inspection does.
		if plugin, err := host.Load(t.Context(), pkg, cordon.NewPolicy()); err == nil {
			_ = plugin.Close()
		} else if !errors.Is(err, cordon.ErrPolicyDenied) && !errors.Is(err, cordon.ErrLinkMissing) {
			t.Fatal(err)
		}
	}
	const size = 8 << 20
	for name, test := range map[string]struct {
		pkg []byte
		use func(*cordon.Host, []byte)
	}{
		"inspected": {library, inspect},
		"refused":   {library, load},
		"compiled":  {encode(t, manyFunctions(300, 0)), load},
		"tiny":      {encode(t, function()), load},
		"types":     {encode(t, function()+each(1000, "type T# struct{ a *T#; b []T#; c string }\nglobal g# T#\n")), load},
		"merges":    {encode(t, function(each(100, declare), "block\n", each(100, assign+"if c\nbr 1\nend\n"), "end\n", each(100, consume))), load},
	} {
		k, _, err := ir.Decode(test.pkg)
		if err != nil {
			t.Fatal(err)
		}
		before, host := held(t), newHost(t)
		// Go on until the cache has had to let some go. Each has a string of its own, so its code differs too.
		for n := 0; n < host.CacheStats().Packages+3; n++ {
			k.Strings = append(k.Strings, strings.Repeat("x", 8*n+1))
			test.use(host, ir.Encode(k, ir.DeriveManifest(k)))
			k.Strings = k.Strings[:len(k.Strings)-1]
		}
		got := held(t) - before
		t.Logf("%s: %d packages hold %.1f MiB", name, host.CacheStats().Packages, mib(got))
		if got > size*9/8 || got < size/3 {
			t.Errorf("%s: a full cache of %.0f MiB holds %.1f MiB", name, mib(size), mib(got))
		}
		runtime.KeepAlive(k)
		_ = host.Close()
	}
}

// A large package's IR is in memory once, and only one such package's at a time.
func TestPeakOfLargeLoads(t *testing.T) {
	const functions = 16_000
	if !inChild(t, func() ([]byte, error) { return encode(t, manyFunctions(functions, 0)), nil }) {
		return
	}
	pkg, err := os.ReadFile(os.Getenv(packageVariable))
	if err != nil {
		t.Fatal(err)
	}
	k, manifest, err := ir.Decode(pkg)
	if err != nil {
		t.Fatal(err)
	}
	decoded := int64(k.Footprint())
	k.Strings = append(k.Strings, "another")
	packages := [][]byte{pkg, ir.Encode(k, manifest)}
	host := newHost(t)
	peak := growth(t, func() {
		var loads sync.WaitGroup
		for _, pkg := range packages {
			loads.Go(func() {
				if _, err := host.Load(t.Context(), pkg, cordon.NewPolicy()); err != nil {
					t.Error(err)
				}
			})
		}
		loads.Wait()
	})
	// Go's collector lets the heap reach twice what is live, and the first plugin's code stays.
	if t.Logf("%d bytes decode to %.0f MiB, and two loads take %.0f MiB", len(pkg), mib(decoded), mib(peak)); peak > 5*decoded {
		t.Error("that is more than five times as much")
	}
}

// Each of the parts is within its own limit.
func TestPartsTogetherAreBounded(t *testing.T) {
	build := func() ([]byte, error) {
		k, manifest, err := ir.Decode(encode(t, function("block\nend\n")+"global g [2000000]byte = {1}\n"))
		if err != nil {
			return nil, err
		}
		k.Globals[0].Init = ir.Data{Form: ir.FormElems, Elems: make([]ir.Data, 2_000_000)}
		k.Funcs[0].Code = slices.Repeat(k.Funcs[0].Code[:2], 1000)
		k.Funcs = slices.Repeat(k.Funcs[:1], 1000)
		return ir.Encode(k, manifest), nil
	}
	if !inChild(t, build) {
		return
	}
	pkg, err := os.ReadFile(os.Getenv(packageVariable))
	if err != nil {
		t.Fatal(err)
	}
	if l := measureLoad(t, pkg); !l.refused || l.memory > ir.MaxDecoded*3/2 {
		t.Errorf("%+v, want a refusal within the limit on memory", l)
	}
}

func TestBuildRefusesWhatLoadWould(t *testing.T) {
	source := "package big\n" + each(70, "var g# = [1 << 20]byte{1}\n") + "func F(i int) byte { return 0" + each(70, " + g#[i]") + " }\n"
	file := filepath.Join(t.TempDir(), "big.go")
	if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := compiler.Build(t.Context(), file); !errors.Is(err, cordon.ErrPackageSize) {
		t.Errorf("Build gives %v, want package.size", err)
	}
}
