package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/internal/stub"
)

// runFlags are all the flags of run.
type runFlags struct {
	limits                 policyFlags
	standard               standardFlags
	profile                profiler
	store                  storeFlags
	trust                  trustFlag
	readRules              func() (accessRules, error)
	stub, record, settings string
	// withoutHooks is for stubs that were written for the call alone.
	withoutHooks bool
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

As a server does, it first gives the plugin its settings and runs its start hook.
Background work that is due runs before the call, and again before the stop hook.
With --store, so do the alarms that are due before the call. No schedule runs.

A plugin that calls a host's services needs --stub, with a file of answers such as
{"CurrentCelsius": [{"args": ["Vienna"], "result": 21}, {"result": 0}]}.`,
		Example: `  cordon run hello.go
  cordon run --fuel 100000 --stats score.cordon Score '"Vienna"' 24
  cordon run --stub weather.json ./plugin Score '"Vienna"'
  cordon run --grant 'store.*' --store data.db ./limiter Allow '"ada"'
  cordon run --profile fuel.pprof hello.go && go tool pprof -top fuel.pprof`,
		Args: operands(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := a.run(cmd, &f, args)
			if unanswered, ok := errors.AsType[unansweredHook](err); ok {
				a.warn(unanswered)
				f.withoutHooks = true
				return a.run(cmd, &f, args)
			}
			return err
		},
	}
	f.limits.register(cmd)
	f.standard.register(cmd)
	f.store.register(cmd)
	f.profile.register(cmd)
	f.trust.register(cmd)
	f.readRules = a.rulesFlag(cmd)
	cmd.Flags().StringVar(&f.stub, "stub", "", "answer bindings from the JSON `FILE`")
	cmd.Flags().StringVar(&f.settings, "settings", "", "give the plugin the settings in `FILE`, which is JSON or YAML")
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
	call.settings, call.withoutHooks = prepared.settings, f.withoutHooks
	if f.stats {
		defer func() {
			a.last = fmt.Sprintf("fuel=%d memory=%d hostcalls=%d", call.used.Fuel, call.used.Memory, call.used.HostCalls)
		}()
	}
	stored, err := f.store.open(cmd, args[0])
	if err != nil {
		return err
	}
	defer f.store.close()
	call.store = f.store.data
	if call.store != nil {
		policy = policy.AllowAsync() // for the writes of a plugin whose calls overlap
	}
	bindings, policy := offerStubs(prepared.stubs, slices.Concat(f.standard.bindings, stored), policy)
	host, err := cordon.NewHost(cordon.WithRules(access.set.ForAnyHost()), cordon.WithConsole(a.console()), cordon.WithBindings(bindings...), f.trust.hostOption())
	if err != nil {
		return err
	}
	defer host.Close()
	plugin, err := host.Load(cmd.Context(), prepared.pkg, policy, cordon.WithName(f.store.name), cordon.LoadOption(sandbox.WithEngineOptions(prepared.options)))
	if err != nil {
		if m, err := host.Inspect(cmd.Context(), prepared.pkg); err == nil && httpRole(m) != "" {
			return usage(cmd, "%s serves HTTP, and run has no requests to give it", args[0]).Fix("use cordon serve %s", args[0])
		}
		return remedyForStubs(forCommandLine(err), f.stub)
	}
	var recording *cordon.Recording
	if f.record != "" {
		recording = cordon.NewRecording(recordingLimit)
	}
	err = a.perform(cmd.Context(), plugin, &call, recording)
	if _, again := errors.AsType[unansweredHook](err); again {
		return err
	}
	if recording != nil {
		err = thenFailed(err, a.saveRecording(recording, f.record))
	}
	return f.profile.finish(err)
}

// A preparation is TARGET's package, and what the flags ask of it.
type preparation struct {
	pkg      []byte
	stubs    []cordon.Binding
	options  engine.Options
	settings *sandbox.Settings
}

// prepare finds what mistakes it can before the build.
func (a *app) prepare(cmd *cobra.Command, f *runFlags, target string, access accessRules) (p preparation, err error) {
	given, inputs := cmd.Flags().Changed, []string{target, f.limits.file, f.stub, f.settings, cmd.Flag("rules").Value.String()}
	inputs = append(inputs, f.trust.files...)
	if err := f.trust.read(); err != nil {
		return p, err
	}
	if given("store") {
		if err := checkOutput(cmd, "store", "data.db", inputs...); err != nil {
			return p, err
		}
		inputs = append(inputs, f.store.path)
	}
	if given("record") {
		if err := checkOutput(cmd, "record", "run.recording", inputs...); err != nil {
			return p, err
		}
	}
	if p.options, err = f.profile.start(cmd, append(inputs, f.record)...); err != nil {
		return p, err
	}
	p.settings = sandbox.DefaultSettings
	if given("settings") {
		if p.settings, err = readSettings(f.settings); err != nil {
			return p, err
		}
	}
	var stubs *stub.File
	if given("stub") {
		if stubs, err = readStubs(f.stub); err != nil {
			return p, err
		}
	}
	if p.pkg, err = a.obtain(cmd.Context(), target, access.text); err != nil || stubs == nil {
		return p, err
	}
	// Binding the stubs decodes the package before any host has seen it.
	if _, err = f.trust.Open(p.pkg); err == nil {
		p.stubs, err = bindStubs(cmd.Context(), stubs, p.pkg, access)
	}
	return p, err
}
