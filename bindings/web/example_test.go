package web_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/web"
	"github.com/cordon/cordon/compiler"
)

// A plugin reaches one server, with a credential that it never holds.
func Example() {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "authorized: ", r.Header.Get("Authorization") == "Bearer example-token")
	}))
	defer api.Close()
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()

	client, err := web.NewClient(web.WithCredential(web.Credential{Name: "api", Host: api.URL, Value: "Bearer example-token"}))
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	host, err := cordon.NewHost(cordon.WithBindings(client.Bindings()...))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	policy := cordon.NewPolicy().AllowAsync().Grant(web.Capability, cordon.Network, cordon.GrantParams(web.Grant{
		Hosts:       []string{api.URL},
		Networks:    []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, // a public address needs none
		Credentials: []string{"api"},
	}))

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
	fmt.Println(instance.Call(ctx, "Fetch", api.URL))
	fmt.Println(instance.Call(ctx, "Fetch", other.URL))
	// Output:
	// [authorized: true] <nil>
	// [web.denied] <nil>
}
