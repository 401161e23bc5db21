package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/hook"
)

func (a *app) runCommand() *cobra.Command {
	var (
		flags    policyFlags
		standard standardFlags
		profile  profiler
		stats    bool
	)
	cmd := &cobra.Command{
		Use:   "run [flags] TARGET [EXPORT [JSON-ARG...]]",
		Short: "Run a plugin in the sandbox",
		Long: `Run calls main, or one export with an argument in JSON for each parameter, and
prints its result as JSON. Several results make an array. Only console.write is
granted unless a flag or the policy file grants more.`,
		Example: `  cordon run hello.go
  cordon run --fuel 100000 --stats score.cordon Score '"Vienna"' 24`,
		Args: operands(1, math.MaxInt),
	}
	flags.register(cmd)
	standard.register(cmd)
	profile.register(cmd)
	cmd.Flags().BoolVar(&stats, "stats", false, "end standard error with what the run used")
	readRules := rulesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		policy, err := flags.policy(cmd)
		if err != nil {
			return err
		}
		if policy, err = standard.open(cmd, policy, a.stderr); err != nil {
			return err
		}
		defer standard.close()
		call, err := parseCall(args[1:])
		if err != nil {
			return err
		}
		access, err := readRules()
		if err != nil {
			return err
		}
		var hooks hook.Set
		if hooks.Options, err = profile.start(cmd, args[0], flags.file, cmd.Flag("rules").Value.String()); err != nil {
			return err
		}
		data, err := a.obtain(cmd.Context(), args[0], access.text)
		if err != nil {
			return err
		}
		var init, used cordon.Usage
		if stats {
			defer func() {
				a.last = fmt.Sprintf("fuel=%d memory=%d hostcalls=%d",
					init.Fuel+used.Fuel, max(init.Memory, used.Memory), init.HostCalls+used.HostCalls)
			}()
		}
		options := []cordon.HostOption{cordon.WithRules(access.text), cordon.WithConsole(a.stdout, a.stderr), cordon.WithBindings(standard.bindings...)}
		results, err := a.run(hook.With(cmd.Context(), hooks), data, options, policy, call, &init, &used)
		switch {
		case len(results) == 1:
			err = a.printJSON(results[0], "")
		case len(results) > 1:
			err = a.printJSON(results, "")
		}
		return profile.finish(err)
	}
	return cmd
}

// A call is an export's name and its arguments.
type call struct {
	export string
	args   []json.RawMessage
}

func parseCall(words []string) (call, error) {
	if len(words) == 0 {
		return call{export: "main"}, nil
	}
	c := call{export: words[0]}
	for i, word := range words[1:] {
		var raw json.RawMessage
		if err := json.Unmarshal([]byte(word), &raw); err != nil {
			return c, diag.Errorf(diag.CallArgument, "argument %d is not JSON: %v", i+1, err).
				Fix(`a string needs double quotes that the shell leaves alone, as in '"text"'`)
		}
		c.args = append(c.args, raw)
	}
	return c, nil
}

// run makes one call on a new instance, and notes what initialization and the call used.
func (a *app) run(ctx context.Context, data []byte, options []cordon.HostOption, policy cordon.Policy, c call, init, used *cordon.Usage) ([]json.RawMessage, error) {
	host, err := cordon.NewHost(options...)
	if err != nil {
		return nil, err
	}
	defer host.Close()
	plugin, err := host.Load(ctx, data, policy)
	if err != nil {
		return nil, forCommandLine(err)
	}
	instance, err := plugin.NewInstance(ctx, cordon.WithInitUsage(init))
	if err != nil {
		return nil, forCommandLine(err)
	}
	results, err := instance.CallJSON(ctx, c.export, c.args, cordon.WithUsage(used))
	return results, forCommandLine(err)
}
