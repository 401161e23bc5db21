package load

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Blame returns the id in go list of the package that an error's position is in,
// among those that the subject's tests are built from. Failing that, it is the tests' own.
func (s *Subject) Blame(pos string) string {
	file, _, _ := strings.Cut(pos, ".go:")
	roots := slices.DeleteFunc([]*packages.Package{s.inner, s.outer}, func(p *packages.Package) bool { return p == nil })
	for p := range packages.Postorder(roots) {
		// The go command blames a package that it cannot find, and not its importer.
		if len(p.Errors) > 0 || p.Module != nil && slices.Contains(p.GoFiles, filepath.Join(p.Module.Dir, file+".go")) {
			return p.ID
		}
	}
	return cmp.Or(s.inner, s.outer, s.plain).ID
}
