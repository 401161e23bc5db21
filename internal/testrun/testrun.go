// Package testrun runs a kernel of tests, and prints what go test would.
//
// [Run] is the host's side of the guest's package harness: it selects, names and
// times the tests, and blames a panic or a limit on the one that met it. The
// kernel is loaded like any package, and what it reports is not trusted.
package testrun

import (
	"context"
	"errors"
	"io"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/apierr"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// Options are the flags of go test, and the package's directory.
type Options struct {
	Dir string
	// Published is a directory, at or above Dir, all of which the tests may read. It may be empty.
	Published                string
	Run, Skip                Pattern
	Short, Verbose, FailFast bool
	Count                    int
	// Events is not nil for -json. Verbose must then be set, and the output must lead to it.
	Events *Events
	// Loaded, if not nil, is called once the host has taken the kernel, before any of it runs.
	Loaded func()
}

// A Result says how a kernel's tests ended.
type Result struct {
	// Status is what a test binary would exit with.
	Status int
	// Ran reports whether any test was selected.
	Ran bool
}

// Run runs the tests on a host with some options, and writes all their output to out.
// The policy's budgets are those of each top-level test. An error is a refusal
// of the kernel, or what finished its instance.
func Run(ctx context.Context, k *ir.Kernel, o Options, policy cordon.Policy, out io.Writer, hostOptions ...cordon.HostOption) (Result, error) {
	s := &session{
		Options: o, transcript: transcript{out: out, verbose: o.Verbose, events: o.Events},
		active: map[int]*test{}, names: names{}, parents: map[*test]bool{},
	}
	host, err := cordon.NewHost(append(hostOptions, cordon.WithConsole(s, out), cordon.WithBindings(s.bindings()...))...)
	if err != nil {
		return Result{}, apierr.Inward(err)
	}
	defer host.Close()
	plugin, err := host.Load(ctx, ir.Encode(k, ir.DeriveManifest(k)), policy)
	if err != nil {
		return Result{}, apierr.Inward(err)
	}
	if o.Loaded != nil {
		o.Loaded()
	}
	var r Result
	instance, err := plugin.NewInstance(ctx)
	for finished := false; err == nil && !finished; {
		// Only the end of a test earns new budgets.
		begun, active := s.begun, len(s.active)
		_, err = instance.Call(ctx, "Step", cordon.WithResults(&finished, &r.Status))
		if err == nil && !finished && s.begun-begun == len(s.active)-active {
			err = diag.Errorf(diag.KernelFatal, "the tests gave way without progress")
		}
	}
	err = apierr.Inward(err)
	if status, ok := diag.ExitStatus(err); ok && len(s.active) == 0 {
		r.Status, err = status, nil
	}
	if e, ok := errors.AsType[*diag.Error](err); ok {
		err = s.crash(k, e)
	}
	r.Ran = s.ran
	return r, err
}
