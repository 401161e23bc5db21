package store_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/compiler"
)

// Data outlives the plugin that wrote it.
func Example() {
	ctx := context.Background()
	pkg, err := compiler.Build(ctx, "testdata/bank.go")
	if err != nil {
		log.Fatal(err)
	}
	data := store.New(store.Memory()) // or a file, from package bolt
	defer data.Close()
	host, err := cordon.NewHost(cordon.WithBindings(data.Bindings()...))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	policy := cordon.NewPolicy().Grant("store.*", cordon.HostStateRead|cordon.HostStateWrite)
	for range 2 {
		plugin, err := host.Load(ctx, pkg, policy, cordon.WithName("bank"))
		if err != nil {
			log.Fatal(err)
		}
		instance, err := plugin.NewInstance(ctx)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(instance.Call(ctx, "Add", "visits", 1))
		plugin.Close()
	}
	// Output:
	// [1] <nil>
	// [2] <nil>
}
