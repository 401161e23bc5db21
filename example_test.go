package cordon_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/examples/weather/weather"
)

// users is a binding that reads the host's data.
var users = cordon.Binding{
	ID:         "host.users.name",
	Capability: "users.read",
	Effects:    cordon.HostStateRead | cordon.Allocates,
	Audit:      cordon.AuditResources,
	Resource:   "user:{0}",
	Func: func(id int) (string, error) {
		switch id {
		case 1:
			return "Ada", nil
		case 2:
			return "", cordon.Public(errors.New("no such user"))
		}
		return "", errors.New("db.internal is down")
	},
}

// greeter starts the plugin in testdata/greeter. A real host reads its package from a file.
func greeter(ctx context.Context, opts ...cordon.HostOption) (*cordon.Host, *cordon.Instance) {
	host, err := cordon.NewHost(append(opts, cordon.WithBindings(users))...)
	if err != nil {
		log.Fatal(err)
	}
	plugin, err := host.Load(ctx, built("greeter"), cordon.NewPolicy().Grant("users.read", cordon.HostStateRead))
	if err != nil {
		log.Fatal(err)
	}
	instance, err := plugin.NewInstance(ctx)
	if err != nil {
		log.Fatal(err)
	}
	return host, instance
}

// A plugin reads only the errors that the host makes public.
func Example() {
	ctx := context.Background()
	host, instance := greeter(ctx)
	defer host.Close()

	for id := 1; id <= 3; id++ {
		fmt.Println(instance.Call(ctx, "Greet", id))
	}
	// Output:
	// [Hello, Ada] <nil>
	// [Hello, stranger (no such user)] <nil>
	// [Hello, stranger (the host call failed)] <nil>
}

// A package that needs more than its policy grants is refused before any of its code runs.
func ExampleHost_Load() {
	host, err := cordon.NewHost(cordon.WithBindings(users))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()

	_, err = host.Load(context.Background(), built("greeter"), cordon.NewPolicy())
	fmt.Println(err)
	// Output:
	// policy.denied: binding host.users.name needs the capability users.read, which the policy does not grant; add Grant("users.read", cordon.HostStateRead)
}

// An endless loop runs out of fuel, which finishes its instance.
func ExampleWithBudget() {
	ctx := context.Background()
	host, instance := greeter(ctx)
	defer host.Close()

	var used cordon.Usage
	_, err := instance.Call(ctx, "Spin", cordon.WithBudget(cordon.Budget{Fuel: 100_000}), cordon.WithUsage(&used))
	fmt.Println(errors.Is(err, cordon.ErrLimitFuel), used.Fuel)
	_, err = instance.Call(ctx, "Greet", 1)
	fmt.Println(cordon.CodeOf(err))
	// Output:
	// true 100000
	// call.finished
}

// A host makes typed calls without generated code by naming the structs itself.
func ExampleLookup() {
	ctx := context.Background()
	host, instance := greeter(ctx)
	defer host.Close()

	type args struct{ id int }
	type results struct{ greeting string }
	greet, err := cordon.Lookup[args, results](instance, "Greet")
	if err != nil {
		log.Fatal(err)
	}
	out, err := greet.Call(ctx, args{id: 1})
	fmt.Println(out.greeting, err)
	// Output: Hello, Ada <nil>
}

func ExampleWithAuditSink() {
	ctx := context.Background()
	host, instance := greeter(ctx, cordon.WithAuditSink(cordon.AuditFunc(func(_ context.Context, e cordon.AuditEvent) error {
		if e.Kind == cordon.KindBindingCall {
			fmt.Println(e.Resource, e.Outcome, e.Message)
		}
		return nil
	})))
	defer host.Close()

	if _, err := instance.Call(ctx, "Greet", 3); err != nil {
		log.Fatal(err)
	}
	// Output: user:3 failed binding host.users.name: db.internal is down
}

// An operator's file gives the same policy as Go does, and a misspelled key is never ignored.
func ExampleParsePolicy() {
	policy, err := cordon.ParsePolicy([]byte(`{
		"grants": [{"capability": "users.*", "effects": ["HostStateRead"]}],
		"limits": {"memory": "16MiB", "wallTime": "2s"}
	}`))
	if err != nil {
		log.Fatal(err)
	}
	inGo := cordon.NewPolicy().Grant("users.*", cordon.HostStateRead).WithMemory(16 << 20).WithWallTime(2 * time.Second)
	fmt.Println(policy.Hash() == inGo.Hash())

	_, err = cordon.ParsePolicy([]byte(`{"grants": [{"capability": "users.*", "effect": "HostStateRead"}]}`))
	fmt.Println(err)
	// Output:
	// true
	// policy.invalid: grants[0] has the unknown key "effect"; the keys are capability, effects, maxCalls, params, quota, until
}

// A policy is a value, so one base serves many plugins. Here a grant has a quota.
func ExamplePolicy() {
	ctx := context.Background()
	base := cordon.NewPolicy().WithFuel(1_000_000).WithMemory(16 << 20).WithWallTime(5 * time.Second)
	trial := base.Grant("users.read", cordon.HostStateRead, cordon.GrantQuota(2))

	host, err := cordon.NewHost(cordon.WithBindings(users))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	plugin, err := host.Load(ctx, built("greeter"), trial)
	if err != nil {
		log.Fatal(err)
	}
	instance, err := plugin.NewInstance(ctx)
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		if results, err := instance.Call(ctx, "Greet", 1); err != nil {
			fmt.Println(cordon.CodeOf(err))
		} else {
			fmt.Println(results[0])
		}
	}
	// Output:
	// Hello, Ada
	// Hello, Ada
	// policy.quota
}

