// Gameserver runs a small world with three plugins, replaces one of them under
// load, quarantines a fourth that runs away, and prints what each has used.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"text/tabwriter"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/examples/gameserver/world"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	packages, err := build(ctx, "filter", "armor", "armor2", "healer", "runaway")
	if err != nil {
		return err
	}
	g := new(game)
	host, err := cordon.NewHost(cordon.WithBindings(world.WorldBindings(g)...))
	if err != nil {
		return err
	}
	defer host.Close()

	policy := cordon.NewPolicy().Grant("world.*", cordon.HostStateRead|cordon.HostStateWrite).WithFuel(1_000_000).WithMemory(8 << 20)
	server, err := cordon.NewServer(host, policy,
		cordon.WithTopics(world.Topics()...),
		cordon.WithInstallDefaults(cordon.WithQuarantine(3, 400*time.Millisecond, time.Minute)),
		cordon.WithObserver(cordon.Observer{Notice: printNotice}))
	if err != nil {
		return err
	}
	if err := server.Install(ctx, "filter", packages["filter"], cordon.WithSettings([]byte(`{"banned": ["cheat", "gold"]}`))); err != nil {
		return err
	}
	if err := server.Install(ctx, "armor", packages["armor"], cordon.WithPooledInstances(4)); err != nil {
		return err
	}
	if err := server.Install(ctx, "healer", packages["healer"]); err != nil {
		return err
	}
	healer, err := world.NewTickerClient(server.Plugin("healer"))
	if err != nil {
		return err
	}
	stop := g.play(ctx, server, healer)
	time.Sleep(700 * time.Millisecond)

	review, err := server.Review(ctx, "armor", packages["armor2"])
	if err != nil {
		return err
	}
	fmt.Println("the upgrade of armor also asks for", review.Capabilities)
	if err := server.Install(ctx, "armor", packages["armor2"]); err != nil {
		return err
	}
	time.Sleep(700 * time.Millisecond)

	if err := server.Install(ctx, "runaway", packages["runaway"]); err != nil {
		return err
	}
	time.Sleep(1600 * time.Millisecond)
	if err := stop(); err != nil {
		return err
	}

	fmt.Printf("\n%d hits (%d failed), %d messages (%d flagged), %d heals\n\n",
		g.hits.Load(), g.failedHits.Load(), g.chats.Load(), g.flagged.Load(), g.healed.Load())
	if err := printUsage(server.List()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return server.Shutdown(ctx)
}

func printNotice(n cordon.Notice) {
	switch p := n.Status; n.Kind {
	case cordon.NoticeInstalled:
		fmt.Println("installed", p.Name)
	case cordon.NoticeReplaced:
		fmt.Printf("replaced %s with version %d, after %d calls\n", p.Name, p.Version, p.Usage.Calls)
	case cordon.NoticeStateLost:
		fmt.Printf("%s lost its state: %s\n", p.Name, cordon.CodeOf(n.Err))
	case cordon.NoticeQuarantined:
		fmt.Printf("quarantined %s for %v\n", p.Name, max(0, time.Until(p.QuarantinedUntil)).Round(100*time.Millisecond))
	}
}

func printUsage(plugins []cordon.PluginStatus) error {
	sum := func(counts map[cordon.Code]int64) (total int64) {
		for _, n := range counts {
			total += n
		}
		return total
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "plugin\tcalls\tfailed\trefused\tfuel\thost calls\tpeak memory\tmedian\tp99")
	for _, p := range plugins {
		u := p.Usage
		fmt.Fprintf(w, "%s\t%d\t%d\t%d\t%d\t%d\t%d KiB\t%v\t%v\n", p.Name, u.Calls, sum(u.Failures), sum(u.Refusals), u.Fuel, u.HostCalls,
			u.PeakMemory>>10, u.Latency(0.5).Round(100*time.Nanosecond), u.Latency(0.99).Round(100*time.Nanosecond))
	}
	return w.Flush()
}

// build compiles plugins that lie beside this file. A real host would read the
// .cordon files that their authors built, and need no Go toolchain.
func build(ctx context.Context, names ...string) (map[string][]byte, error) {
	_, file, _, _ := runtime.Caller(0)
	packages := map[string][]byte{}
	for _, name := range names {
		pkg, err := compiler.Build(ctx, filepath.Join(filepath.Dir(file), "plugins", name))
		if err != nil {
			return nil, err
		}
		packages[name] = pkg
	}
	return packages, nil
}
