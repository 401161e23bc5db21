package marshal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/heap"
	"github.com/cordon/cordon/internal/ir"
)

// scanFuel is the cost of checking one byte of a kernel's own JSON.
const scanFuel = 4

// AppendJSON appends a value of the kernel's as JSON. The text counts toward Size.
func (d *Dynamic) AppendJSON(b []byte, id ir.TypeID, addr heap.Addr) (_ []byte, err error) {
	defer func() { d.nesting-- }()
	if err := d.nest(); err != nil {
		return nil, err
	}
	if !d.count(1, 2) {
		return nil, ErrTooLarge
	}
	if method := d.encoder(id); method != "" {
		return d.appendUnderlying(b, id, addr, method)
	}
	if host := d.leafType(id); host != nil {
		before := d.Size
		v, err := d.loadLeaf(id, addr, host)
		if err != nil {
			return nil, err
		}
		d.Size = before
		switch {
		case d.isRawMessage(id):
			return d.appendRawMessage(b, id, v.([]byte))
		case d.isNumber(id):
			return d.appendNumber(b, v.(string))
		}
		return d.appendLeaf(b, v)
	}
	switch t := d.k.Under(id); {
	case d.k.Wire(id) == ir.WireMap:
		return d.appendMap(b, id, addr)
	case t.Kind == ir.Pointer:
		if target := heap.Addr(d.Mem.Load(addr, 4)); target != 0 {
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

// appendUnderlying writes a value whose method cannot run, if it may be marked as such.
func (d *Dynamic) appendUnderlying(b []byte, id ir.TypeID, addr heap.Addr, method string) (_ []byte, err error) {
	if !d.Annotated {
		return nil, d.cannotEncode(id, method)
	}
	if !d.count(len(underlyingKey)+5, 1) {
		return nil, ErrTooLarge
	}
	defer d.withoutMethods()()
	b = append(b, `{"`+underlyingKey+`":`...)
	b, err = d.AppendJSON(b, id, addr)
	return append(b, '}'), err
}

func (d *Dynamic) appendRawMessage(b []byte, id ir.TypeID, text []byte) ([]byte, error) {
	if text == nil {
		return d.appendLeaf(b, nil)
	}
	if !d.count(len(text), 1) {
		return nil, ErrTooLarge
	}
	d.Mem.Charge(scanFuel * int64(len(text)))
	buf := bytes.NewBuffer(b)
	err := json.Compact(buf, text)
	if err == nil {
		return buf.Bytes(), nil
	}
	if !d.Annotated {
		return nil, fmt.Errorf("a %s is not JSON: %w", TypeString(d.k, id), err)
	}
	b, err = d.appendString(append(b, `{"`+textKey+`":`...), string(text))
	return append(b, '}'), err
}

func (d *Dynamic) appendNumber(b []byte, number string) ([]byte, error) {
	d.Mem.Charge(scanFuel * int64(len(number)))
	text, err := json.Marshal(json.Number(number))
	if err != nil && d.Annotated {
		return d.appendString(b, number)
	}
	if err != nil {
		return nil, fmt.Errorf("the json.Number %.40q is not a number", number)
	}
	if !d.count(len(text), 1) {
		return nil, ErrTooLarge
	}
	return append(b, text...), nil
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

func (d *Dynamic) appendList(b []byte, id ir.TypeID, addr heap.Addr) ([]byte, error) {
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

func (d *Dynamic) appendStruct(b []byte, id ir.TypeID, addr heap.Addr) (_ []byte, err error) {
	b = append(b, '{')
	for _, m := range d.jsonMembers(id) {
		at, ok := d.locate(&m, addr, false)
		if !ok {
			continue
		}
		if !d.Recorded && d.omits(&m, at) {
			continue
		}
		start := len(b)
		if b, err = d.appendString(b, m.name); err != nil {
			return nil, err
		}
		value := len(b) + 1
		if b, err = d.appendMember(append(b, ':'), &m, at); err != nil {
			return nil, err
		}
		if d.Recorded && m.omitEmpty && d.isEmptyText(m.typ, b[value:]) {
			b = b[:start]
		} else {
			b = append(b, ',')
		}
	}
	return closeList(b, '}'), nil
}

// appendMember writes a field's value, within a string if its tag says so.
func (d *Dynamic) appendMember(b []byte, m *member, addr heap.Addr) ([]byte, error) {
	start := len(b)
	b, err := d.AppendJSON(b, m.typ, addr)
	if err != nil || !m.quoted {
		return b, err
	}
	text := string(b[start:])
	if text == "null" || text[0] == '{' {
		return b, nil
	}
	// The inner text is part of the value, so it needs the escapes that package json gives it.
	return d.appendString(b[:start], htmlEscaper.Replace(text))
}

var htmlEscaper = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`)

// isEmptyText reports whether the value that gave a text is empty.
func (d *Dynamic) isEmptyText(id ir.TypeID, text []byte) bool {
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
func (d *Dynamic) appendMap(b []byte, id ir.TypeID, addr heap.Addr) ([]byte, error) {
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
		text, err := d.keyText(keys.elem, keys.at(i))
		if err != nil {
			return nil, err
		}
		names[i] = name{text, i}
	}
	d.Mem.Charge(sortFuel(len(names)))
	slices.SortFunc(names, watchful(d.run, func(a, b name) int { return bytes.Compare(a.text[:len(a.text)-1], b.text[:len(b.text)-1]) }))
	b = append(b, '{')
	for _, n := range names {
		if b, err = d.AppendJSON(append(append(b, n.text...), ':'), values.elem, values.at(n.index)); err != nil {
			return nil, err
		}
		b = append(b, ',')
	}
	return closeList(b, '}'), nil
}

// keyText returns a map's key as a JSON string. The map has answered for its keys' methods.
func (d *Dynamic) keyText(id ir.TypeID, addr heap.Addr) ([]byte, error) {
	defer d.withoutMethods()()
	if d.isNumber(id) {
		id = ir.TString
	}
	text, err := d.AppendJSON(nil, id, addr)
	if err != nil || text[0] == '"' {
		return text, err
	}
	return d.appendString(nil, string(text))
}