// A host can show an operator what a package needs before it grants anything.
func ExampleHost_Inspect() {
	host, err := cordon.NewHost()
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()

	manifest, err := host.Inspect(context.Background(), built("greeter"))
	if err != nil {
		log.Fatal(err)
	}
	for _, b := range manifest.Bindings {
		fmt.Println(b.ID, "needs", b.Capability)
	}
	// Output: host.users.name needs users.read
}

type forecasts map[string]int

func (f forecasts) CurrentCelsius(city string) int { return f[city] }

// "cordon gen" wrote APIBindings and NewScorerClient from the contract in package weather.
func Example_contract() {
	ctx := context.Background()
	host, err := cordon.NewHost(cordon.WithBindings(weather.APIBindings(forecasts{"Cairo": 31})...))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()

	policy := cordon.NewPolicy().Grant("weather.current.read", cordon.HostStateRead)
	plugin, err := host.Load(ctx, built("../examples/weather/plugin"), policy)
	if err != nil {
		log.Fatal(err)
	}
	instance, err := plugin.NewInstance(ctx)
	if err != nil {
		log.Fatal(err)
	}
	scorer, err := weather.NewScorerClient(instance)
	if err != nil {
		log.Fatal(err)
	}
	var used cordon.Usage
	n, err := scorer.Score(ctx, "Cairo", cordon.WithUsage(&used))
	fmt.Println(n, err, used.HostCalls)
	// Output: 1 <nil> 1
}

func ExampleWithResults() {
	ctx := context.Background()
	host, instance := greeter(ctx)
	defer host.Close()

	var greeting string
	_, err := instance.Call(ctx, "Greet", 1, cordon.WithResults(&greeting))
	fmt.Println(greeting, err)
	// Output: Hello, Ada <nil>
}

func ExampleInstance_CallJSON() {
	ctx := context.Background()
	host, instance := greeter(ctx)
	defer host.Close()

	results, err := instance.CallJSON(ctx, "Greet", []json.RawMessage{[]byte("1")})
	fmt.Printf("%s %v\n", results, err)
	// Output: ["Hello, Ada"] <nil>
}

// An error that an export returns leaves the instance usable. A panic finishes it.
func ExampleError() {
	ctx := context.Background()
	host, instance := greeter(ctx)
	defer host.Close()

	_, err := instance.Call(ctx, "Initial", "?")
	if returned, ok := errors.AsType[*cordon.PluginError](err); ok {
		fmt.Printf("%s: %q, %q; finished: %t\n", cordon.CodeOf(err), returned.Code, returned.Message, instance.Err() != nil)
	}

	_, err = instance.Call(ctx, "Initial", "")
	if e, ok := errors.AsType[*cordon.Error](err); ok {
		fmt.Printf("%s: in %s; finished: %t\n", e.Code, e.Stack[0].File, instance.Err() != nil)
	}
	// Output:
	// kernel.error: "name.invalid", "not a letter"; finished: false
	// kernel.panic: in testdata/greeter/greeter.go; finished: true
}

// A binding with a validator takes parameters from each plugin's grant, and enforces them.
func ExampleGrantParams() {
	type scope struct{ IDs []int }
	scoped := users
	scoped.Validate = func(s scope) error {
		if len(s.IDs) == 0 {
			return errors.New("it names no user")
		}
		return nil
	}
	scoped.Func = func(ctx context.Context, id int) (string, error) {
		if !slices.Contains(cordon.HostCallFrom(ctx).Params().(scope).IDs, id) {
			return "", cordon.Public(errors.New("outside the grant"))
		}
		return "Ada", nil
	}

	ctx := context.Background()
	host, err := cordon.NewHost(cordon.WithBindings(scoped))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	policy := cordon.NewPolicy().Grant("users.read", cordon.HostStateRead, cordon.GrantParams(scope{IDs: []int{1}}))
	plugin, err := host.Load(ctx, built("greeter"), policy)
	if err != nil {
		log.Fatal(err)
	}
	instance, err := plugin.NewInstance(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(instance.Call(ctx, "Greet", 1))
	fmt.Println(instance.Call(ctx, "Greet", 2))
	// Output:
	// [Hello, Ada] <nil>
	// [Hello, stranger (outside the grant)] <nil>
}

// After a failure, the host saves a file that the plugin's author gives to "cordon replay".
func ExampleRecording() {
	ctx := context.Background()
	host, err := cordon.NewHost(cordon.WithBindings(users))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	plugin, err := host.Load(ctx, built("greeter"), cordon.NewPolicy().Grant("users.read", cordon.HostStateRead))
	if err != nil {
		log.Fatal(err)
	}

	recording := cordon.NewRecording(16 << 20)
	instance, err := plugin.NewInstance(ctx, cordon.WithRecording(recording))
	if err != nil {
		log.Fatal(err)
	}
	if _, err := instance.Call(ctx, "Initial", ""); errors.Is(err, cordon.ErrKernelPanic) {
		var file bytes.Buffer // it holds all the data that crossed, so guard it
		n, err := recording.WriteTo(&file)
		fmt.Println("saved:", n > 0, err)
		fmt.Println("reaches the failure:", !recording.Full())
	}
	// Output:
	// saved: true <nil>
	// reaches the failure: true
}
