package main

import (
	"errors"
	"io"
	"log/slog"
	"net/netip"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/files"
	"github.com/cordon/cordon/bindings/log"
	"github.com/cordon/cordon/bindings/random"
	"github.com/cordon/cordon/bindings/web"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/jsondoc"
	"github.com/cordon/cordon/internal/origin"
	"github.com/cordon/cordon/internal/policy"
)

// standardFlags are the flags of run that concern the standard bindings.
type standardFlags struct {
	mounts, hosts []string

	// These are set by open.
	bindings []cordon.Binding
	closers  []io.Closer
}

func (f *standardFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.mounts, "mount", nil, "let the plugin read a directory, or with :rw change it: `NAME=DIR[:rw]` (repeatable)")
	flags.StringArrayVar(&f.hosts, "allow-host", nil, "allow requests to a `HOST`, such as example.com, '*.example.com' or http://localhost:8080 (repeatable)")
}

// open makes all the standard bindings, and adds to a policy what the flags grant.
func (f *standardFlags) open(cmd *cobra.Command, p cordon.Policy, stderr io.Writer) (cordon.Policy, error) {
	p, err := f.grantHosts(cmd, p)
	if err != nil {
		return p, err
	}
	var dirs []files.Mount
	for _, arg := range f.mounts {
		name, dir, _ := strings.Cut(arg, "=")
		dir, writable := strings.CutSuffix(dir, ":rw")
		dir = strings.TrimSuffix(dir, ":ro")
		if name == "" || dir == "" {
			return p, usage(cmd, "--mount takes NAME=DIR or NAME=DIR:rw, and not %q", arg)
		}
		dirs = append(dirs, files.Dir(name, dir))
		add := func(g *files.Grant) { g.Mounts = append(g.Mounts, name) }
		if p, err = amend(p, files.ReadCapability, cordon.FileRead, files.Grant{}, add); err == nil && writable {
			// The directory was not made for the plugin, and may hold much already.
			p, err = amend(p, files.WriteCapability, cordon.FileWrite, files.Grant{QuotaBytes: 1 << 30, QuotaFiles: 100_000}, add)
		}
		if err != nil {
			return p, err
		}
	}
	client, err := web.NewClient()
	if err != nil {
		return p, err
	}
	mounts, err := files.Open(dirs...)
	if err != nil {
		return p, usage(cmd, "--%v", errors.Unwrap(err))
	}
	logger := slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	f.bindings = slices.Concat(client.Bindings(), mounts.Bindings(), clock.Bindings(), random.Bindings(), log.Bindings(logger))
	f.closers = []io.Closer{client, mounts}
	return p, nil
}

func (f *standardFlags) close() {
	for _, c := range f.closers {
		c.Close()
	}
}

func (f *standardFlags) grantHosts(cmd *cobra.Command, p cordon.Policy) (cordon.Policy, error) {
	if len(f.hosts) == 0 {
		return p, nil
	}
	var networks []netip.Prefix
	for _, host := range f.hosts {
		pattern, err := origin.ParsePattern(host)
		if err != nil {
			return p, usage(cmd, "--allow-host: the host %q: %v", host, err)
		}
		networks = append(networks, pattern.Networks()...)
	}
	defaults := web.Grant{Methods: []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}}
	return amend(p.AllowAsync(), web.Capability, cordon.Network, defaults, func(g *web.Grant) {
		g.Hosts, g.Networks = append(g.Hosts, f.hosts...), append(g.Networks, networks...)
	})
}

// amend changes the parameters of a capability's grant, and keeps the rest of what
// a policy file says about it. Where there are no parameters, it starts from params.
func amend[P any](p cordon.Policy, capability string, effects cordon.Effects, params P, change func(*P)) (cordon.Policy, error) {
	inner := policy.Policy(p)
	g, _ := inner.GrantFor(capability)
	if g.Params != nil {
		params = *new(P)
		if err := jsondoc.DecodeStrictly(g.Params, &params); err != nil {
			return p, diag.Errorf(diag.PolicyInvalid, "the parameters of the grant of %s: %v", g.Capability, err)
		}
	}
	change(&params)
	g.Capability, g.Effects = capability, ir.Effects(effects)
	g.Params, g.ParamsErr = policy.EncodeParams(params)
	return cordon.Policy(inner.WithGrant(g)), nil
}

// standardRemedy names the flag for a refused binding that --grant is not enough for.
func standardRemedy(e *diag.Error) string {
	switch {
	case e.Code == diag.PolicyGrant && !strings.Contains(e.Message, "mount") && !strings.Contains(e.Message, "no hosts"):
		return ""
	case strings.Contains(e.Message, "binding cordon.web."):
		return "add --allow-host HOST"
	case !strings.Contains(e.Message, "binding cordon.files."):
		return ""
	case strings.Contains(e.Message, files.ReadCapability):
		return "add --mount NAME=DIR"
	}
	return "add --mount NAME=DIR:rw"
}
