package jsondoc

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
)

func TestRepeated(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": 1, "b": {"a": 2}, "c": ["a", "a"]}`:              "",
		`{"//": 1, "//": 2}`:                                    "",
		`{"": 1, "": 2}`:                                        `. 2, line 1`,
		`{"a": 1, "\u0061": 1e999}`:                             `.a 1e999, line 1`,
		"\uFEFF{\"x\": [0,\r\n{\"n\": 1,\r\n\"n\" : [ 2 ] }] }": `.x[1].n [ 2 ], line 3`,
	} {
		doc, err := Read([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if v := doc.Repeated("//"); v != nil {
			got = fmt.Sprintf("%s %s, line %d", v.Path(), v.Text, v.Line())
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, line := range map[string]int{"": 1, "{\n\"a\": 1,\n}": 3, "{}\n{}": 2} {
		_, err := Read([]byte(text))
		if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.Line != line {
			t.Errorf("%q: got %#v, want line %d", text, err, line)
		}
	}
	for _, text := range []string{"\xff\xfe{\x00}\x00", "{\x00}\x00", "\"caf\xe9\""} {
		if _, err := Read([]byte(text)); !errors.Is(err, ErrEncoding) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(` {"a" : [1, -2.5e3, null, {"b:": ",\"x"}] , "c":true} `))
	f.Fuzz(func(t *testing.T, text []byte) {
		doc, err := Parse(text)
		if (err == nil) != json.Valid(text) {
			t.Fatalf("got %v", err)
		}
		if err != nil {
			return
		}
		for todo := []*Value{doc}; len(todo) > 0; todo = append(todo[1:], todo[0].Parts...) {
			if !json.Valid(todo[0].Text) {
				t.Fatalf("the value at %q has the text %q", todo[0].Path(), todo[0].Text)
			}
		}
	})
}
