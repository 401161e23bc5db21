// Package jsondoc reads JSON into a tree whose values keep their text, order and place.
//
// [Read] is for a file that a person wrote: a policy, settings or stubs. [Parse] is
// for any JSON. The text is untrusted, and package encoding/json bounds its depth.
package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/diag"
)

// A Value is one value of a document. It is immutable.
type Value struct {
	// Text is the value as it was written, without the space around it.
	Text []byte
	// Key is its name, if it is a member of an object.
	Key string
	// Parts are the members of an object or the items of a list, in order.
	Parts []*Value

	parent *Value
	index  int // among the parent's parts
	line   int
}

// ErrEncoding says that a file is not UTF-8 text.
var ErrEncoding = errors.New("not UTF-8 text")

// A SyntaxError says where a text stops being JSON.
type SyntaxError struct {
	Line int
	*json.SyntaxError
}

// Parse reads any JSON. Its error is a [*SyntaxError].
func Parse(text []byte) (*Value, error) {
	err := json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := text[:max(syntax.Offset-1, 0)]
		return nil, &SyntaxError{1 + bytes.Count(before, []byte("\n")), syntax}
	}
	p := &parser{text: bytes.Clone(text), line: 1}
	p.dec = json.NewDecoder(bytes.NewReader(p.text))
	p.dec.UseNumber()
	return p.value(), nil
}

// Read is [Parse] for a file, which may begin with a byte order mark. Its error may also be [ErrEncoding].
func Read(file []byte) (*Value, error) {
	file = bytes.TrimPrefix(file, []byte("\uFEFF"))
	if !utf8.Valid(file) || bytes.IndexByte(file, 0) >= 0 {
		return nil, ErrEncoding
	}
	return Parse(file)
}

// DecodeStrictly decodes text into what v points to, and refuses a member that has no field there.
func DecodeStrictly(text []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.DisallowUnknownFields()
	return dec.Decode(v)
}

// A parser reads text that is known to be JSON, so its decoder cannot fail.
type parser struct {
	dec          *json.Decoder
	text         []byte
	offset, line int // of the latest value
}

func (p *parser) value() *Value {
	rest := bytes.TrimLeft(p.text[p.dec.InputOffset():], " \t\r\n,:")
	start := len(p.text) - len(rest)
	p.line += bytes.Count(p.text[p.offset:start], []byte("\n"))
	p.offset = start

	v := &Value{line: p.line}
	first, _ := p.dec.Token()
	if open, nests := first.(json.Delim); nests {
		for p.dec.More() {
			var key json.Token = ""
			if open == '{' {
				key, _ = p.dec.Token()
			}
			part := p.value()
			part.Key, part.parent, part.index = key.(string), v, len(v.Parts)
			v.Parts = append(v.Parts, part)
		}
		_, _ = p.dec.Token() // the closing bracket
	}
	v.Text = p.text[start:p.dec.InputOffset()]
	return v
}

// IsObject reports whether v is an object.
func (v *Value) IsObject() bool { return v.Text[0] == '{' }

// IsList reports whether v is a list.
func (v *Value) IsList() bool { return v.Text[0] == '[' }

// IsString reports whether v is a string.
func (v *Value) IsString() bool { return v.Text[0] == '"' }

// IsNumber reports whether v is a number.
func (v *Value) IsNumber() bool { return v.Text[0] == '-' || v.Text[0] >= '0' && v.Text[0] <= '9' }

// IsNull reports whether v is null.
func (v *Value) IsNull() bool { return v.Text[0] == 'n' }

// Unquoted returns what a string stands for, or "" if v is not one.
func (v *Value) Unquoted() (s string) {
	_ = json.Unmarshal(v.Text, &s)
	return s
}

// Brief returns the start of v's text on one line, for a message.
func (v *Value) Brief() string {
	return diag.Clip(strings.Join(strings.Fields(string(v.Text)), " "), 60)
}

// Line returns the line on which v begins.
func (v *Value) Line() int { return v.line }

// Parent returns the object or list that holds v, or nil.
func (v *Value) Parent() *Value { return v.parent }

// Path returns the way to v from the top of its document, such as .grants[0].effects.
func (v *Value) Path() string {
	var steps []string
	for ; v.parent != nil; v = v.parent {
		if v.parent.IsObject() {
			steps = append(steps, "."+diag.Clip(v.Key, 200))
		} else {
			steps = append(steps, fmt.Sprintf("[%d]", v.index))
		}
	}
	slices.Reverse(steps)
	return strings.Join(steps, "")
}

// Repeated returns the first member, at any depth, whose key its object has already, or nil.
// Of two such members a decoder would keep one, silently. The keys in except may be repeated.
func (v *Value) Repeated(except ...string) *Value {
	seen := map[string]bool{}
	for _, part := range v.Parts {
		if v.IsObject() && seen[part.Key] && !slices.Contains(except, part.Key) {
			return part
		}
		seen[part.Key] = true
		if repeated := part.Repeated(except...); repeated != nil {
			return repeated
		}
	}
	return nil
}

// Substitute returns the JSON in text as a value that stands where v does. It
// is for a value that is spelled within v's key or string.
func (v *Value) Substitute(text []byte) (*Value, error) {
	other, err := Parse(text)
	if err != nil {
		return nil, err
	}
	other.Key, other.parent, other.index, other.line = v.Key, v.parent, v.index, v.line
	return other, nil
}
