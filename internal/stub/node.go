package stub

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/diag"
)

// commentKey may be given any number of times, beside bindings and in answers.
const commentKey = "//"

// A source is a stub file's name and text.
type source struct {
	name string
	data []byte
}

// A node is a JSON value that remembers its place.
type node struct {
	*source
	offset int
	text   []byte
	key    string // if it is a member of an object
	parts  []node // the members or items
}

func (s *source) errorAt(offset int, format string, args ...any) *diag.Error {
	line := 1 + bytes.Count(s.data[:offset], []byte("\n"))
	return diag.Errorf(diag.CommandStub, format, args...).At(fmt.Sprintf("%s:%d", s.name, line))
}

func (n node) errorf(format string, args ...any) *diag.Error {
	return n.errorAt(n.offset, format, args...)
}

func (n node) given() bool    { return n.text != nil }
func (n node) isObject() bool { return n.text[0] == '{' }
func (n node) isList() bool   { return n.text[0] == '[' }

// brief returns the start of the value's text, on one line.
func (n node) brief() string { return diag.Clip(strings.Join(strings.Fields(string(n.text)), " "), 60) }

// parse reads JSON, and refuses a key that an object has twice.
func parse(name string, data []byte) (node, *diag.Error) {
	s := &source{name, bytes.TrimPrefix(data, []byte("\uFEFF"))}
	if !utf8.Valid(s.data) || bytes.IndexByte(s.data, 0) >= 0 {
		return node{}, diag.Errorf(diag.CommandStub, "the file is not UTF-8 text").At(name).Fix("save it as UTF-8")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(s.data, new(json.RawMessage))); ok {
		return node{}, s.errorAt(int(max(syntax.Offset-1, 0)), "the file is not JSON: %v", syntax).
			Fix(`use double quotes and no comma after the last item, and write a comment as "//": "text"`)
	}
	dec := json.NewDecoder(bytes.NewReader(s.data))
	dec.UseNumber()
	return s.value(dec)
}

// value reads from text that is known to be JSON.
func (s *source) value(dec *json.Decoder) (node, *diag.Error) {
	n := node{source: s, offset: len(s.data) - len(bytes.TrimLeft(s.data[dec.InputOffset():], " \t\r\n,:"))}
	first, _ := dec.Token()
	if open, nested := first.(json.Delim); nested {
		for seen := map[string]bool{}; dec.More(); {
			var key string
			if open == '{' {
				token, _ := dec.Token()
				if key, _ = token.(string); seen[key] && key != commentKey {
					return n, s.errorAt(int(dec.InputOffset()), "the key %q appears twice", diag.Clip(key, 200)).
						Fix("keep one; several answers for a binding go in one list")
				}
				seen[key] = true
			}
			part, err := s.value(dec)
			if err != nil {
				return n, err
			}
			part.key = key
			n.parts = append(n.parts, part)
		}
		_, _ = dec.Token()
	}
	n.text = s.data[n.offset:dec.InputOffset()]
	return n, nil
}

// members stores an object's members by their keys, and refuses any other key.
func (n node) members(what string, keys []string, into ...*node) *diag.Error {
next:
	for _, m := range n.parts {
		for i, key := range keys {
			if m.key == key {
				*into[i] = m
				continue next
			}
		}
		if m.key != commentKey {
			return m.errorf("%s has the unknown key %q", what, diag.Clip(m.key, 200)).Fix("its keys are %s", strings.Join(keys, ", "))
		}
	}
	return nil
}
