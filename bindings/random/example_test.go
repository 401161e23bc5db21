package random_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/random"
	"github.com/cordon/cordon/compiler"
)

// With a seed, every instance draws the same numbers.
func Example() {
	host, err := cordon.NewHost(cordon.WithBindings(random.Bindings()...))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	policy := cordon.NewPolicy().Grant(random.Capability, cordon.Random,
		cordon.GrantParams(random.Grant{Seed: new(uint64(7))}))

	ctx := context.Background()
	pkg, err := compiler.Build(ctx, "testdata/plugin.go")
	if err != nil {
		log.Fatal(err)
	}
	plugin, err := host.Load(ctx, pkg, policy)
	if err != nil {
		log.Fatal(err)
	}
	var drawn [2]uint64
	for i := range drawn {
		instance, err := plugin.NewInstance(ctx)
		if err != nil {
			log.Fatal(err)
		}
		if _, err := instance.Call(ctx, "Draw", cordon.WithResults(&drawn[i])); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(drawn[0] == drawn[1])
	// Output: true
}
