package marshal

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/engine"
	"github.com/cordon/cordon/internal/ir"
)

// maxEmbedding bounds the levels of embedded structs whose fields JSON promotes.
const maxEmbedding = 16

// A jsonValue is decoded JSON, whose meaning depends on the type that it is for.
type jsonValue struct{ v any }

// A jsonObject is decoded JSON for a struct.
type jsonObject map[string]any

// ParseJSON returns a value for [Dynamic.StoreAny].
func ParseJSON(text []byte) (any, error) {
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, err
	}
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	var j jsonValue
	err := dec.Decode(&j.v)
	return j, err
}

// fromJSON turns the top level of decoded JSON into a Go value for a type.
func (d *Dynamic) fromJSON(id ir.TypeID, v any) (any, error) {
	t, wire := d.k.Under(id), d.k.Wire(id)
	switch v := v.(type) {
	case nil:
		if t.Kind == ir.Pointer || t.Kind == ir.Slice || wire == ir.WireMap {
			return nil, nil
		}
		return nil, d.wrong(id, "null")
	case bool:
		if t.Kind == ir.Bool {
			return v, nil
		}
	case json.Number:
		if d.Strict && d.isDuration(id) && v != "0" {
			return nil, &mismatch{problem: fmt.Sprintf(`must be a duration such as "500ms" or "10s", not %.40s`, v)}
		}
		if t.Kind.IsInteger() || t.Kind.IsFloat() {
			if n, err := parseNumber(string(v), t.Kind); err == nil {
				return n, nil
			}
		}
	case string:
		if parsed, err := d.fromJSONString(id, v); err == nil {
			return parsed, nil
		}
		if d.Strict && d.isDuration(id) {
			return nil, &mismatch{problem: fmt.Sprintf(`must be a duration such as "500ms" or "10s", not %.40q`, v)}
		}
		if d.Strict && wire == ir.WireTime {
			return nil, &mismatch{problem: fmt.Sprintf(`must be a time such as "2030-12-31T23:59:00+01:00", not %.40q`, v)}
		}
		return nil, d.wrong(id, fmt.Sprintf("the string %.40q", v))
	case []any:
		if t.Kind != ir.Slice && t.Kind != ir.Array {
			return nil, d.wrong(id, "a list")
		}
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = jsonValue{item}
		}
		return list, nil
	case map[string]any:
		if text, ok := v["text"].(string); ok && len(v) == 1 && d.TextBytes && d.leafType(id) == bytesType {
			return []byte(text), nil
		}
		if key, _, ok := mapParts(d.k, id); ok && wire == ir.WireMap {
			return d.jsonEntries(key, v), nil
		}
		if t.Kind != ir.Struct || wire != "" {
			return nil, d.wrong(id, "an object")
		}
		return jsonObject(v), nil
	}
	return nil, d.wrong(id, fmt.Sprintf("%.40s", fmt.Sprint(v)))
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

