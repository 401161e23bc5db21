package marshal

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/jsondoc"
)

// A jsonObject is the members of a JSON object that is for a struct.
type jsonObject []*jsondoc.Value

// A deferred is the Go form of [ir.JSONValue] and [ir.JSONString].
type deferred struct{ Path, Text string }

// An underlying is JSON for a value's data, whatever its methods would make of it.
type underlying struct{ *jsondoc.Value }

// fromJSON turns the top level of some JSON into a Go value for a type.
func (d *Dynamic) fromJSON(id ir.TypeID, v *jsondoc.Value) (any, error) {
	if inner := d.annotation(id, v); inner != nil {
		return underlying{inner}, nil
	}
	if method := d.decoder(id); method != "" {
		return nil, d.cannotDecode(id, method)
	}
	t, wire := d.k.Under(id), d.k.Wire(id)
	switch {
	case d.k.JSON(id) == ir.JSONValue:
		return deferred{v.Path(), string(v.Text)}, nil
	case d.k.JSON(id) == ir.JSONString:
		return deferText(v)
	case d.isRawMessage(id):
		return d.rawMessage(v)
	case d.isNumber(id) && !v.IsNull():
		var n json.Number
		if json.Unmarshal(v.Text, &n) != nil {
			return nil, d.wrong(id, v.Brief())
		}
		return string(n), nil
	case v.IsNull():
		if t.Kind == ir.Pointer || t.Kind == ir.Slice || wire == ir.WireMap {
			return nil, nil
		}
	case v.IsNumber():
		return d.fromJSONNumber(id, string(v.Text))
	case v.IsString():
		return d.fromJSONText(id, v.Unquoted())
	case v.IsList():
		if t.Kind != ir.Slice && t.Kind != ir.Array {
			return nil, d.wrong(id, "a list")
		}
		list := make([]any, len(v.Parts))
		for i, item := range v.Parts {
			list[i] = item
		}
		return list, nil
	case v.IsObject():
		return d.fromJSONObject(id, v)
	case t.Kind == ir.Bool:
		return string(v.Text) == "true", nil
	}
	return nil, d.wrong(id, v.Brief())
}

// deferText gives null no path, since package json calls no method for that.
func deferText(v *jsondoc.Value) (any, error) {
	switch {
	case v.IsNull():
		return deferred{}, nil
	case !v.IsString():
		return nil, &mismatch{problem: "must be a string, not " + v.Brief()}
	}
	return deferred{v.Path(), v.Unquoted()}, nil
}

// rawMessage refuses what could be the annotated form of bytes as well as JSON that stands for itself.
func (d *Dynamic) rawMessage(v *jsondoc.Value) (any, error) {
	if text := soleMember(v, textKey); d.Annotated && text != nil {
		if inner, err := jsondoc.Parse([]byte(text.Unquoted())); err == nil && (inner.IsObject() || inner.IsList()) {
			return nil, &mismatch{problem: "is a json.RawMessage, so write its JSON in place, as " + inner.Brief()}
		}
	}
	return v.Text, nil
}

// soleMember returns the value of an object's key, if it has that and no other.
func soleMember(v *jsondoc.Value, key string) *jsondoc.Value {
	if v.IsObject() && len(v.Parts) == 1 && v.Parts[0].Key == key {
		return v.Parts[0]
	}
	return nil
}

func (d *Dynamic) fromJSONNumber(id ir.TypeID, text string) (any, error) {
	if d.Strict && d.isDuration(id) && text != "0" {
		return nil, &mismatch{problem: fmt.Sprintf(`must be a duration such as "500ms" or "10s", not %.40s`, text)}
	}
	if kind := d.k.Kind(id); kind.IsInteger() || kind.IsFloat() {
		if n, err := parseNumber(text, kind); err == nil {
			return n, nil
		}
	}
	return nil, d.wrong(id, fmt.Sprintf("%.40s", text))
}

func (d *Dynamic) fromJSONText(id ir.TypeID, s string) (any, error) {
	parsed, err := d.parseString(id, s)
	switch {
	case err == nil:
		return parsed, nil
	case d.Strict && d.isDuration(id):
		return nil, &mismatch{problem: fmt.Sprintf(`must be a duration such as "500ms" or "10s", not %.40q`, s)}
	case d.Strict && d.k.Wire(id) == ir.WireTime:
		return nil, &mismatch{problem: fmt.Sprintf(`must be a time such as "2030-12-31T23:59:00+01:00", not %.40q`, s)}
	}
	return nil, d.wrong(id, fmt.Sprintf("the string %.40q", s))
}

