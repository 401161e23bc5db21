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
	"google.golang.org/protobuf/internal/impl": {
		Reason: "casts a slice of pointers to messages to one of unsafe.Pointer",
		Files:  []string{"pointer_unsafe.go"},
		Tested: map[string]string{
			"91229d017079d46f": "v1.35.1 and v1.35.2",
			"fef8a8519828e420": "v1.36.0 to v1.36.2",
			"66d5368d738f9b97": "v1.36.3 and v1.36.4",
			"e83e0d25bcc8eb9a": "v1.36.5 to v1.36.12",
			"32be4cbc1e1cacc8": "v1.37.0-rc.1",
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
