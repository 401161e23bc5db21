package main

import (
	"bytes"
	"context"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/cordonhttp"
	"github.com/cordon/cordon/internal/diag"
)

// A link is one of the plugins that a request passes through.
type link struct {
	name, target string
	source       settingsSource
	// latest is the last that could be built and read, and serving is what the server took.
	latest, serving revision
}

// A revision is a package with its settings.
type revision struct{ pkg, settings []byte }

// parseLinks reads operands of the forms TARGET and NAME=TARGET.
func parseLinks(cmd *cobra.Command, operands []string) (links []*link, err error) {
	for _, operand := range operands {
		l := &link{name: strings.TrimSuffix(packageName(operand), ".cordon"), target: operand}
		_, err := os.Stat(operand)
		if name, target, named := strings.Cut(operand, "="); named && err != nil {
			if name == "" || target == "" {
				return nil, usage(cmd, "%q is neither TARGET nor NAME=TARGET", operand)
			}
			l.name, l.target = name, target
			_, err = os.Stat(target)
		}
		if err != nil {
			return nil, fileError("read", l.target, err)
		}
		if other := findLink(links, l.name); other != nil {
			return nil, usage(cmd, "%s and %s both have the name %s, by which settings and stored data go", other.target, l.target, l.name).
				Fix("give one another name, as in %s2=%s", l.name, l.target)
		}
		links = append(links, l)
	}
	return links, nil
}

func findLink(links []*link, name string) *link {
	if i := slices.IndexFunc(links, func(l *link) bool { return l.name == name }); i >= 0 {
		return links[i]
	}
	return nil
}

// A chain keeps a server's plugins in step with their files. It is not safe for concurrent use.
type chain struct {
	servePlan
	app    *app
	log    *slog.Logger
	host   *cordon.Host
	server *cordon.Server
}

// start installs every plugin. None runs unless all can be built.
func (c *chain) start(ctx context.Context) error {
	for _, step := range []func(context.Context, *link) error{c.readSettings, c.build, c.install} {
		for _, l := range c.links {
			if err := step(ctx, l); err != nil {
				if len(c.links) > 1 && ctx.Err() == nil {
					c.log.Error("cannot start", "plugin", l.name)
				}
				return err
			}
		}
	}
	return nil
}

// handler returns the plugins around next. It follows their replacements.
func (c *chain) handler(next http.Handler, options []cordonhttp.Option) http.Handler {
	for _, l := range slices.Backward(c.links) {
		next = cordonhttp.Middleware(c.server.Plugin(l.name), options...)(next)
	}
	return next
}

func (c *chain) readSettings(_ context.Context, l *link) error {
	settings, sample, err := l.source.read()
	if err != nil {
		return err
	}
	if sample != "" && !bytes.Equal(settings, l.latest.settings) {
		c.log.Info("no settings were given, so using testData", "plugin", l.name, "file", sample)
	}
	l.latest.settings = settings
	return nil
}

func (c *chain) build(ctx context.Context, l *link) error {
	pkg, err := c.app.obtain(ctx, l.target, c.access.text)
	if err != nil {
		return err
	}
	manifest, err := c.host.Inspect(ctx, pkg)
	if err != nil {
		return forCommandLine(err)
	}
	const neverPasses = "%s answers every request itself, so none would reach %s"
	switch role, i := httpRole(manifest), slices.Index(c.links, l); {
	case role == "":
		return diag.Errorf(diag.CommandUsage, "%s does not serve HTTP", l.target).
			Fix("mark a handler or middleware with //cordon:http, or give it Traefik's CreateConfig and New")
	case role == cordon.RoleEndpoint && i < len(c.links)-1:
		return diag.Errorf(diag.CommandUsage, neverPasses, l.target, c.links[i+1].target).Fix("put it last")
	case role == cordon.RoleEndpoint && c.upstream != nil:
		return diag.Errorf(diag.CommandUsage, neverPasses, l.target, "the upstream").Fix("leave out --upstream, or make it middleware")
	}
	l.latest.pkg = pkg
	return nil
}

// httpRole returns the role in which a plugin serves HTTP, or "".
func httpRole(m cordon.Manifest) cordon.Role {
	for _, e := range m.Exports {
		if e.Role == cordon.RoleMiddleware || e.Role == cordon.RoleEndpoint {
			return e.Role
		}
	}
	return ""
}

func (c *chain) install(ctx context.Context, l *link) error {
	if err := c.server.Install(ctx, l.name, l.latest.pkg, cordon.WithSettings(l.latest.settings)); err != nil {
		return forServe(err)
	}
	l.serving = l.latest
	return nil
}

func (c *chain) configure(ctx context.Context, l *link) error {
	if err := c.server.Configure(ctx, l.name, l.latest.settings); err != nil {
		return forServe(err)
	}
	l.serving.settings = l.latest.settings
	return nil
}

// reload takes up as much of a change as it can, and reports the rest. A package and settings
// that suit only each other are installed together, whichever of them came first.
func (c *chain) reload(ctx context.Context, l *link, sourceChanged, settingsChanged bool) {
	failed, changed := false, false
	attempt := func(step func(context.Context, *link) error, problem string) bool {
		err := step(ctx, l)
		if err != nil && ctx.Err() == nil {
			c.log.Error(problem, "plugin", l.name)
			c.app.report(err)
		}
		failed = failed || err != nil
		return err == nil
	}
	const oldVersion, oldSettings = "reload failed, so the old version serves on", "reload failed, so the old settings stay"
	if settingsChanged {
		attempt(c.readSettings, oldSettings)
	}
	if sourceChanged && !attempt(c.build, oldVersion) {
		l.latest.pkg = l.serving.pkg // one that still waits for its settings is out of date
	}
	if !bytes.Equal(l.latest.pkg, l.serving.pkg) {
		changed = attempt(c.install, oldVersion)
	}
	if settingsChanged && !bytes.Equal(l.latest.settings, l.serving.settings) {
		changed = attempt(c.configure, oldSettings)
	}
	if !failed && !changed {
		c.log.Info("unchanged", "plugin", l.name)
	}
}

// forServe is forCommandLine for a command that has no stubs.
func forServe(err error) error {
	err = forCommandLine(err)
	for _, e := range details(err) {
		if e.Code == diag.LinkMissing && strings.Contains(e.Message, "binding cordon.store.") {
			e.Remedy = storeRemedy
		}
		if e.Code == diag.LinkMissing && strings.Contains(e.Message, "no scheduler") {
			e.Remedy = "add --store FILE"
		}
	}
	return err
}
