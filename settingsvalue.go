package cordon

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/marshal"
)

// A settingsValue is an operator's JSON object, parsed. It is immutable.
type settingsValue struct {
	parsed any
	empty  bool
}

var defaultSettings, _ = parseSettings([]byte("{}"))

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
