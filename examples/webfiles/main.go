// Webfiles runs a plugin that fetches JSON from a server on loopback, stores it
// and reads it back, and shows that it can leave neither its host nor its mount.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/files"
	"github.com/cordon/cordon/bindings/web"
	"github.com/cordon/cordon/compiler"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	server := httptest.NewServer(http.HandlerFunc(serve))
	defer server.Close()
	address := netip.MustParseAddrPort(server.Listener.Addr().String())
	site := fmt.Sprintf("http://weather.test:%d", address.Port())

	dir, err := os.MkdirTemp("", "webfiles")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// The plugin's data will be in a subdirectory, so this is its ../secret.
	if err := os.WriteFile(filepath.Join(dir, "secret"), []byte(`{"city": "Atlantis"}`), 0o600); err != nil {
		return err
	}

	client, err := web.NewClient(web.WithResolver(everyName(address.Addr())))
	if err != nil {
		return err
	}
	defer client.Close()
	mounts, err := files.Open(files.PrivateDir("data", dir))
	if err != nil {
		return err
	}
	defer mounts.Close()
	host, err := cordon.NewHost(cordon.WithBindings(client.Bindings()...), cordon.WithBindings(mounts.Bindings()...))
	if err != nil {
		return err
	}
	defer host.Close()

	policy := cordon.NewPolicy().AllowAsync().
		Grant(web.Capability, cordon.Network, cordon.GrantParams(web.Grant{
			Hosts:    []string{site},
			Networks: []netip.Prefix{netip.PrefixFrom(address.Addr(), address.Addr().BitLen())}, // or loopback is denied
		})).
		Grant("file.*", cordon.FileRead|cordon.FileWrite, cordon.GrantParams(files.Grant{
			Mounts: []string{"data"}, QuotaBytes: 1 << 20,
		}))

	// A real host would read the .cordon file that the plugin's author built.
	_, file, _, _ := runtime.Caller(0)
	pkg, err := compiler.Build(ctx, filepath.Join(filepath.Dir(file), "plugin"))
	if err != nil {
		return err
	}
	plugin, err := host.Load(ctx, pkg, policy, cordon.WithName("forecasts"))
	if err != nil {
		return err
	}
	instance, err := plugin.NewInstance(ctx)
	if err != nil {
		return err
	}
	return show(ctx, instance, site)
}

func show(ctx context.Context, instance *cordon.Instance, site string) error {
	type forecast struct {
		City    string
		Celsius int
	}
	type argument struct{ Text string }
	refresh, err := cordon.Lookup[argument, struct{}](instance, "Refresh")
	if err != nil {
		return err
	}
	stored, err := cordon.Lookup[argument, struct{ Forecast forecast }](instance, "Stored")
	if err != nil {
		return err
	}

	if _, err := refresh.Call(ctx, argument{site + "/vienna"}); err != nil {
		return err
	}
	out, err := stored.Call(ctx, argument{"forecast.json"})
	if err != nil {
		return err
	}
	fmt.Printf("fetched, stored and read back: %s, %d °C\n", out.Forecast.City, out.Forecast.Celsius)

	_, err = refresh.Call(ctx, argument{site + "/moved"})
	if err := printDenial("a redirect to a host outside the grant", "web.denied", err); err != nil {
		return err
	}
	_, err = stored.Call(ctx, argument{"../secret"})
	return printDenial("../secret", "file.denied", err)
}

// printDenial fails unless the plugin returned an error with that code.
func printDenial(what, code string, err error) error {
	denial, ok := errors.AsType[*cordon.PluginError](err)
	if !ok || denial.Code != code {
		return errors.Join(fmt.Errorf("%s was not denied", what), err)
	}
	fmt.Printf("%s was denied\n    %v\n", what, denial)
	return nil
}

func serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/moved" {
		http.Redirect(w, r, "http://elsewhere."+r.Host+"/vienna", http.StatusFound)
		return
	}
	fmt.Fprint(w, `{"city": "Vienna", "celsius": 24}`)
}

// everyName stands in for DNS, so that the example needs no network.
type everyName netip.Addr

func (a everyName) LookupNetIP(context.Context, string, string) ([]netip.Addr, error) {
	return []netip.Addr{netip.Addr(a)}, nil
}