func (d *Dynamic) fromJSONString(id ir.TypeID, s string) (any, error) {
	switch host, kind := d.leafType(id), d.k.Kind(id); {
	case kind == ir.String:
		return s, nil
	case host == bytesType:
		return base64.StdEncoding.DecodeString(s)
	case host == timeType:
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

// jsonEntries reads an object as a map. A key that is not a string is JSON within the string.
func (d *Dynamic) jsonEntries(key ir.TypeID, object map[string]any) []entry {
	entries := sortedEntries(object)
	for i, e := range entries {
		entries[i].key, entries[i].value = jsonValue{e.name}, jsonValue{e.value}
		if d.k.Kind(key) != ir.String {
			if parsed, err := ParseJSON([]byte(e.name)); err == nil {
				entries[i].key = parsed
			}
		}
	}
	return entries
}

// jsonMembers lists the fields of a struct under their JSON names, with those
// of embedded structs in their place. Of several with one name, the shallowest wins.
func (d *Dynamic) jsonMembers(id ir.TypeID) []member {
	members, ok := d.members[id]
	if ok {
		return members
	}
	names, visited := map[string]bool{}, map[ir.TypeID]bool{id: true}
	for queue := []member{{typ: id}}; len(queue) > 0; queue = queue[1:] {
		outer := queue[0]
		for i, f := range d.k.Under(outer.typ).Fields {
			d.Mem.Charge(indirectFuel + int64(len(f.Tag)))
			tag := reflect.StructTag(f.Tag).Get("json")
			name, options, _ := strings.Cut(tag, ",")
			m := member{
				name: cmp.Or(name, f.Name), typ: f.Type, offset: outer.offset + d.layouts.Of(outer.typ).Offsets[i],
				omitEmpty: slices.Contains(strings.Split(options, ","), "omitempty"),
				through:   outer.through, order: append(slices.Clip(outer.order), i),
			}
			inner := m
			if t := d.k.Under(f.Type); t.Kind == ir.Pointer {
				inner = member{typ: t.Elem, through: &m, order: m.order}
			}
			switch {
			case f.Pkg != ir.NoPkg || tag == "-":
			case f.Embedded && name == "" && d.k.Kind(inner.typ) == ir.Struct && d.k.Wire(inner.typ) == "" && len(m.order) < maxEmbedding:
				if !visited[inner.typ] {
					visited[inner.typ], queue = true, append(queue, inner)
				}
			case !names[m.name]:
				names[m.name], members = true, append(members, m)
			}
		}
	}
	slices.SortStableFunc(members, func(a, b member) int { return slices.Compare(a.order, b.order) })
	if d.members == nil {
		d.members = map[ir.TypeID][]member{}
	}
	d.members[id] = members
	d.Size += int64(len(members)) * 4 * boxSize
	return members
}

// AppendJSON appends a value of the kernel's as JSON. The text counts toward Size.
func (d *Dynamic) AppendJSON(b []byte, id ir.TypeID, addr engine.Addr) (_ []byte, err error) {
	defer func() { d.nesting-- }()
	if err := d.nest(); err != nil {
		return nil, err
	}
	if !d.count(1, 2) {
		return nil, ErrTooLarge
	}
	if host := d.leafType(id); host != nil {
		before := d.Size
		v, err := d.loadLeaf(id, addr, host)
		if err != nil {
			return nil, err
		}
		d.Size = before
		return d.appendLeaf(b, v)
	}
	switch t := d.k.Under(id); {
	case d.k.Wire(id) == ir.WireMap:
		return d.appendMap(b, id, addr)
	case t.Kind == ir.Pointer:
		if target := engine.Addr(d.Mem.Load(addr, 4)); target != 0 {
			return d.AppendJSON(b, t.Elem, target)
		}
		return d.appendLeaf(b, nil)
	case t.Kind == ir.Slice || t.Kind == ir.Array:
		return d.appendList(b, id, addr)
	case t.Kind == ir.Struct:
		return d.appendStruct(b, id, addr)
	}
	return nil, d.cannotCross(id)
}

// appendLeaf writes what JSON has no form for as a string.
func (d *Dynamic) appendLeaf(b []byte, v any) ([]byte, error) {
	switch value := reflect.ValueOf(v); {
	case value.CanComplex(), value.CanFloat() && (math.IsNaN(value.Float()) || math.IsInf(value.Float(), 0)):
		v = fmt.Sprint(v)
	case value.Kind() == reflect.Struct:
		v = v.(time.Time).Format(time.RFC3339Nano)
	case value.Kind() == reflect.String:
		return d.appendString(b, value.String())
	}
	text, err := json.Marshal(v)
	if !d.count(len(text), 1) {
		return nil, ErrTooLarge
	}
	return append(b, text...), err
}

func (d *Dynamic) appendString(b []byte, s string) ([]byte, error) {
	// A long string goes in pieces, between which the call can be stopped.
	const piece = 64 << 10
	for b = append(b, '"'); s != ""; {
		n := min(len(s), piece)
		for n < min(len(s), piece+utf8.UTFMax) && !utf8.RuneStart(s[n]) {
			n++
		}
		var err error
		if b, err = d.appendEscaped(b, s[:n]); err != nil {
			return nil, err
		}
		s = s[n:]
	}
	return append(b, '"'), nil
}

// appendEscaped appends what stands for s between quotes.
func (d *Dynamic) appendEscaped(b []byte, s string) ([]byte, error) {
	// Escapes can make a string six times as long, so count them before making them.
	size := len(s)
	for _, r := range s {
		if r < ' ' || r == '"' || r == '\\' || r == '\uFFFD' || r == '\u2028' || r == '\u2029' {
			size += 5
		}
	}
	if !d.count(size, 1) {
		return nil, ErrTooLarge
	}
	d.Mem.Charge(indirectFuel + int64(size))
	buf := bytes.NewBuffer(b)
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(s); err != nil {
		return nil, err
	}
	text := buf.Bytes() // b, and then "...", and a newline
	return append(text[:len(b)], text[len(b)+1:len(text)-2]...), nil
}

// closeList replaces a trailing comma by a closing bracket.
func closeList(b []byte, bracket byte) []byte {
	return append(bytes.TrimSuffix(b, []byte(",")), bracket)
}

func (d *Dynamic) appendList(b []byte, id ir.TypeID, addr engine.Addr) ([]byte, error) {
	r, err := d.elems(id, addr)
	if err != nil {
		return nil, err
	}
	if d.k.Kind(id) == ir.Slice && r.base == 0 {
		return d.appendLeaf(b, nil)
	}
	b = append(b, '[')
	for i := range r.n {
		if b, err = d.AppendJSON(b, r.elem, r.at(i)); err != nil {
			return nil, err
		}
		b = append(b, ',')
	}
	return closeList(b, ']'), nil
}

func (d *Dynamic) appendStruct(b []byte, id ir.TypeID, addr engine.Addr) (_ []byte, err error) {
	b = append(b, '{')
	for _, m := range d.jsonMembers(id) {
		at, ok := d.locate(&m, addr, false)
		if !ok {
			continue
		}
		start := len(b)
		if b, err = d.appendString(b, m.name); err != nil {
			return nil, err
		}
		value := len(b) + 1
		if b, err = d.AppendJSON(append(b, ':'), m.typ, at); err != nil {
			return nil, err
		}
		if m.omitEmpty && d.isEmpty(m.typ, b[value:]) {
			b = b[:start]
		} else {
			b = append(b, ',')
		}
	}
	return closeList(b, '}'), nil
}

// isEmpty reports whether omitempty leaves out the value that gave a text.
func (d *Dynamic) isEmpty(id ir.TypeID, text []byte) bool {
	switch string(text) {
	case "null":
		return true
	case "0", "false", `""`, "[]":
		return d.k.Kind(id) != ir.Pointer
	case "{}":
		return d.k.Wire(id) == ir.WireMap
	}
	return false
}

// appendMap writes an object in order of key.
func (d *Dynamic) appendMap(b []byte, id ir.TypeID, addr engine.Addr) ([]byte, error) {
	keys, values, err := d.entries(id, addr)
	if err != nil {
		return nil, err
	}
	if keys.base == 0 {
		return d.appendLeaf(b, nil)
	}
	type name struct {
		text  []byte
		index int
	}
	if !d.count(keys.n, boxSize) {
		return nil, ErrTooLarge
	}
	names := make([]name, keys.n)
	for i := range names {
		d.Mem.Charge(entryFuel)
		text, err := d.AppendJSON(nil, keys.elem, keys.at(i))
		if err == nil && text[0] != '"' {
			text, err = d.appendString(nil, string(text))
		}
		if err != nil {
			return nil, err
		}
		names[i] = name{text, i}
	}
	d.Mem.Charge(sortFuel(len(names)))
	slices.SortFunc(names, watchful(d.Mem, func(a, b name) int { return bytes.Compare(a.text[:len(a.text)-1], b.text[:len(b.text)-1]) }))
	b = append(b, '{')
	for _, n := range names {
		if b, err = d.AppendJSON(append(append(b, n.text...), ':'), values.elem, values.at(n.index)); err != nil {
			return nil, err
		}
		b = append(b, ',')
	}
	return closeList(b, '}'), nil
}
