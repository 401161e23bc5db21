// Cordon-fleet rolls plugins out to a fleet of hosts, through NATS JetStream.
//
// Usage:
//
//	cordon-fleet dev
//	cordon-fleet init
//	cordon-fleet push [flags] NAME [PACKAGE]
//	cordon-fleet status [NAME]
//	cordon-fleet rollback NAME
//	cordon-fleet help [COMMAND]
//
// "cordon-fleet help" lists the other commands, and docs/fleet.md is the manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/internal/plain"
)

// The exit statuses are those of cordon.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitRefused     = 3
	exitInterrupted = 130
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	a := &app{stdout: os.Stdout, stderr: os.Stderr, getenv: os.Getenv}
	os.Exit(a.execute(ctx, os.Args[1:]))
}

// An app is one run of the command.
type app struct {
	stdout, stderr io.Writer
	getenv         func(string) string
	connection     connection
	// began says that the command line was accepted.
	began bool

	mu sync.Mutex // of stderr
}

// execute runs a command line and returns its exit status.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...))
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	for line := range strings.Lines(err.Error()) {
		a.say(strings.TrimSuffix(line, "\n"))
	}
	switch {
	case !a.began:
		a.say(fmt.Sprintf("see %s --help", cmd.CommandPath()))
		return exitUsage
	case ctx.Err() != nil:
		return exitInterrupted
	}
	return exitStatus(err)
}

// errUsage marks a wrong argument.
var errUsage = errors.New("wrong usage")

func exitStatus(err error) int {
	_, unreadable := errors.AsType[*fs.PathError](err)
	family, _, _ := strings.Cut(string(cordon.CodeOf(err)), ".")
	switch {
	case errors.Is(err, fleet.ErrRefused), errors.Is(err, fleet.ErrBusy), family == "package":
		return exitRefused
	case errors.Is(err, fleet.ErrRolledBack), errors.Is(err, fleet.ErrIncomplete):
		return exitFailed
	case errors.Is(err, errUsage), errors.Is(err, fleet.ErrInvalid), errors.Is(err, fleet.ErrNotFound), unreadable, family != "":
		return exitUsage
	}
	return exitFailed
}

// say writes a line to standard error.
func (a *app) say(line string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	fmt.Fprintln(a.stderr, plain.Text(strings.ReplaceAll(line, "\t", "  ")))
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "cordon-fleet",
		Short: "Roll Cordon plugins out to a fleet of hosts",
		Long: `Cordon-fleet rolls plugins out to the hosts of a fleet, through NATS JetStream.

Exit status: 0 success, 1 rolled back, or NATS or some hosts failed, 2 wrong usage,
an unknown name or an unreadable file, 3 refused, 130 interrupted.`,
		Example: `  cordon-fleet dev                      # NATS and three hosts, to try it out
  cordon-fleet push hello hello.cordon  # to some hosts first, and then to all
  cordon-fleet status
  cordon-fleet rollback hello`,
		PersistentPreRun: func(*cobra.Command, []string) { a.began = true },
		SilenceErrors:    true,
		SilenceUsage:     true,
	}
	root.AddCommand(a.devCommand())
	for _, cmd := range []*cobra.Command{
		a.initCommand(), a.pushCommand(), a.statusCommand(), a.rollbackCommand(), a.removeCommand(), a.usageCommand(), a.eventsCommand(),
	} {
		a.connection.register(cmd)
		root.AddCommand(cmd)
	}
	return root
}
