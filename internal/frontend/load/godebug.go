package load

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/constant"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/cordon/cordon/internal/diag"
)

// A debugLine sets one GODEBUG setting, in go.mod, go.work or a //go:debug directive.
type debugLine struct{ key, value, place string }

// findGodebug sets p.Godebug as go build would for a command in dir: from the Go
// version of its workspace or module, their godebug lines, and its own directives.
func (p *Program) findGodebug(dir string) error {
	t := p.library.toolchain
	release, lines, err := readModuleDebug(t, dir)
	if err != nil {
		return err
	}
	lines = append(lines, p.debugDirectives()...)
	if len(lines) == 0 && version.Compare(version.Lang(release), t.language()) >= 0 {
		return nil
	}
	table := p.library.get("internal/godebugs")
	if err := table.wait(); err != nil {
		return err
	}
	history := table.debugHistory()
	settings := map[string]string{}
	for _, line := range lines {
		switch _, known := history[line.key]; {
		case line.key == "default" && version.IsValid(line.value):
			release = line.value
		case !known:
			return diag.Errorf(diag.BuildLoad, "%s has no GODEBUG setting %s=%s", t.language(), line.key, line.value).
				At(line.place).Fix("correct or remove the line")
		case line.key == "fips140" && line.value != "off":
			return diag.Errorf(diag.BuildUnsupported, "a kernel cannot be in FIPS 140 mode").At(line.place).Fix(keepFIPSInHost)
		default:
			settings[line.key] = line.value
		}
	}
	// No release before the first that had the scheme is imitated.
	const oldest = "go1.20"
	if version.Compare(release, oldest) < 0 {
		release = oldest
	}
	for key, change := range history {
		if _, set := settings[key]; !set && version.Compare(version.Lang(release), change.release) < 0 {
			settings[key] = change.old
		}
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		p.Godebug = append(p.Godebug, key+"="+settings[key])
	}
	return nil
}

// readModuleDebug reads the go.work, or else the go.mod, that governs dir.
func readModuleDebug(t toolchain, dir string) (release string, lines []debugLine, err error) {
	name := os.Getenv("GOWORK")
	if name == "" || name == "auto" {
		name = findAbove(dir, "go.work")
	}
	if name == "" || name == "off" {
		name = findAbove(dir, "go.mod")
		if name == "" {
			return t.language(), nil, nil
		}
		name = cmp.Or(t.modfile, name)
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return "", nil, unreadable(name, err)
	}
	// The two have one syntax, and a lax reading leaves the lines that matter here as words.
	file, err := modfile.ParseLax(filepath.Base(name), text, nil)
	if err != nil {
		return "", nil, diag.Errorf(diag.BuildLoad, "%s", oneLine(err.Error())).Fix("correct %s", name)
	}
	add := func(line *modfile.Line, words []string) {
		if len(words) == 2 && words[0] == "godebug" {
			key, value, _ := strings.Cut(words[1], "=")
			lines = append(lines, debugLine{key, value, fmt.Sprint(filepath.Base(name), ":", line.Start.Line)})
		}
	}
	for _, stmt := range file.Syntax.Stmt {
		switch stmt := stmt.(type) {
		case *modfile.Line:
			add(stmt, stmt.Token)
		case *modfile.LineBlock:
			for _, line := range stmt.Line {
				add(line, slices.Concat(stmt.Token, line.Token))
			}
		}
	}
	if file.Go == nil {
		return "go1.16", lines, nil
	}
	return "go" + file.Go.Version, lines, nil
}

// findAbove returns the nearest file of a name in dir or above it, or "".
func findAbove(dir, name string) string {
	for {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// debugDirectives returns the //go:debug lines of the plugin's package and its tests.
func (p *Program) debugDirectives() (lines []debugLine) {
	files := p.Main.Files
	if p.External != nil {
		files = slices.Concat(files, p.External.Files)
	}
	for _, f := range files {
		for _, group := range f.Comments {
			for _, c := range group.List {
				if d, ok := ast.ParseDirective(c.Slash, c.Text); ok && c.Pos() < f.Package && d.Tool == "go" && d.Name == "debug" {
					key, value, _ := strings.Cut(d.Args, "=")
					lines = append(lines, debugLine{key, value, p.Position(c.Pos()).String()})
				}
			}
		}
	}
	return lines
}

// A debugChange says that a setting had another default before some release. That is go1.0 if it never had.
type debugChange struct{ release, old string }

// debugHistory reads the table of settings in u, which is package internal/godebugs.
func (u *unit) debugHistory() map[string]debugChange {
	history := map[string]debugChange{}
	for _, in := range u.initializers {
		table, ok := in.Expr.(*ast.CompositeLit)
		if !ok || in.Vars[0].Name() != "All" {
			continue
		}
		for _, row := range table.Elts {
			fields := map[string]constant.Value{"Changed": constant.MakeInt64(0), "Old": constant.MakeString("")}
			for _, field := range row.(*ast.CompositeLit).Elts {
				pair := field.(*ast.KeyValueExpr)
				fields[pair.Key.(*ast.Ident).Name] = u.info.Types[pair.Value].Value
			}
			history[constant.StringVal(fields["Name"])] = debugChange{"go1." + fields["Changed"].String(), constant.StringVal(fields["Old"])}
		}
	}
	return history
}
