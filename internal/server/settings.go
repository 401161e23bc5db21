package server

import (
	"context"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/sandbox"
)

// Configure replaces a plugin's settings, once a scratch instance has accepted them.
func (s *Server) Configure(ctx context.Context, name string, settings []byte) error {
	value, err := sandbox.ParseSettings(settings)
	if err != nil {
		return err
	}
	c, err := s.beginChange(ctx, name, false)
	if err != nil {
		return err
	}
	defer c.end()
	v := c.old
	if v == nil {
		return errNotInstalled(name)
	}
	err = v.tenant.runLifecycle(c.ctx, "(settings)", func(ctx context.Context, report *Report) error {
		w, err := v.newWorker(ctx, value, report)
		if err == nil {
			v.discard(w)
		}
		return err
	})
	if err != nil {
		return c.explain(err)
	}
	v.settings.Store(value)
	c.announce(Configured, v.tenant, nil)
	return nil
}

// configure gives settings to a worker.
func (v *version) configure(ctx context.Context, w *worker, value *sandbox.Settings, used *audit.Usage) error {
	u, err := w.in.Configure(ctx, value)
	used.Add(u)
	if err == nil {
		w.settings = value
	}
	return err
}

// WithSettings gives a plugin its settings.
func WithSettings(text []byte) Option {
	settings, err := sandbox.ParseSettings(text)
	return func(c *Config) error {
		c.Settings = settings
		return err
	}
}
