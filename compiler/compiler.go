// Package compiler builds Go source into Cordon packages, for tools and tests.
//
// It needs a Go toolchain and links go/types, which a host that only loads
// packages does not. Building reads the author's files and runs the go command,
// so build only source that you would give to "go build": the sandbox begins
// when a host loads the result.
package compiler

import (
	"context"
	"slices"

	"github.com/cordon/cordon/internal/apierr"
	"github.com/cordon/cordon/internal/frontend"
	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/lower"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/verify"
)

// An Option configures [Build].
type Option struct{ apply func(*config) }

type config struct {
	warn  func(error)
	rules string
	load  []load.Option
}

// WithRules has Build apply a host's access rules, given as the text of a rules
// file or as sets such as "@crypto,@reflect", instead of the default ones. They decide whether the build succeeds, and
// which of the library's methods a template or package reflect can call. Otherwise
// the package is the same, and a host applies its own.
func WithRules(text string) Option {
	return Option{func(c *config) { c.rules = text }}
}

// WithTags has Build choose files as "go build -tags" does, with tags besides a
// kernel's own. They replace any that GOFLAGS gives, even if there are none.
func WithTags(tags ...string) Option {
	option := load.WithTags(slices.Clone(tags))
	return Option{func(c *config) { c.load = append(c.load, option) }}
}

// WithWarnings has Build call warn for each problem that does not stop it, such
// as an exported function whose types cannot cross to a host.
func WithWarnings(warn func(error)) Option {
	return Option{func(c *config) { c.warn = warn }}
}

// Build compiles target, a package directory or one .go file, and returns the
// contents of its .cordon file, verified as a host would verify them. The same
// source and toolchain give the same bytes in any directory.
//
// Build follows -tags in GOFLAGS. It refuses by name the settings of the go command
// that change the program and that it cannot follow, such as -overlay and -ldflags=-X.
//
// The error lists each reason for a refusal, with a position, a code and a remedy.
func Build(ctx context.Context, target string, opts ...Option) ([]byte, error) {
	c := config{rules: "@default"}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&c)
		}
	}
	data, err := c.build(ctx, target)
	return data, apierr.Outward(err)
}

func (c *config) build(ctx context.Context, target string) ([]byte, error) {
	set, err := rules.Parse("rules", c.rules)
	if err != nil {
		return nil, err
	}
	k, warnings, err := frontend.Compile(ctx, target, set, c.load...)
	if err != nil {
		return nil, err
	}
	if c.warn != nil {
		for _, warning := range warnings {
			c.warn(apierr.Outward(warning))
		}
	}
	data := ir.Encode(k, ir.DeriveManifest(k))
	if k, _, err = verify.Package(data, set); err != nil {
		return nil, err
	}
	if err := lower.Check(ctx, k); err != nil {
		return nil, err
	}
	return data, nil
}
