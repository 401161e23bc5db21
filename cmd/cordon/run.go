package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/internal/stub"
)

// runFlags are all the flags of run.
type runFlags struct {
	limits       policyFlags
	standard     standardFlags
	profile      profiler
	readRules    func() (accessRules, error)
	stub, record string
	stats        bool
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [flags] TARGET [EXPORT [JSON-ARG...]]",
		Short: "Run a plugin in the sandbox",
		Long: `Run calls main, or one export with an argument in JSON for each parameter, and
prints its result as JSON. Several results make an array. Only console.write is
granted unless a flag or the policy file grants more.

A plugin that calls a host's services needs --stub, with a file of answers such as
{"CurrentCelsius": [{"args": ["Vienna"], "result": 21}, {"result": 0}]}.`,
		Example: `  cordon run hello.go
  cordon run --fuel 100000 --stats score.cordon Score '"Vienna"' 24
  cordon run --stub weather.json ./plugin Score '"Vienna"'
  cordon run --profile fuel.pprof hello.go && go tool pprof -top fuel.pprof`,
		Args: operands(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error { return a.run(cmd, &f, args) },
	}
	f.limits.register(cmd)
	f.standard.register(cmd)
	f.profile.register(cmd)
	f.readRules = a.rulesFlag(cmd)
	cmd.Flags().StringVar(&f.stub, "stub", "", "answer bindings from the JSON `FILE`")
	cmd.Flags().StringVar(&f.record, "record", "", "write a recording for replay to `FILE`")
	cmd.Flags().BoolVar(&f.stats, "stats", false, "end standard error with what the run used")
	return cmd
}

func (a *app) run(cmd *cobra.Command, f *runFlags, args []string) error {
	if given := cmd.Flags().Changed; given("profile") && !given("timeout") {
		f.limits.timeout = profileTimeout
	}
	policy, err := f.limits.policy(cmd)
	if err != nil {
		return err
	}
	if policy, err = f.standard.open(cmd, policy, a.stderr); err != nil {
		return err
	}
	defer f.standard.close()
	call, err := parseCall(args[1:])
	if err != nil {
		return err
	}
	access, err := f.readRules()
	if err != nil {
		return err
	}
	prepared, err := a.prepare(cmd, f, args[0], access)
	if err != nil {
		return err
	}
	if f.stats {
		defer func() {
			a.last = fmt.Sprintf("fuel=%d memory=%d hostcalls=%d",
				call.init.Fuel+call.used.Fuel, max(call.init.Memory, call.used.Memory), call.init.HostCalls+call.used.HostCalls)
		}()
	}
	bindings, policy := offerStubs(prepared.stubs, f.standard.bindings, policy)
	host, err := cordon.NewHost(cordon.WithRules(access.set.ForAnyHost()), cordon.WithConsole(a.console()), cordon.WithBindings(bindings...))
	if err != nil {
		return err
	}
	defer host.Close()
	plugin, err := host.Load(cmd.Context(), prepared.pkg, policy, cordon.LoadOption(sandbox.WithEngineOptions(prepared.options)))
	if err != nil {
		return remedyForStubs(forCommandLine(err), f.stub)
	}
	if f.record == "" {
		return f.profile.finish(a.perform(cmd.Context(), plugin, &call, nil))
	}
	recording := cordon.NewRecording(recordingLimit)
	err = a.perform(cmd.Context(), plugin, &call, recording)
	return f.profile.finish(thenFailed(err, a.saveRecording(recording, f.record)))
}

// A preparation is TARGET's package, and what the flags ask of it.
type preparation struct {
	pkg     []byte
	stubs   []cordon.Binding
	options engine.Options
}

// prepare finds what mistakes it can before the build.
func (a *app) prepare(cmd *cobra.Command, f *runFlags, target string, access accessRules) (p preparation, err error) {
	given, inputs := cmd.Flags().Changed, []string{target, f.limits.file, f.stub, cmd.Flag("rules").Value.String()}
	if given("record") {
		if err := checkOutput(cmd, "record", "run.recording", inputs...); err != nil {
			return p, err
		}
	}
	if p.options, err = f.profile.start(cmd, append(inputs, f.record)...); err != nil {
		return p, err
	}
	var stubs *stub.File
	if given("stub") {
		if stubs, err = readStubs(f.stub); err != nil {
			return p, err
		}
	}
	if p.pkg, err = a.obtain(cmd.Context(), target, access.text); err == nil && stubs != nil {
		p.stubs, err = bindStubs(cmd.Context(), stubs, p.pkg, access)
	}
	return p, err
}

// A call is an export's name and its arguments, and then what initialization and the call used.
type call struct {
	export     string
	args       []json.RawMessage
	init, used cordon.Usage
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

// perform makes a call on a new instance, and prints its results. The recording may be nil.
func (a *app) perform(ctx context.Context, plugin *cordon.Plugin, c *call, recording *cordon.Recording) error {
	instance, err := plugin.NewInstance(ctx, cordon.WithInitUsage(&c.init), cordon.WithRecording(recording))
	if err != nil {
		return forCommandLine(err)
	}
	results, err := instance.CallJSON(ctx, c.export, c.args, cordon.WithUsage(&c.used))
	err = forCommandLine(err)
	switch {
	case diag.ExitedCleanly(c.export, err):
		return nil
	case err != nil || len(results) == 0:
		return err
	case len(results) == 1:
		return a.printJSON(results[0], "")
	default:
		return a.printJSON(results, "")
	}
}
