// Bindings registers two bindings by hand, and shows their audit events and the
// ways in which a host refuses to link them.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"runtime"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func printEvent(_ context.Context, e cordon.AuditEvent) error {
	if e.Kind == cordon.KindBindingCall && e.Binding == currentCelsius.ID {
		fmt.Printf("audit: %s binding=%s resource=%s outcome=%s\n", e.Kind, e.Binding, e.Resource, e.Outcome)
	}
	return nil
}

func run(ctx context.Context) error {
	host, err := cordon.NewHost(
		cordon.WithBindings(currentCelsius, tomorrowCelsius),
		cordon.WithAuditSink(cordon.AuditFunc(printEvent)),
	)
	if err != nil {
		return err
	}
	defer host.Close()

	current := func(cities ...string) cordon.Policy {
		return cordon.NewPolicy().Grant("weather.current.read", cordon.HostStateRead, cordon.GrantParams(scope{cities}))
	}
	forecast := cordon.NewPolicy().Grant("weather.forecast.read", cordon.HostStateRead|cordon.Concurrency)
	both := []string{"Vienna", "Cairo"}

	for _, step := range []struct {
		title, plugin string
		policy        cordon.Policy
		export        string
		arg           any
		refusal       error
	}{
		{"Vienna", "plugin", current("Vienna"), "Describe", "Vienna", nil},
		{"Cairo", "plugin", current("Vienna"), "Describe", "Cairo", nil},
		{"a grant that names no city", "plugin", current(), "Describe", "Vienna", cordon.ErrPolicyGrant},
		{"another signature", "outdated", current("Vienna"), "Celsius", "Vienna", cordon.ErrLinkMismatch},
		{"async, not allowed", "parallel", forecast, "Tomorrow", both, cordon.ErrPolicyAsync},
		{"async, allowed", "parallel", forecast.AllowAsync(), "Tomorrow", both, nil},
	} {
		result, err := call(ctx, host, step.plugin, step.policy, step.export, step.arg)
		if !errors.Is(err, step.refusal) {
			return errors.Join(fmt.Errorf("%s: unexpected outcome", step.title), err)
		}
		if err != nil {
			result = err
		}
		fmt.Printf("%s: %v\n", step.title, result)
	}
	return nil
}

// call builds a plugin that lies beside this file, and calls an export with no generated code.
func call(ctx context.Context, host *cordon.Host, name string, policy cordon.Policy, export string, arg any) (any, error) {
	_, file, _, _ := runtime.Caller(0)
	pkg, err := compiler.Build(ctx, filepath.Join(filepath.Dir(file), name))
	if err != nil {
		return nil, err
	}
	plugin, err := host.Load(ctx, pkg, policy)
	if err != nil {
		return nil, err
	}
	defer plugin.Close()
	instance, err := plugin.NewInstance(ctx)
	if err != nil {
		return nil, err
	}
	results, err := instance.Call(ctx, export, arg)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}
