// Package vet is the analyzer that go vet runs: it reports mistyped directives,
// and the symbols that access rules block.
//
// It has no checks of its own. Directives are read by package contract, and a
// package that is a plugin is compiled, so that only reachable code counts and
// the analyzer says what a build would say. Start with [New].
package vet

import (
	"context"
	"errors"
	"flag"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend"
	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/rules"
)

// New returns the analyzer.
func New() *analysis.Analyzer {
	set, all := rules.Default(), false
	a := &analysis.Analyzer{
		Name: "cordon",
		Doc:  "report mistyped //cordon: directives, and symbols that a plugin may not use",
		Run:  func(pass *analysis.Pass) (any, error) { return nil, run(pass, set, all) },
	}
	a.Flags.BoolVar(&all, "all-errors", false, "list each place in a dependency that breaks the access rules")
	// The go command runs a tool in each package's directory and caches its results by its
	// flags, so a file's name would be neither found nor read again after a change.
	a.Flags.Func("rules", "the `text` of the access rules, to use instead of the default ones", func(text string) (err error) {
		if unquoted, err := strconv.Unquote(text); err == nil {
			text = unquoted
		} else if !strings.ContainsAny(text, "\n@*") {
			return errors.New(`it takes rules, not a file's name: write -cordon.rules="$(cat FILE)", or run cordon vet --rules FILE`)
		}
		set, err = rules.Parse("rules", text)
		return err
	})
	return a
}

// givenTags returns the value of go vet's -tags, which it passes on to its tool.
func givenTags() (list string, given bool) {
	flag.Visit(func(f *flag.Flag) {
		// For tags that come from GOFLAGS it passes a placeholder, and the loader reads them there.
		if f.Name == "tags" && !strings.HasPrefix(f.Value.String(), "<") {
			list, given = f.Value.String(), true
		}
	})
	return list, given
}

func loadOptions() []load.Option {
	if list, given := givenTags(); given {
		return []load.Option{load.WithTags(load.SplitTags(list))}
	}
	return nil
}

func run(pass *analysis.Pass, set *rules.Set, all bool) error {
	p := subjectOf(pass)
	if p == nil {
		return nil
	}
	outline := contract.Scan(contract.Package{Files: p.files, Types: pass.Pkg, Info: pass.TypesInfo}, func(token.Pos) string { return "" })
	for _, typo := range outline.Typos {
		p.reportTypo(typo)
	}
	role, err := p.role(outline)
	if err != nil || role == hostSide || role == library && !outline.Marked {
		return err
	}
	ctx := context.Background()
	prog, err := load.Load(ctx, p.dir, loadOptions()...)
	if errors.Is(err, diag.BuildToolchain) {
		return err
	} else if err != nil {
		if role == plugin {
			p.reportAll(diag.ListOf(err), nil)
		}
		return nil
	}
	repaired := repair(prog)
	if role == plugin {
		_, _, err = frontend.CompileProgram(ctx, prog, set)
	} else {
		_, err = contract.Read(sources(prog), position(prog))
	}
	// A package that exports nothing is no plugin, whatever it looked like.
	exportsNothing := position(prog)(prog.Main.Files[0].Name.Pos())
	errs := diag.ListOf(err)
	if !all {
		errs = diag.Abridge(errs)
	}
	p.reportAll(slices.DeleteFunc(errs, func(e *diag.Error) bool {
		return e.Code == diag.BuildDirective && (!repaired || e.Pos == exportsNothing)
	}), prog)
	return nil
}

// repair takes the typos out of the program's main package, so that a build finds what
// lies behind them. If it has to drop one, more errors in directives may be mere echoes.
func repair(prog *load.Program) (whole bool) {
	for whole = true; ; {
		// A directive that is spelled right at last may turn out to be misplaced.
		typos := contract.Scan(source(prog.Main), position(prog)).Typos
		if len(typos) == 0 {
			return whole
		}
		for _, typo := range typos {
			typo.Comment.Text = typo.Meant
			if typo.Meant == "" {
				typo.Comment.Text, whole = "//", false
			}
		}
	}
}

func source(pkg *load.Package) contract.Package {
	return contract.Package{Files: pkg.Files, Types: pkg.Types, Info: pkg.Info}
}

func sources(prog *load.Program) (all []contract.Package) {
	for _, pkg := range prog.Packages {
		if !pkg.Library {
			all = append(all, source(pkg))
		}
	}
	return all
}

func position(prog *load.Program) func(token.Pos) string {
	return func(pos token.Pos) string { return prog.Position(pos).String() }
}
