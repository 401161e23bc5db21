package clock_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/compiler"
)

// On a logical clock, the plugin's eight hours of sleep take no real time.
func Example() {
	host, err := cordon.NewHost(cordon.WithBindings(clock.Bindings()...))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	policy := cordon.NewPolicy().Grant(clock.Capability, cordon.Time,
		cordon.GrantParams(clock.Grant{Start: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}))

	ctx := context.Background()
	pkg, err := compiler.Build(ctx, "testdata/plugin.go")
	if err != nil {
		log.Fatal(err)
	}
	plugin, err := host.Load(ctx, pkg, policy)
	if err != nil {
		log.Fatal(err)
	}
	instance, err := plugin.NewInstance(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(instance.Call(ctx, "Nap"))
	// Output: [2030-01-01 08:00] <nil>
}
