package sandbox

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

// DefaultSettings leave everything as the plugin has it.
var DefaultSettings, _ = ParseSettings([]byte("{}"))

// ParseSettings checks that text is one JSON object.
func ParseSettings(text []byte) (*Settings, error) {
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

// Text returns the JSON, which must not be changed.
func (s *Settings) Text() []byte { return s.text }

// Configure gives the instance its settings. If the plugin is to blame for an error, the code is diag.SettingsInvalid.
func (in *Instance) Configure(ctx context.Context, s *Settings) (audit.Usage, error) {
	name := in.plugin.name
	role, argument := ir.RoleSettings, any(s.parsed)
	if in.plugin.HasRole(ir.RoleConfig) {
		role, argument = ir.RoleConfig, document{name, newNode(s.parsed)}
	}
	if !in.plugin.HasRole(role) && !s.empty {
		return audit.Usage{}, diag.Errorf(diag.SettingsInvalid, "plugin %s has no settings", name).Fix("give it {}")
	}
	used, err := in.perform(ctx, role, argument)
	switch code := diag.CodeOf(err); {
	case err == nil:
	case code == diag.CallArgument:
		err = diag.WithCause(diag.Recode(err, diag.SettingsInvalid, "plugin "+name+": "), nil)
	case code == diag.KernelError:
		err = diag.Recode(err, diag.SettingsInvalid, "plugin "+name+" rejects its settings: ")
	case !IsOutside(ctx, err):
		err = diag.Recode(err, diag.SettingsInvalid, "plugin "+name+" failed on its settings: "+string(code)+": ")
	}
	return used, err
}

// Start runs the start hook, if there is one.
func (in *Instance) Start(ctx context.Context) (audit.Usage, error) {
	return in.perform(ctx, ir.RoleStart, nil)
}

// Stop runs the work that is due, and then the stop hook if there is one.
func (in *Instance) Stop(ctx context.Context) (audit.Usage, error) {
	if !in.plugin.HasRole(ir.RoleStop) && in.Due() {
		return in.RunDue(ctx, nil)
	}
	return in.perform(ctx, ir.RoleStop, nil)
}

// IsOutside reports whether an error that cost an instance was not the plugin's doing.
func IsOutside(ctx context.Context, err error) bool {
	switch diag.CodeOf(err) {
	case diag.CallCanceled, diag.CallClosed, diag.ServerMemory, diag.AuditFailed, diag.BindingPanic:
		return true
	case diag.LimitTime:
		return ctx.Err() != nil && errors.Is(err, context.DeadlineExceeded)
	}
	return false
}
