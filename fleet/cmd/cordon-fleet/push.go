package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet"
)

func (a *app) pushCommand() *cobra.Command {
	var trial fleet.Trial
	var settings, terms string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "push [flags] NAME [PACKAGE]",
		Short: "Try a version on some hosts, and then give it to all or roll it back",
		Long: `Push gives a plugin a new package, settings or terms. What is not given stays.

Some hosts, the canaries, run it first. It goes to the rest once they have run it
for --observe, have had --min-calls, and fail no more often than the old version
and --tolerance. It is rolled back if a canary refuses it, quarantines it or goes
silent, if it fails more, or at --timeout. A first version needs no calls.`,
		Example: `  cordon-fleet push prices prices.cordon
  cordon-fleet push --settings prices.json prices
  cordon-fleet push --host web-1 --observe 10m prices prices.cordon`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			change, err := readChange(args[1:], settings, terms)
			if err != nil {
				return err
			}
			// To the library zero means the default, and here it means none.
			if trial.Observe == 0 {
				trial.Observe = time.Nanosecond
			}
			if trial.Tolerance == 0 {
				trial.Tolerance = math.SmallestNonzeroFloat64
			}
			trial.AllowIdle, trial.Progress = trial.AllowIdle || trial.MinCalls == 0, a.say
			return a.withFleet(cmd.Context(), func(ctx context.Context, f *fleet.Fleet) error {
				v, err := f.Push(ctx, args[0], change, trial)
				return a.printOutcome(asJSON, args[0], v, err)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&settings, "settings", "", "a JSON `FILE` of the plugin's settings")
	flags.StringVar(&terms, "terms", "", "a JSON `FILE` of its terms: policy, scopes and rank")
	flags.IntVar(&trial.Canaries, "canaries", 0, "try it on `N` hosts (default a tenth, rounded up)")
	flags.StringArrayVar(&trial.Hosts, "host", nil, "try it on the host of this `NAME`; may be repeated")
	flags.DurationVar(&trial.Observe, "observe", 30*time.Second, "how long each canary must run it")
	flags.Int64Var(&trial.MinCalls, "min-calls", 100, "the canaries must have `N` calls between them")
	flags.BoolVar(&trial.AllowIdle, "allow-idle", false, "let it pass on fewer calls, or none")
	flags.Float64Var(&trial.Tolerance, "tolerance", 0.01, "the `FRACTION` of calls by which its failures may exceed the old version's")
	flags.DurationVar(&trial.Timeout, "timeout", 0, "roll it back if it has not passed by then (default 5m more than --observe)")
	flags.BoolVar(&trial.Skip, "skip-trial", false, "give it to every host at once")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func readChange(pkg []string, settings, terms string) (c fleet.Change, err error) {
	if len(pkg) > 0 {
		if c.Package, err = readFile(pkg[0]); err != nil {
			return c, fmt.Errorf("%w; name a file that cordon build wrote", err)
		}
	}
	if settings != "" {
		if c.Settings, err = readFile(settings); err != nil {
			return c, err
		}
	}
	if terms != "" {
		t, err := parseFile(terms, cordon.ParseTerms)
		if err != nil {
			return c, err
		}
		c.Terms = &t
	}
	return c, nil
}

// readFile reads no more than is enough to have any input refused as too large.
func readFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, 64<<20))
}

func parseFile[T any](name string, parse func([]byte) (T, error)) (value T, err error) {
	data, err := readFile(name)
	if err != nil {
		return value, err
	}
	if value, err = parse(data); err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return value, err
}

func (a *app) rollbackCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "rollback NAME",
		Short: "End a plugin's trial, or go back to its version before",
		Long:  "Rollback ends a plugin's trial, if it has one. Otherwise every host goes back at\nonce to the version before, with its settings and terms. The last three are kept.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withFleet(cmd.Context(), func(ctx context.Context, f *fleet.Fleet) error {
				v, err := f.Rollback(ctx, args[0])
				return a.printOutcome(asJSON, args[0], v, err)
			})
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (a *app) removeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Uninstall a plugin from every host",
		Long:  "Remove uninstalls a plugin from every host, and deletes its versions for good.\nWhat it keeps in a store stays.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withFleet(cmd.Context(), func(ctx context.Context, f *fleet.Fleet) error { return f.Remove(ctx, args[0]) })
		},
	}
}

// An outcome is what --json prints of a push or a rollback.
type outcome struct {
	Plugin  string        `json:"plugin"`
	Version fleet.Version `json:"version,omitzero"`
	// Result is "stable", "incomplete", "rolled-back" or "failed".
	Result string `json:"result"`
	Error  string `json:"error,omitempty"`
}

// printOutcome returns err, or else its own error.
func (a *app) printOutcome(asJSON bool, plugin string, v fleet.Version, err error) error {
	o := outcome{Plugin: plugin, Version: v, Result: "stable"}
	if err != nil {
		o.Result, o.Error = "failed", err.Error()
	}
	if errors.Is(err, fleet.ErrIncomplete) {
		o.Result = "incomplete"
	} else if errors.Is(err, fleet.ErrRolledBack) {
		o.Result = "rolled-back"
	}
	switch {
	case asJSON:
		return errors.Join(err, a.printJSON(o))
	case err != nil:
	case v.ID == "":
		_, err = fmt.Fprintf(a.stdout, "%s has no version\n", plugin)
	default:
		_, err = fmt.Fprintf(a.stdout, "%s is at %s\n", plugin, v.ID)
	}
	return err
}
