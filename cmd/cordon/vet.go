package main

import (
	"cmp"
	"errors"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/vet"
)

// calledByVet reports whether a command line is one of the three that go vet gives its tool.
// None is one of ours, which all begin with a command's name or ask for help or the version.
func calledByVet(args []string) bool {
	if len(args) == 1 && (args[0] == "-V=full" || args[0] == "-flags") {
		return true
	}
	return len(args) > 0 && strings.HasSuffix(args[len(args)-1], ".cfg") && (len(args) == 1 || strings.HasPrefix(args[0], "-"))
}

// serveVet answers go vet, and ends the process.
func serveVet() {
	collectLate()
	unitchecker.Main(vet.New())
}

func (a *app) vetCommand() *cobra.Command {
	var fix bool
	cmd := &cobra.Command{
		Use:   "vet [--fix] [--rules RULES] [PACKAGE...]",
		Short: "Report mistyped directives and blocked symbols",
		Long: `Vet runs go vet with this program as its -vettool. It checks the //cordon:
directives of every package, and reports all that would stop a plugin's build.

A package is a plugin if it has an extension, a handler, a hook or settings. So is
one that nothing in its module imports and that is no host, if it imports the SDK
or the module has no host. Tests and files constrained to !cordon are left alone.`,
		Example: `  cordon vet ./...
  cordon vet --fix --rules host.rules ./plugin
  go vet -vettool="$(which cordon)" ./...`,
		Args: operands(0, math.MaxInt),
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "first correct the directives whose right spelling is obvious")
	readRules := a.rulesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		access, err := readRules()
		if err != nil {
			return err
		}
		self, err := os.Executable()
		if err != nil {
			return fileError("find", "this program", err)
		}
		flags := []string{"vet", "-vettool=" + self}
		if cmd.Flags().Changed("rules") {
			flags = append(flags, "-cordon.rules="+strconv.Quote(access.text))
		}
		if a.allErrors {
			flags = append(flags, "-cordon.all-errors")
		}
		if a.tags.given {
			flags = append(flags, "-tags="+a.tags.list)
		}
		if fix {
			if err := a.goVet(exec.CommandContext(cmd.Context(), "go", slices.Concat(flags, []string{"-fix"}, args)...)); err != nil {
				return err
			}
		}
		return a.goVet(exec.CommandContext(cmd.Context(), "go", slices.Concat(flags, args)...))
	}
	return cmd
}

var findingCode = regexp.MustCompile(`: ((?:build|verify)\.[a-z]+): `)

// goVet passes on what go vet prints. Its failure has the code of the first finding.
func (a *app) goVet(cmd *exec.Cmd) error {
	out, err := cmd.CombinedOutput()
	var code diag.Code
	for line := range strings.Lines(string(out)) {
		a.stderr.line(diag.Escape(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
		if m := findingCode.FindStringSubmatch(line); m != nil && code == "" {
			code = diag.Code(m[1])
		}
	}
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		return diag.Errorf(cmp.Or(code, diag.BuildLoad), "go vet failed, for the reasons above")
	} else if err != nil {
		return noGo(err)
	}
	return nil
}
