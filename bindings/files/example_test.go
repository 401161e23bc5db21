package files_test

import (
	"context"
	"fmt"
	"log"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/files"
	"github.com/cordon/cordon/compiler"
)

// A plugin has a tree of its own, which it can neither leave nor overfill.
func Example() {
	mounts, err := files.Open(files.PrivateMemory("data"))
	if err != nil {
		log.Fatal(err)
	}
	defer mounts.Close()
	host, err := cordon.NewHost(cordon.WithBindings(mounts.Bindings()...))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	policy := cordon.NewPolicy().Grant("file.*", cordon.FileRead|cordon.FileWrite,
		cordon.GrantParams(files.Grant{Mounts: []string{"data"}, QuotaBytes: 16}))

	ctx := context.Background()
	pkg, err := compiler.Build(ctx, "testdata/plugin.go")
	if err != nil {
		log.Fatal(err)
	}
	plugin, err := host.Load(ctx, pkg, policy, cordon.WithName("notes"))
	if err != nil {
		log.Fatal(err)
	}
	instance, err := plugin.NewInstance(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(instance.Call(ctx, "Save", "a.txt", "ten bytes."))
	fmt.Println(instance.Call(ctx, "Save", "b.txt", "ten bytes."))
	fmt.Println(instance.Call(ctx, "Save", "../a.txt", ""))
	// Output:
	// [saved] <nil>
	// [file.quota] <nil>
	// [file.denied] <nil>
}
