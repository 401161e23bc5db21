package cordon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/marshal"
)

// A settingsValue is an operator's JSON object, parsed. It is immutable.
type settingsValue struct {
	parsed any
	empty  bool
}

var defaultSettings, _ = parseSettings([]byte("{}"))

// Configure replaces a plugin's settings with a JSON object. What that leaves out
// has its default. It is first tried on a scratch instance, and if it is
// [ErrSettingsInvalid] nothing changes. Every call that starts afterward sees
// all of it, and no call sees its settings change. State is kept.
func (s *Server) Configure(ctx context.Context, name string, settings []byte) error {
	value, err := parseSettings(settings)
	if err != nil {
		return err
	}
	notice := Notice{Kind: NoticeConfigured}
	err = s.change(ctx, name, func(ctx context.Context, t *tenant) error {
		if t == nil {
			return errNotInstalled(name)
		}
		v := t.latest()
		err := t.chore(ctx, "(settings)", func(ctx context.Context, report *CallReport) error {
			w, err := v.newWorker(ctx, value, report)
			if err == nil {
				v.discard(w)
			}
			return err
		})
		if err == nil {
			v.settings.Store(value)
			notice.Status = t.status()
		}
		return err
	})
	if err == nil {
		s.notify(notice)
	}
	return err
}

func parseSettings(text []byte) (*settingsValue, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	line := func(offset int64) int { return 1 + bytes.Count(text[:max(offset-1, 0)], []byte("\n")) }
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, diag.Errorf(ErrSettingsInvalid, "the settings are not UTF-8 text").Fix("save them as UTF-8")
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, diag.Errorf(ErrSettingsInvalid, "the settings are empty").Fix("write {} for the defaults")
	}
	parsed, err := marshal.ParseJSON(text)
	if err != nil {
		var offset int64
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			offset = syntax.Offset
		}
		return nil, diag.Errorf(ErrSettingsInvalid, "the settings are not JSON: line %d: %v", line(offset), err).
			Fix("use double quotes, and no comments or trailing commas")
	}
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	open, _ := dec.Token()
	if open != json.Delim('{') {
		return nil, diag.Errorf(ErrSettingsInvalid, "%v", mustBe("the settings", "an object", text))
	}
	value := &settingsValue{parsed, !dec.More()}
	if key, found := repeatedKey(dec, open); found {
		return nil, diag.Errorf(ErrSettingsInvalid, "the settings have the key %q twice: line %d", key, line(dec.InputOffset())).Fix("keep one")
	}
	return value, nil
}

// repeatedKey reads the rest of a valid value that begins with first, up to any key that an object has twice.
func repeatedKey(dec *json.Decoder, first json.Token) (string, bool) {
	if _, nests := first.(json.Delim); !nests {
		return "", false
	}
	seen := map[json.Token]bool{}
	for dec.More() {
		token, _ := dec.Token()
		if key, ok := token.(string); ok && first == json.Delim('{') {
			if seen[key] {
				return key, true
			}
			seen[key] = true
			token, _ = dec.Token()
		}
		if key, found := repeatedKey(dec, token); found {
			return key, true
		}
	}
	_, _ = dec.Token() // the closing bracket
	return "", false
}

// configure gives settings to a worker.
func (v *version) configure(ctx context.Context, w *worker, value *settingsValue, used *Usage) error {
	if _, ok := v.roles[ir.RoleSettings]; !ok && !value.empty {
		return diag.Errorf(ErrSettingsInvalid, "plugin %s has no settings", v.tenant.name).Fix("give it {}")
	}
	err := v.perform(ctx, w, ir.RoleSettings, value.parsed, used)
	switch {
	case err == nil:
		w.settings = value
	case CodeOf(err) == ErrCallArgument:
		return causedBy(recode(err, ErrSettingsInvalid, "plugin "+v.tenant.name+": "), nil)
	case CodeOf(err) == ErrKernelError:
		return recode(err, ErrSettingsInvalid, "plugin "+v.tenant.name+" rejects its settings: ")
	case !isOutside(ctx, err):
		return recode(err, ErrSettingsInvalid, "plugin "+v.tenant.name+" failed on its settings: "+string(CodeOf(err))+": ")
	}
	return err
}

// perform runs the export that has a role, if there is one, under the policy's budget.
func (v *version) perform(ctx context.Context, w *worker, role ir.Role, arg any, used *Usage) (err error) {
	export, ok := v.roles[role]
	if !ok {
		return nil
	}
	c := v.plugin.code
	x := &roleCall{dynamicCall{Dynamic: marshal.NewDynamic(c.kernel, c.layouts), plugin: v.plugin, export: export}, arg}
	x.Strict, x.sig = true, c.kernel.Under(c.kernel.Funcs[c.kernel.Exports[export].Func].Sig)
	if _, x.failure, err = x.Results(x.sig.Results); err != nil {
		return diag.Errorf(ErrKernelValue, "%v", err)
	}
	var u Usage
	err = w.in.call(ctx, export, x, settings{budget: v.plugin.budget(), usage: &u})
	used.add(u)
	return err
}

// A roleCall is the exchange of a hook, or of the export that takes settings.
type roleCall struct {
	dynamicCall
	value any
}

func (x *roleCall) Put(m *engine.Memory, args engine.Addr) error {
	if len(x.sig.Params) == 0 {
		return nil
	}
	x.Copier = marshal.Copier{Mem: m, Limit: x.plugin.inboundLimit()}
	if err := x.StoreAny(x.sig.Params[0], args, x.value, "settings"); err != nil {
		return argumentError(err)
	}
	return nil
}
