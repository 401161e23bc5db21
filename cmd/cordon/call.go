package main

import (
	"context"
	"encoding/json"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/sandbox"
)

// A call is what run is to do, and then what all of that used.
type call struct {
	export       string
	args         []json.RawMessage
	settings     *sandbox.Settings
	withoutHooks bool
	store        *store.Store // nil if there is none
	used         audit.Usage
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

// perform makes a call in the whole life of a new instance, and prints its results. The recording may be nil.
func (a *app) perform(ctx context.Context, plugin *cordon.Plugin, c *call, recording *cordon.Recording) error {
	p := (*sandbox.Plugin)(plugin)
	// Background work runs only between the steps, so that the same command prints the same.
	in, err := p.NewInstance(ctx, sandbox.InstanceOptions{Usage: &c.used, Recording: (*sandbox.Recording)(recording), OnDue: func() {}})
	if err != nil {
		return forCommandLine(err)
	}
	defer in.Close()
	// A hook that is the call runs only as that.
	named := p.RoleOf(c.export)
	if named != ir.RoleSettings && named != ir.RoleConfig {
		err = c.count(in.Configure(ctx, c.settings))
	}
	if err == nil && named != ir.RoleStart && !c.withoutHooks {
		err = c.count(in.Start(ctx))
		if diag.CodeOf(err) == diag.CommandStub {
			return unansweredHook{"the plugin runs without its hooks, since the stubs do not answer its start hook", err}
		}
	}
	if err == nil {
		err = c.count(in.RunDue(ctx, nil))
	}
	if err == nil {
		err = a.ringDue(ctx, p, in, c)
	}
	if err != nil {
		return err
	}
	err = a.callAndPrint(ctx, in, c)
	if in.Err() != nil || ctx.Err() != nil || named == ir.RoleStop || c.withoutHooks {
		return err
	}
	stopErr := c.count(in.Stop(ctx))
	if diag.CodeOf(stopErr) == diag.CommandStub {
		a.warn(unansweredHook{"the stubs do not answer the stop hook", stopErr})
		return err
	}
	return thenFailed(err, stopErr)
}

// An unansweredHook says that a file of stubs describes a world in which a hook cannot run.
type unansweredHook struct {
	outcome string
	cause   error
}

func (e unansweredHook) Error() string { return e.outcome + ": " + e.cause.Error() }

// count adds a step's usage, and returns its error as the command words it.
func (c *call) count(used audit.Usage, err error) error {
	c.used.Add(used)
	return forCommandLine(err)
}

func (a *app) callAndPrint(ctx context.Context, in *sandbox.Instance, c *call) error {
	var used audit.Usage
	results, err := sandbox.CallJSON(ctx, in, c.export, c.args, sandbox.Options{Usage: &used})
	err = c.count(used, err)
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