func (d *Dynamic) fromJSONObject(id ir.TypeID, v *jsondoc.Value) (any, error) {
	if text := soleMember(v, textKey); text != nil && text.IsString() && d.Annotated && d.leafType(id) == bytesType {
		return []byte(text.Unquoted()), nil
	}
	wire := d.k.Wire(id)
	if key, _, ok := mapParts(d.k, id); ok && wire == ir.WireMap {
		entries := make([]entry, len(v.Parts))
		for i, m := range v.Parts {
			entries[i] = entry{m.Key, d.jsonKey(key, m), m}
		}
		return entries, nil
	}
	if d.k.Kind(id) != ir.Struct || wire != "" {
		return nil, d.wrong(id, "an object")
	}
	return jsonObject(v.Parts), nil
}

// jsonKey returns the key of an object's member, for a map. One that is not a string is JSON
// within the string. The map has answered for its keys' methods.
func (d *Dynamic) jsonKey(key ir.TypeID, member *jsondoc.Value) any {
	if d.k.Kind(key) == ir.String {
		return member.Key
	}
	if d.k.JSON(key) == "" {
		if parsed, err := member.Substitute([]byte(member.Key)); err == nil {
			return underlying{parsed}
		}
	}
	quoted, _ := json.Marshal(member.Key) // a string always has a form
	parsed, _ := member.Substitute(quoted)
	return underlying{parsed}
}

// memberValue returns the JSON for a field: v, or what v has within its string if the field's tag says so.
func (d *Dynamic) memberValue(m *member, v *jsondoc.Value) (*jsondoc.Value, error) {
	target := d.pointee(m.typ)
	if !m.quoted || v.IsNull() || d.annotation(target, v) != nil {
		return v, nil
	}
	text := v.Unquoted()
	if d.isDuration(target) {
		// Package json has nanoseconds here, and a unit is welcome as everywhere.
		if _, err := strconv.ParseInt(text, 10, 64); err == nil {
			text += "ns"
		}
		if _, err := time.ParseDuration(text); err == nil {
			text = `"` + text + `"`
		}
	}
	if inner, err := v.Substitute([]byte(text)); err == nil && string(inner.Text) == text && !inner.IsObject() && !inner.IsList() {
		return inner, nil
	}
	example := `"12"`
	switch {
	case d.k.Kind(target) == ir.Bool:
		example = `"true"`
	case d.k.Kind(target) == ir.String && !d.isNumber(target):
		example = `"\"text\""`
	}
	return nil, &mismatch{problem: fmt.Sprintf("has the tag option string, so it must be JSON within a string, such as %s, not %s", example, v.Brief())}
}

func parseNumber(s string, kind ir.Kind) (any, error) {
	if kind.IsFloat() {
		return strconv.ParseFloat(s, kind.Bits())
	}
	if n, err := strconv.ParseInt(s, 10, 64); err == nil {
		return n, nil
	}
	if n, err := strconv.ParseUint(s, 10, 64); err == nil {
		return n, nil
	}
	return strconv.ParseFloat(s, 64)
}

func (d *Dynamic) parseString(id ir.TypeID, s string) (any, error) {
	switch host, kind := d.leafType(id), d.k.Kind(id); {
	case kind == ir.String:
		return s, nil
	case host == bytesType:
		return base64.StdEncoding.DecodeString(s)
	case host == timeType:
		if d.Strict {
			s = strings.Replace(s, " ", "T", 1) // as RFC 3339 allows, and people write
		}
		return time.ParseInLocation(time.RFC3339Nano, s, time.UTC)
	case host == durationType:
		return time.ParseDuration(s)
	case kind.IsFloat() && (s == "NaN" || s == "+Inf" || s == "-Inf"):
		return strconv.ParseFloat(s, 64)
	case kind.IsComplex():
		c, err := strconv.ParseComplex(s, host.Bits())
		return reflect.ValueOf(c).Convert(host).Interface(), err
	}
	return nil, strconv.ErrSyntax
}
