package cordon

import (
	"bytes"
	"errors"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/jsondoc"
	"github.com/cordon/cordon/internal/marshal"
)

// A settingsValue is an operator's JSON object, parsed. It is immutable.
type settingsValue struct {
	parsed *jsondoc.Value
	empty  bool
	text   []byte
}

var defaultSettings, _ = parseSettings([]byte("{}"))

func parseSettings(text []byte) (*settingsValue, error) {
	if len(bytes.Trim(text, "\uFEFF \t\r\n")) == 0 {
		return nil, diag.Errorf(ErrSettingsInvalid, "the settings are empty").Fix("write {} for the defaults")
	}
	doc, err := jsondoc.Read(text)
	if syntax, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
		return nil, diag.Errorf(ErrSettingsInvalid, "the settings are not JSON: line %d: %v", syntax.Line, err).
			Fix("use double quotes, and no comments or trailing commas")
	}
	if err != nil {
		return nil, diag.Errorf(ErrSettingsInvalid, "the settings are %v", err).Fix("save them as UTF-8")
	}
	if !doc.IsObject() {
		return nil, diag.Errorf(ErrSettingsInvalid, "the settings must be an object, not %s", doc.Brief())
	}
	if v := doc.Repeated(); v != nil {
		return nil, diag.Errorf(ErrSettingsInvalid, "the settings have the key %q twice: line %d", v.Key, v.Line()).Fix("keep one")
	}
	return &settingsValue{doc, len(doc.Parts) == 0, bytes.Clone(text)}, nil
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
