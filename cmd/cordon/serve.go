package main

import (
	"context"
	"log/slog"
	"math"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/bindings/store/bolt"
	"github.com/cordon/cordon/cordonhttp"
	"github.com/cordon/cordon/internal/policy"
)

// serveFlags are all the flags of serve.
type serveFlags struct {
	limits                  policyFlags
	standard                standardFlags
	trust                   trustFlag
	readRules               func() (accessRules, error)
	listen, upstream, store string
	settings, hidden        []string
	withholdBodies, watch   bool
	drain                   time.Duration
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve [flags] TARGET...",
		Short: "Serve HTTP through plugins",
		Long: `Serve passes each request through the plugins, of which the first is outermost,
and then to --upstream. Without that, the last plugin may be a handler that
answers; a request that nothing answers gets 404.

A plugin marks a handler or middleware with //cordon:http, or follows Traefik's
convention. Only http.serve and console.write are granted unless a flag or the
policy file grants more. The limits are for each request.

Each plugin goes by its TARGET's name, or by NAME if it is given as NAME=TARGET.
With several, a file of settings has their names as its keys. A directory that
is given no settings has the testData of its .traefik.yml.

It logs to standard error, and shuts down on an interrupt or SIGTERM.`,
		Example: `  cordon serve --watch .
  cordon serve --upstream http://localhost:3000 --settings plugins.yaml ./auth ./headers
  cordon serve --listen 0.0.0.0:8000 --hide-header Cookie --upstream http://localhost:3000 geo.cordon
  cordon serve --grant 'store.*' --store data.db --settings limit=limit.yaml limit=./plugin ./site`,
		Args: operands(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error { return a.serve(cmd, &f, args) },
	}
	f.limits.registerLimits(cmd)
	f.standard.register(cmd)
	f.trust.register(cmd)
	f.readRules = a.rulesFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", defaultAddress, "listen at `ADDR`, which is on loopback unless it has a host; port 0 picks a free one")
	flags.StringVar(&f.upstream, "upstream", "", "pass requests on to the server at `URL`, which is http, https or h2c")
	flags.StringArrayVar(&f.settings, "settings", nil, "read settings from `FILE`, which is JSON or YAML, or one plugin's from NAME=FILE (repeatable)")
	flags.StringVar(&f.store, "store", "", "keep the plugins' store in `FILE`, which is made if it is missing")
	flags.StringArrayVar(&f.hidden, "hide-header", nil, "hide the header `NAME` from the plugins (repeatable)")
	flags.BoolVar(&f.withholdBodies, "withhold-bodies", false, "let no plugin read a body")
	flags.BoolVar(&f.watch, "watch", false, "reload a plugin when its source, package or settings change")
	flags.DurationVar(&f.drain, "drain", 10*time.Second, "at shutdown, give the requests in flight `DURATION` to finish")
	return cmd
}

// A servePlan is what the command line asks of serve, checked.
type servePlan struct {
	address  string
	upstream *url.URL // nil if there is none
	policy   cordon.Policy
	access   accessRules
	links    []*link
}

// plan finds what mistakes it can before any build.
func (f *serveFlags) plan(cmd *cobra.Command, targets []string) (p servePlan, err error) {
	given := cmd.Flags().Changed
	if p.address, err = listenAddress(cmd, f.listen); err != nil {
		return p, err
	}
	if given("upstream") {
		if p.upstream, err = parseUpstream(cmd, f.upstream); err != nil {
			return p, err
		}
	}
	if f.drain < 0 {
		return p, usage(cmd, "--drain must not be negative")
	}
	for _, name := range f.hidden {
		if !headerName.MatchString(name) {
			return p, usage(cmd, "--hide-header: %q is not a header's name", name).Fix("give the flag once for each, as in --hide-header Cookie")
		}
	}
	if p.policy, err = f.limits.policy(cmd); err != nil {
		return p, err
	}
	if p.access, err = f.readRules(); err != nil {
		return p, err
	}
	if err := f.trust.read(); err != nil {
		return p, err
	}
	if p.links, err = parseLinks(cmd, targets); err != nil {
		return p, err
	}
	if err := assignSettings(cmd, p.links, f.settings); err != nil {
		return p, err
	}
	if given("store") {
		inputs := append([]string{f.limits.file, cmd.Flag("rules").Value.String()}, f.trust.files...)
		for _, l := range p.links {
			inputs = slices.Concat(inputs, l.source.files(), []string{l.target})
		}
		err = checkOutput(cmd, "store", "data.db", inputs...)
	}
	return p, err
}

func (a *app) serve(cmd *cobra.Command, f *serveFlags, targets []string) error {
	plan, err := f.plan(cmd, targets)
	if err != nil {
		return err
	}
	if plan.policy, err = f.standard.open(cmd, plan.policy, a.stderr); err != nil {
		return err
	}
	defer f.standard.close()
	// Work that is due and the stop hook each have a call's time.
	stopTime := 2 * (*policy.Policy)(&plan.policy).Budget().WallTime
	a.interrupter.forServer(f.drain + stopTime)

	// An address that is taken is found before the builds, and before any start hook.
	listener, err := listen(cmd, plan.address, plan.upstream)
	if err != nil {
		return err
	}
	defer listener.Close()

	log := newServeLog(a.stderr)
	bindings := slices.Concat(f.standard.bindings, cordonhttp.Bindings())
	options := []cordon.ServerOption{cordon.WithObserver(noticesTo(log))}
	if f.store != "" {
		db, err := bolt.Open(f.store)
		if err != nil {
			return storeError(err)
		}
		data := store.New(db)
		defer data.Close()
		bindings, options = append(bindings, data.Bindings()...), append(options, cordon.WithScheduler(data))
	}
	host, err := cordon.NewHost(cordon.WithRules(plan.access.set.ForAnyHost()), cordon.WithBindings(bindings...), f.trust.hostOption(),
		cordon.WithConsole(escaper{a.stdout}, lineLogger{log, slog.LevelInfo, "plugin output"}))
	if err != nil {
		return err
	}
	defer host.Close()
	server, err := cordon.NewServer(host, cordonhttp.Grant(plan.policy), options...)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(cmd.Context()), stopTime)
		defer cancel()
		if err := server.Shutdown(ctx); err != nil {
			log.Warn("plugins were interrupted before they had stopped", "after", stopTime)
		}
	}()

	c := &chain{app: a, servePlan: plan, log: log, host: host, server: server}
	ctx, cancel := context.WithCancel(cmd.Context())
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel()
	var w *watcher
	if f.watch {
		w = newWatcher(ctx, c) // before the first build, so that no change is missed
	}
	if err := c.start(ctx); err != nil {
		return err
	}
	if w != nil {
		watching.Go(func() { w.run(ctx) })
	}

	next, about := http.NotFoundHandler(), []any{"url", "http://" + listener.Addr().String()}
	if plan.upstream != nil {
		proxy := newProxy(plan.upstream, log)
		defer proxy.close()
		next, about = proxy, append(about, "upstream", plan.upstream.String())
	}
	handler := withForwarding(c.handler(next, f.httpOptions(log)))
	log.Info("serving", about...)
	return serveUntilDone(ctx, listener, handler, f.drain, log)
}

func (f *serveFlags) httpOptions(log *slog.Logger) []cordonhttp.Option {
	options := []cordonhttp.Option{cordonhttp.WithLogger(log), cordonhttp.WithHiddenHeaders(f.hidden...)}
	if f.withholdBodies {
		options = append(options, cordonhttp.WithoutBodies())
	}
	return options
}
