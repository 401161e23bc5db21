package server

import (
	"bytes"
	"context"
	"errors"

	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/jsondoc"
)

// Settings are an operator's JSON object, parsed. They are immutable.
type Settings struct {
	parsed *jsondoc.Value
	empty  bool
	text   []byte
}

var defaultSettings, _ = parseSettings([]byte("{}"))

// parseSettings checks that text is one JSON object.
func parseSettings(text []byte) (*Settings, error) {
	if len(bytes.Trim(text, "\uFEFF \t\r\n")) == 0 {
		return nil, diag.Errorf(diag.SettingsInvalid, "the settings are empty").Fix("write {} for the defaults")
	}
	doc, err := jsondoc.Read(text)
	if syntax, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
		return nil, diag.Errorf(diag.SettingsInvalid, "the settings are not JSON: line %d: %v", syntax.Line, err).
			Fix("use double quotes, and no comments or trailing commas")
	}
	if err != nil {
		return nil, diag.Errorf(diag.SettingsInvalid, "the settings are %v", err).Fix("save them as UTF-8")
	}
	if !doc.IsObject() {
		return nil, diag.Errorf(diag.SettingsInvalid, "the settings must be an object, not %s", doc.Brief())
	}
	if v := doc.Repeated(); v != nil {
		return nil, diag.Errorf(diag.SettingsInvalid, "the settings have the key %q twice: line %d", v.Key, v.Line()).Fix("keep one")
	}
	return &Settings{doc, len(doc.Parts) == 0, bytes.Clone(text)}, nil
}

// Configure replaces a plugin's settings, once a scratch instance has accepted them.
func (s *Server) Configure(ctx context.Context, name string, settings []byte) error {
	value, err := parseSettings(settings)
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
func (v *version) configure(ctx context.Context, w *worker, value *Settings, used *audit.Usage) error {
	if !v.plugin.HasRole(ir.RoleSettings) && !value.empty {
		return diag.Errorf(diag.SettingsInvalid, "plugin %s has no settings", v.tenant.name).Fix("give it {}")
	}
	err := w.perform(ctx, ir.RoleSettings, value.parsed, used)
	switch {
	case err == nil:
		w.settings = value
	case diag.CodeOf(err) == diag.CallArgument:
		return diag.WithCause(diag.Recode(err, diag.SettingsInvalid, "plugin "+v.tenant.name+": "), nil)
	case diag.CodeOf(err) == diag.KernelError:
		return diag.Recode(err, diag.SettingsInvalid, "plugin "+v.tenant.name+" rejects its settings: ")
	case !isOutside(ctx, err):
		return diag.Recode(err, diag.SettingsInvalid, "plugin "+v.tenant.name+" failed on its settings: "+string(diag.CodeOf(err))+": ")
	}
	return err
}

// WithSettings gives a plugin its settings.
func WithSettings(text []byte) Option {
	settings, err := parseSettings(text)
	return func(c *Config) error {
		c.Settings = settings
		return err
	}
}
