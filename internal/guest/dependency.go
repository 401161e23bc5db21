package guest

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"strings"
)

// A DependencyChange says how a package outside the standard library differs in a kernel.
// Only one that reads the headers of Go's own runtime may have one. The declarations
// in its patch, under _dependency, supersede those of the same names.
type DependencyChange struct {
	Reason string
	// Files are those that the patch depends on. It is not needed in a build that has none of them.
	Files []string
	// Tested names the versions that the patch was tested with, by the [Fingerprint] of
	// those files. So it also serves a fork or a vendored copy, and no version that changed them.
	Tested map[string]string
	// Newest is the version that a refusal advises.
	Newest string
}

// DependencyChanges is the table of all such changes, by import path.
var DependencyChanges = map[string]DependencyChange{
	"github.com/modern-go/reflect2": {
		Reason: "passes the first word of an interface to Go's runtime",
		Files: []string{
			"go_above_118.go", "go_above_19.go", "unsafe_eface.go", "unsafe_iface.go", "unsafe_link.go", "unsafe_map.go", "unsafe_slice.go", "unsafe_type.go",
		},
		Tested: map[string]string{"2e875da82a009492": "v1.0.2"},
		Newest: "github.com/modern-go/reflect2@v1.0.2",
	},
	"github.com/yuin/gopher-lua": {
		Reason: "boxes a number by writing the second word of an interface",
		Files:  []string{"alloc.go"},
		Tested: map[string]string{"29b132b7fbe4f673": "v1.1.0 to v1.1.2"},
		Newest: "github.com/yuin/gopher-lua@v1.1.2",
	},
	"golang.org/x/sys/cpu": {
		Reason: "takes the auxiliary vector from Go's runtime",
		Files:  []string{"runtime_auxv_go121.go"},
		Tested: map[string]string{"6eee9d1a593dce53": "v0.30.0 to v0.51.0"},
		Newest: "golang.org/x/sys@v0.50.0",
	},
	"google.golang.org/protobuf/internal/impl": {
		Reason: "casts a slice of pointers to messages to one of unsafe.Pointer",
		Files:  []string{"pointer_unsafe.go"},
		Tested: map[string]string{
			"91229d017079d46f": "v1.35.1 and v1.35.2",
			"fef8a8519828e420": "v1.36.0 to v1.36.2",
			"66d5368d738f9b97": "v1.36.3 and v1.36.4",
			"e83e0d25bcc8eb9a": "v1.36.5 to v1.36.12",
		},
		Newest: "google.golang.org/protobuf@v1.36.12",
	},
}

//go:embed _dependency
var dependencySource embed.FS

// DependencyPatch returns the directory of the patch for a package in [DependencyChanges].
func DependencyPatch(path string) fs.FS { return subdirectory(dependencySource, "_dependency/"+path) }

// Fingerprint identifies the texts of some files, whatever their line endings.
func Fingerprint(texts ...[]byte) string {
	h := sha256.New()
	for _, text := range texts {
		h.Write([]byte(strings.ReplaceAll(string(text), "\r\n", "\n")))
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}
