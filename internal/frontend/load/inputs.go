package load

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Inputs are the files that an author may edit and a target's build reads: those of its own
// module and workspace, of modules that a directory replaces, and of its vendor directory.
type Inputs struct {
	target string
	opts   []Option
	// files need not exist, and nor need dirs, which are those of packages.
	files, dirs []string
	embeds      []embedPattern
}

// An embedPattern is that of a //go:embed directive in a directory.
type embedPattern struct{ dir, pattern string }

// NewInputs returns those of a target, as [Load] takes it. They lack its imports until [Inputs.Update].
func NewInputs(target string, opts ...Option) *Inputs {
	if abs, err := filepath.Abs(target); err == nil {
		target = abs
	}
	return &Inputs{target: target, opts: opts}
}

// place returns where the go command is to run, and the target's name there.
func (in *Inputs) place() (dir, pattern string) {
	if info, err := os.Stat(in.target); err == nil && info.IsDir() {
		return in.target, "."
	}
	return filepath.Dir(in.target), in.target
}

// Update asks the go command what the target now imports and embeds. If that
// fails, the last answer stands, and it is for the build to say what is wrong.
func (in *Inputs) Update(ctx context.Context) {
	dir, pattern := in.place()
	t, err := findToolchain(ctx, dir, in.opts...)
	if err != nil {
		return
	}
	roots, err := t.list(ctx, dir, false, pattern)
	if err != nil || len(roots) == 0 {
		return
	}
	in.files, in.dirs, in.embeds = nil, nil, nil
	if t.modfile != "" {
		if !filepath.IsAbs(t.modfile) {
			t.modfile = filepath.Join(dir, t.modfile)
		}
		in.files = append(in.files, t.modfile)
	}
	modules := map[string]string{} // the directories of those that can be edited
	var missing []string
	for p := range packages.Postorder(roots) {
		m, lone := p.Module, p.PkgPath == "command-line-arguments"
		switch {
		case p.Dir == "":
			missing = append(missing, p.ID)
			continue
		case m != nil && m.Dir != "" && (m.Main || m.Replace != nil && m.Replace.Version == ""):
			modules[m.Path] = m.Dir
		case m != nil && m.Dir == "": // it is vendored
		case !lone:
			continue
		}
		if !lone {
			in.dirs = append(in.dirs, p.Dir)
		}
		for _, pattern := range p.EmbedPatterns {
			// These come joined to the directory, whose name may have a pattern's characters.
			if rel, err := filepath.Rel(p.Dir, pattern); err == nil {
				in.embeds = append(in.embeds, embedPattern{p.Dir, filepath.ToSlash(rel)})
			}
		}
	}
	for path, root := range modules {
		in.files = append(in.files, filepath.Join(root, "go.mod"))
		// An import may be written before its package is.
		for _, wanted := range missing {
			if rest, ok := strings.CutPrefix(wanted+"/", path+"/"); ok {
				in.dirs = append(in.dirs, filepath.Join(root, filepath.FromSlash(rest)))
			}
		}
	}
}

// Files returns the paths as they are now, without running the go command. Some may not exist, or come twice.
func (in *Inputs) Files() []string {
	files, dirs := slices.Clone(in.files), in.dirs
	dir, pattern := in.place()
	if pattern != "." {
		files = append(files, in.target)
	} else if !slices.Contains(dirs, dir) {
		dirs = append(slices.Clip(dirs), dir)
	}
	for below := ""; dir != below; below, dir = dir, filepath.Dir(dir) {
		for _, name := range []string{"go.mod", "go.sum", "go.work", "vendor/modules.txt"} {
			files = append(files, filepath.Join(dir, name))
		}
	}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // one that cannot be read has no files
		for _, e := range entries {
			if name := e.Name(); strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && !isHidden(name) {
				files = append(files, filepath.Join(dir, name))
			}
		}
	}
	for _, e := range in.embeds {
		files = append(files, e.files()...)
	}
	return files
}

func (e embedPattern) files() (files []string) {
	pattern, all := strings.CutPrefix(e.pattern, "all:")
	root := os.DirFS(e.dir)
	matches, _ := fs.Glob(root, pattern) // the build reports a bad pattern
	for _, match := range matches {
		_ = fs.WalkDir(root, match, func(path string, d fs.DirEntry, err error) error {
			if err == nil && (all || path == match || !isHidden(d.Name())) {
				files = append(files, filepath.Join(e.dir, path))
			} else if d != nil && d.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
	}
	return files
}

// isHidden reports whether the go command passes over a file of that name.
func isHidden(name string) bool { return name[0] == '.' || name[0] == '_' }
