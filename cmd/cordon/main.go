// Cordon builds, checks and runs sandboxed Go plugins.
//
// Usage:
//
//	cordon build [-o FILE] [--rules FILE] TARGET
//	cordon verify [--json] [--rules FILE] TARGET
//	cordon inspect [--json] [--ir] TARGET
//	cordon run [flags] TARGET [EXPORT [JSON-ARG...]]
//	cordon gen [PACKAGE]
//	cordon rules
//
// TARGET is a .cordon file, a package directory or one .go file. docs/cli.md is the manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/diag"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	// A second interrupt ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// An app is one run of the command.
type app struct {
	stdout io.Writer
	stderr *lineWriter
	// last is a line to end standard error with, after any error.
	last string
}

// commands holds the commands that their own files add.
var commands []func(*app) *cobra.Command

// execute runs a command line and returns its exit status.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: stdout, stderr: &lineWriter{w: stderr}}
	err := a.dispatch(ctx, args)
	if err != nil && ctx.Err() != nil && !errors.Is(err, diag.CallCanceled) {
		err = diag.Errorf(diag.CallCanceled, "interrupted")
	}
	a.report(err)
	if a.last != "" {
		a.stderr.line(a.last)
	}
	return status(err)
}

func (a *app) dispatch(ctx context.Context, args []string) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = diag.Errorf(diag.Internal, "%v", v).Fix("this is a fault in Cordon: please report it with the input")
		}
	}()
	root := &cobra.Command{
		Use:   "cordon",
		Short: "Build, check and run sandboxed Go plugins",
		Long: `Cordon builds Go plugins into verified packages, and runs them under a policy.

TARGET is a .cordon file, a package directory, or one .go file, which needs no
module. Flags come before it.

Exit status: 0 success, 1 the kernel failed, 2 wrong usage or an unreadable file,
3 refused, 4 stopped by a limit.`,
		Args:                       cobra.ArbitraryArgs,
		RunE:                       unknownCommand,
		SuggestionsMinimumDistance: 2,
		SilenceErrors:              true,
		SilenceUsage:               true,
	}
	root.AddCommand(a.buildCommand(), a.verifyCommand(), a.inspectCommand(), a.runCommand(), a.genCommand(), a.rulesCommand())
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	for _, cmd := range append(root.Commands(), root) {
		cmd.Flags().SetInterspersed(false)
		cmd.DisableFlagsInUseLine = true
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usage(cmd, "%v", err) })
	root.SetArgs(append([]string{}, args...))
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && len(details(err)) == 0 {
		return usage(cmd, "%v", err) // cobra's own
	}
	return err
}

func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		fmt.Fprintln(root.ErrOrStderr(), root.UsageString())
		return usage(root, "no command was given")
	}
	err := usage(root, "unknown command %q", args[0])
	if similar := root.SuggestionsFor(args[0]); len(similar) > 0 {
		return err.Fix("did you mean %s?", strings.Join(similar, " or "))
	}
	return err
}

func usage(cmd *cobra.Command, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.CommandUsage, format, args...).Fix("see '%s --help'", cmd.CommandPath())
}

// operands accepts from least to most arguments after the flags. Any number of
// them may be negative numbers, which are JSON and no flags.
func operands(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if cmd.ArgsLenAtDash() >= 0 || slices.Contains(args, "--") {
			return usage(cmd, "-- is reserved")
		}
		for _, arg := range args {
			if len(arg) > 1 && arg[0] == '-' && (arg[1] < '0' || arg[1] > '9') {
				return usage(cmd, "the flag %s follows %s", arg, args[0]).Fix("put flags first: cordon %s", cmd.Use)
			}
		}
		switch {
		case len(args) < least:
			return usage(cmd, "%s is missing", operandNames(cmd)[len(args)]).Fix("usage: cordon %s", cmd.Use)
		case len(args) > most:
			return usage(cmd, "unexpected argument %q", args[most]).Fix("usage: cordon %s", cmd.Use)
		}
		return nil
	}
}

// operandNames returns the words of a command's usage line that stand for required arguments.
func operandNames(cmd *cobra.Command) (names []string) {
	depth := 0
	for _, word := range strings.Fields(cmd.Use)[1:] {
		if depth += strings.Count(word, "["); depth == 0 {
			names = append(names, word)
		}
		depth -= strings.Count(word, "]")
	}
	return names
}
