// Package guest holds the Go source that the compiler puts in kernels besides
// the plugin's own and GOROOT's:
//
//   - rt, the runtime;
//   - std, packages that stand in for whole packages of the standard library;
//   - _patch, files whose declarations supersede those of the same names in a
//     package of the standard library. They compile only as part of that package;
//   - test and _testpatch, which are as std and _patch, but only for kernels of tests.
//
// [Replacements] and [TestChanges] list every change, with its reason.
package guest

import (
	"embed"
	"io/fs"
	"strings"

	"github.com/cordon/cordon/internal/guest/sdk"
	"github.com/cordon/cordon/internal/httpwire"
	"github.com/cordon/cordon/internal/kv"
	_ "github.com/cordon/cordon/kernel" // sets sdk.Source
)

// The import paths of Cordon, of its SDK, of the runtime and of the harness of tests.
const (
	Module      = "github.com/cordon/cordon"
	SDKPath     = Module + "/kernel"
	RuntimePath = Module + "/internal/guest/rt"
	// CallerPath is the package that makes the context of an export.
	CallerPath  = Module + "/internal/guest/caller"
	HarnessPath = Module + "/internal/guest/test/harness"
	// KVPath is the package that the SDK's store shares with the host's.
	KVPath = Module + "/internal/kv"
	// ServePath is the plugin's side of serving HTTP, and HTTPWirePath what that shares with the host's.
	ServePath    = Module + "/internal/guest/serve"
	HTTPWirePath = Module + "/internal/httpwire"
	// LenientPath is the package that decodes the settings of a Traefik middleware.
	LenientPath = Module + "/internal/guest/lenient"
)

// UnavailableFile names a file of ours whose declarations exist only so that
// importers type-check. A build that reaches one of them is refused.
const UnavailableFile = "unavailable.go"

//go:embed rt caller serve lenient std _patch test _testpatch
var source embed.FS

// Embedded returns the directory of a package that does not come from GOROOT.
func Embedded(path string) (dir fs.FS, ok bool) {
	switch {
	case path == RuntimePath:
		dir = subdirectory(source, "rt")
	case path == CallerPath:
		dir = subdirectory(source, "caller")
	case path == HarnessPath:
		dir = subdirectory(source, "test/harness")
	case path == ServePath:
		dir = subdirectory(source, "serve")
	case path == LenientPath:
		dir = subdirectory(source, "lenient")
	case path == HTTPWirePath:
		dir = httpwire.Source
	case path == KVPath:
		dir = kv.Source
	case path == SDKPath:
		dir = sdk.Source
	case strings.HasPrefix(path, SDKPath+"/"):
		dir = subdirectory(sdk.Source, strings.TrimPrefix(path, SDKPath+"/"))
	case Replacements[path].Whole:
		dir = subdirectory(source, "std/"+path)
	}
	return dir, dir != nil
}

// Patch returns the directory of the patch for a package, or nil.
func Patch(path string) fs.FS {
	if Replacements[path].Reason == "" {
		return nil
	}
	return subdirectory(source, "_patch/"+path)
}

func subdirectory(root fs.FS, name string) fs.FS {
	if info, err := fs.Stat(root, name); err != nil || !info.IsDir() {
		return nil
	}
	dir, _ := fs.Sub(root, name) // Stat has checked the name
	return dir
}
