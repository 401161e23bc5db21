package cordon_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/cordon/cordon"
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

func ExampleParsePolicy() {
	_, err := cordon.ParsePolicy([]byte(`{"grants": [{"capability": "users.*", "effect": "HostStateRead"}]}`))
	fmt.Println(err)
	// Output:
	// policy.invalid: grants[0] has the unknown key "effect"; the keys are capability, effects, maxCalls, params, quota, until
}
