package load

import (
	"go/ast"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/guest"
)

// patchDependency applies the change that a parsed package has in guest.DependencyChanges,
// and reports whether it did. In a version that was not tested, it refuses what the patch would supersede.
func (u *unit) patchDependency(sources []sourceFile) (patched bool, err error) {
	change := guest.DependencyChanges[u.path]
	var texts [][]byte
	for _, name := range change.Files {
		if i := slices.IndexFunc(sources, func(s sourceFile) bool { return path.Base(s.name) == name }); i >= 0 {
			texts = append(texts, sources[i].text)
		}
	}
	if len(texts) == 0 {
		return false, nil
	}
	dir, theirs := guest.DependencyPatch(u.path), len(u.files)
	names, _ := fs.Glob(dir, "*.go") // they are embedded
	var patch []sourceFile
	for _, name := range names {
		text, _ := fs.ReadFile(dir, name)
		patch = append(patch, sourceFile{path.Join(u.path, "cordon_"+name), text})
	}
	if err := u.parse(patch); err != nil {
		return false, err
	}
	superseded := map[string]bool{}
	for _, f := range u.files[theirs:] {
		for _, decl := range f.Decls {
			for _, name := range declared(decl) {
				superseded[name] = true
			}
		}
	}
	if change.Tested[guest.Fingerprint(texts...)] == "" {
		u.files = u.files[:theirs]
		u.refuseSuperseded(superseded, change)
		return false, nil
	}
	u.supersede(theirs)
	for _, f := range u.files[:theirs] {
		if slices.Contains(change.Files, path.Base(u.fset.File(f.FileStart).Name())) {
			dropUnusedImports(f)
			dropLinknames(f, superseded)
		}
	}
	return true, nil
}

func dropLinknames(f *ast.File, names map[string]bool) {
	for _, group := range f.Comments {
		for _, c := range group.List {
			if words := strings.Fields(c.Text); strings.HasPrefix(c.Text, linknamePrefix) && len(words) > 1 && names[words[1]] {
				c.Text = "//"
			}
		}
	}
}

func (u *unit) refuseSuperseded(names map[string]bool, change guest.DependencyChange) {
	for _, f := range u.files {
		for _, decl := range f.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && names[funcKey(fn)] {
				u.refuse(fn.Name, &refusal{
					fn.Name.Pos(), change.Reason + ", and Cordon's replacement was not tested with this version", "run go get " + change.Newest,
				})
			}
		}
	}
}
