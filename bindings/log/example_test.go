package log_test

import (
	"context"
	"log"
	"log/slog"
	"os"

	"github.com/cordon/cordon"
	cordonlog "github.com/cordon/cordon/bindings/log"
	"github.com/cordon/cordon/compiler"
)

// The plugin logs at info and at warn, and its grant passes only the second.
func Example() {
	logger := slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey || a.Key == "run" { // these differ each time
				return slog.Attr{}
			}
			return a
		},
	}))
	host, err := cordon.NewHost(cordon.WithBindings(cordonlog.Bindings(logger)...))
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	policy := cordon.NewPolicy().Grant(cordonlog.Capability, cordon.HostStateWrite,
		cordon.GrantParams(cordonlog.Grant{Level: slog.LevelWarn}))

	ctx := context.Background()
	pkg, err := compiler.Build(ctx, "testdata/plugin.go")
	if err != nil {
		log.Fatal(err)
	}
	plugin, err := host.Load(ctx, pkg, policy, cordon.WithName("weather"))
	if err != nil {
		log.Fatal(err)
	}
	instance, err := plugin.NewInstance(ctx)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := instance.Call(ctx, "Check", "Vienna"); err != nil {
		log.Fatal(err)
	}
	// Output: level=WARN msg="slow answer" plugin=weather attrs.city=Vienna
}
