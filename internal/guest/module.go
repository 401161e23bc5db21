package guest

import (
	"embed"
	"io/fs"
	"path"
	"strings"

	"github.com/cordon/cordon/internal/guest/sdk"
	"github.com/cordon/cordon/internal/kv"
)

//go:embed sdk
var carrier embed.FS

// SDKFiles returns the Go files of the SDK and of all that it imports from
// [Module], by their paths in it. They are enough to test and build a plugin.
func SDKFiles() (map[string][]byte, error) {
	files := map[string][]byte{}
	for dir, tree := range map[string]fs.FS{
		"kernel":             sdk.Source,
		"internal/kv":        kv.Source,
		"internal/guest/rt":  subdirectory(source, "rt"),
		"internal/guest/sdk": subdirectory(carrier, "sdk"),
	} {
		err := fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
			if err == nil && path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") {
				files[path.Join(dir, name)], err = fs.ReadFile(tree, name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
