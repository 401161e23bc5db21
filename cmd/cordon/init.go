package main

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/mod/module"

	"github.com/cordon/cordon/internal/diag"
)

func (a *app) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [--http] [--sdk DIR] NAME",
		Short: "Start a module with a plugin and its test",
		Long: `Init makes a module with a plugin, a test and a README. NAME is the module's path,
whose last element names the new directory, or else a directory such as . or
./plugins/hello. The directory must be new or empty.

The module uses the Cordon that this command was built from: a release, or a
checkout. If the command knows neither, as after go build -trimpath, the module
gets a copy of the SDK.

With --http the plugin is HTTP middleware, for serve. That imports nothing of
Cordon's, so the module requires Cordon only if --sdk is given.`,
		Example: `  cordon init hello
  cordon init example.com/plugins/greeter
  cordon init --http gate
  cordon init --sdk ../cordon hello`,
		Args: operands(1, 1),
	}
	checkout := cmd.Flags().String("sdk", "", "use the checkout of Cordon in `DIR` instead, through a replace directive")
	forHTTP := cmd.Flags().Bool("http", false, "start HTTP middleware")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		p, err := newProject(ctx, args[0])
		if err != nil {
			return err
		}
		p.http = *forHTTP
		var files fileSet
		var note string
		switch {
		case cmd.Flags().Changed("sdk"):
			files, err = requireCheckout(p.Module, *checkout)
		case p.http:
			files = fileSet{"go.mod": loneGoMod(p.Module, sdkGoVersion)}
		default:
			files, note, err = ownProvenance().require(ctx, p.Module)
		}
		if err != nil {
			return err
		}
		if err := p.render(files); err != nil {
			return err
		}
		if err := files.create(p.dir); err != nil {
			return err
		}
		if note != "" {
			note = "\n" + note + "\n"
		}
		return a.print(p.nextSteps(ctx) + note)
	}
	return cmd
}

// A project is a module that is yet to be made. The templates read its exported fields.
type project struct {
	Module, Package string
	// Name is that of the directory, and so of the package file.
	Name string
	dir  string
	http bool
}

func newProject(ctx context.Context, name string) (*project, error) {
	p := &project{Module: strings.TrimSuffix(filepath.ToSlash(name), "/")}
	if first, _, _ := strings.Cut(p.Module, "/"); filepath.IsAbs(name) || first == "." || first == ".." {
		abs, err := filepath.Abs(name)
		if err != nil {
			return nil, fileError("read", name, err)
		}
		p.dir, p.Name, p.Module = filepath.Clean(name), filepath.Base(abs), filepath.Base(abs)
	} else {
		unversioned, _, _ := module.SplitPathVersion(p.Module)
		p.Name = path.Base(unversioned)
		p.dir = p.Name
	}
	p.Package = packageIdentifier(p.Name)
	if err := p.checkModule(ctx); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(p.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fileError("use", p.dir, err).Fix("choose another name")
	}
	// A repository that was just made counts as empty.
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != ".git" }) {
		return nil, diag.Errorf(diag.CommandFile, "the directory %s is not empty", p.dir).Fix("choose another name")
	}
	return p, nil
}

// checkModule refuses a path under which the go command could not build and test the module.
func (p *project) checkModule(ctx context.Context) error {
	if invalid, ok := errors.AsType[*module.InvalidPathError](module.CheckImportPath(p.Module)); ok {
		return diag.Errorf(diag.CommandUsage, "%q cannot name a module: %v", p.Module, invalid.Err).
			Fix("use a name such as hello or example.com/hello")
	}
	if _, _, ok := module.SplitPathVersion(p.Module); !ok {
		return diag.Errorf(diag.CommandUsage, "%s ends in a wrong major version", p.Module).Fix("leave it out, or use v2 or later")
	}
	goroot, err := goCommand(ctx, "", "env", "GOROOT")
	if err != nil {
		return err
	}
	_, notStandard := os.Stat(filepath.Join(goroot, "src", p.Module))
	reserved := []string{"C", "all", "go", "go.shape", "main", "std", "tool", "toolchain", "type", "work"}
	if notStandard == nil || slices.Contains(reserved, p.Module) || strings.HasPrefix(p.Module+"/", sdkModule+"/") {
		return diag.Errorf(diag.CommandUsage, "the module path %s is taken by Go or by Cordon", p.Module).
			Fix("use a path of your own, such as example.com/%s", p.Name)
	}
	return nil
}

// packageIdentifier makes the name of an importable package from that of a directory.
func packageIdentifier(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	// The go command ignores the files of a package named documentation.
	if !token.IsIdentifier(name) || slices.Contains([]string{"main", "init", "documentation"}, name) {
		return "plugin" + name
	}
	return name
}

//go:embed template
var templates embed.FS

// render adds the files that the templates make.
func (p *project) render(files fileSet) error {
	pattern := "template/plain/*"
	if p.http {
		pattern = "template/http/*"
	}
	parsed, err := template.ParseFS(templates, pattern)
	if err != nil {
		return diag.Errorf(diag.Internal, "%v", err)
	}
	for _, t := range parsed.Templates() {
		var text bytes.Buffer
		if err := t.Execute(&text, p); err != nil {
			return diag.Errorf(diag.Internal, "%v", err)
		}
		files[strings.TrimSuffix(t.Name(), ".tmpl")] = text.Bytes()
	}
	files[".gitignore"] = []byte("*.cordon\n*.recording\n") // a recording holds a host's data, unredacted
	return nil
}

func (p *project) nextSteps(ctx context.Context) string {
	var steps []string
	if dir := diag.Escape(p.dir); strings.Contains(dir, " ") {
		steps = append(steps, `cd "`+dir+`"`)
	} else if dir != "." {
		steps = append(steps, "cd "+dir)
	}
	// The workspace's file is the user's, and so is the choice to change it.
	if workspace, _ := goCommand(ctx, p.dir, "env", "GOWORK"); cmp.Or(workspace, "off") != "off" {
		steps = append(steps, "go work use .  # since it is in the workspace "+diag.Escape(workspace))
	}
	try := `cordon run . Greet '"Ada"'`
	if p.http {
		try = "cordon serve --watch --settings settings.yaml .  # and open http://" + defaultAddress + "/hello/Ada"
	}
	steps = append(steps, "go test", try)
	return fmt.Sprintf("Made the module %s. Try it:\n\n  %s\n", p.Module, strings.Join(steps, "\n  "))
}

// A fileSet holds the contents of some files, by their paths from one directory.
type fileSet map[string][]byte

// create writes all the files, or leaves nothing behind. It replaces none.
func (files fileSet) create(dir string) (err error) {
	var made []string // in the order in which they can be removed
	defer func() {
		if err != nil {
			for _, name := range made {
				_ = os.Remove(name) // the first error is the one to report
			}
		}
	}()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		made = slices.Concat(missingParents(path), made)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return fileError("make", filepath.Dir(path), err)
		}
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return fileError("write", path, err)
		}
		made = slices.Insert(made, 0, path)
		_, err = f.Write(files[name])
		if err := cmp.Or(err, f.Close()); err != nil {
			return fileError("write", path, err)
		}
	}
	return nil
}

// missingParents returns the directories above a file that do not exist, innermost first.
func missingParents(file string) (missing []string) {
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, dir)
		}
	}
	return missing
}
