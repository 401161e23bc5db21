// Cordon builds, checks and runs sandboxed Go plugins.
//
// Usage:
//
//	cordon init [--http] [--sdk DIR] NAME
//	cordon build [-o FILE] [--rules FILE] TARGET
//	cordon run [flags] TARGET [EXPORT [JSON-ARG...]]
//	cordon serve [flags] TARGET...
//	cordon help [COMMAND]
//
// TARGET is a .cordon file, a package directory or one .go file. "cordon help" lists
// the other commands, and docs/tools.md is the manual. The program is also a tool for go vet -vettool.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/apierr"
	"github.com/cordon/cordon/internal/diag"
)

// reportGrace is how long the command has to say why it was stopped.
const reportGrace = time.Second

func main() {
	if calledByVet(os.Args[1:]) {
		serveVet()
	}
	ctx, interrupter := catchInterrupt()
	a := newApp(os.Stdout, os.Stderr)
	a.interrupter = interrupter
	os.Exit(a.execute(ctx, os.Args[1:]))
}

// An app is one run of the command.
type app struct {
	stdout io.Writer
	stderr *lineWriter
	// colors is for standard error. Standard output holds results, and is never coloured.
	colors palette
	// last is a line to end standard error with, after any error.
	last string
	// status is the least exit status, for a command that has reported its own failures.
	status int
	tags   tagsFlag
	// rules and allErrors are the values of the flags of those names.
	rules     rulesChoice
	allErrors bool
	// interrupter is nil if the command is not the whole process.
	interrupter *interrupter
}

func newApp(stdout, stderr io.Writer) *app {
	return &app{stdout: stdout, stderr: &lineWriter{w: stderr}, colors: paletteFor(stderr)}
}

// execute runs a command line and returns its exit status.
func (a *app) execute(ctx context.Context, args []string) int {
	err := a.dispatch(ctx, args)
	if err != nil && ctx.Err() != nil && !errors.Is(err, diag.CallCanceled) {
		err = diag.Errorf(diag.CallCanceled, "interrupted")
	}
	reported := make(chan struct{})
	go func() {
		defer close(reported)
		a.report(err)
		if a.last != "" {
			a.stderr.line(a.last)
		}
	}()
	// The time may have run out because standard error is not being read.
	var patience <-chan time.Time
	if errors.Is(err, diag.LimitTime) || errors.Is(err, diag.CallCanceled) {
		patience = time.After(reportGrace)
	}
	select {
	case <-reported:
	case <-patience:
	}
	return max(status(err), a.status)
}

func (a *app) dispatch(ctx context.Context, args []string) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = diag.Errorf(diag.Internal, "%v", v).Fix("this is a fault in Cordon: please report it with the input")
		}
	}()
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...))
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	cmd, err := root.ExecuteContextC(ctx)
	err = apierr.Inward(err)
	if err != nil && len(details(err)) == 0 {
		return usage(cmd, "%v", err) // cobra's own
	}
	return err
}

func (a *app) rootCommand() *cobra.Command {
	var version bool
	root := &cobra.Command{
		Use:   "cordon",
		Short: "Build, check and run sandboxed Go plugins",
		Long: `Cordon builds Go plugins into verified packages, and runs them under a policy.

TARGET is a .cordon file, a package directory, or one .go file, which needs no
module. Flags come before it.

Exit status: 0 success, 1 the kernel failed, 2 wrong usage or an unreadable file,
3 refused, 4 stopped by a limit.`,
		Example: `  cordon init hello && cd hello  # start a plugin
  cordon test                    # run its tests in the sandbox
  cordon run . Greet '"Ada"'     # call an export
  cordon build .                 # write hello.cordon, for a host to load`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if version && len(args) == 0 {
				return a.printVersion()
			}
			return unknownCommand(cmd, args)
		},
		SuggestionsMinimumDistance: 2,
		SilenceErrors:              true,
		SilenceUsage:               true,
	}
	root.Flags().BoolVar(&version, "version", false, "print the versions of Cordon and its formats")
	root.SetHelpCommand(helpCommand())
	root.AddCommand(
		a.initCommand(), a.buildCommand(), a.verifyCommand(), a.inspectCommand(), a.runCommand(), a.serveCommand(), a.testCommand(),
		a.replayCommand(), a.storeCommand(), a.vetCommand(), a.genCommand(), a.rulesCommand(), a.versionCommand(), a.completionCommand(),
		a.keygenCommand(), a.signCommand(),
	)
	root.InitDefaultHelpCmd()
	for _, cmd := range append(root.Commands(), root) {
		cmd.Flags().SetInterspersed(false)
		cmd.DisableFlagsInUseLine = true
		a.tags.register(cmd)
		addCompletions(cmd)
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usage(cmd, "%v", err) })
	return root
}
