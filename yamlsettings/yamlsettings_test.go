package yamlsettings_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/jsondoc"
	"github.com/cordon/cordon/yamlsettings"
)

var accepted = []struct{ yaml, json string }{
	{"a: [NO, on, y, Off, True, FALSE, ~, Null]\nb:", `{"a":["NO","on","y","Off",true,false,null,null],"b":null}`},
	{"a: [1.10, -0, 1e3, 123456789012345678901234567890, 1e999]", `{"a":[1.10,-0,1e3,123456789012345678901234567890,1e999]}`},
	{"a: [007, 0x1F, 0o17, +1, .5, 1., 1_000, .inf]\nb: 12:30", `{"a":["007","0x1F","0o17","+1",".5","1.","1_000",".inf"],"b":"12:30"}`},
	{"a: 2001-12-14\nb: 2001-12-14 21:59:43.10 -5", `{"a":"2001-12-14","b":"2001-12-14 21:59:43.10 -5"}`},
	{"404: a\ntrue: b\n1.0: c\n~: d\n'<<': e", `{"404":"a","true":"b","1.0":"c","~":"d","\u003c\u003c":"e"}`},
	{"a: ['1', \"true\", '', !!str 1, !!int '2', !!float 3, !!bool 'true', !!null '']", `{"a":["1","true","","1",2,3,true,null]}`},
	{"a: !!binary |\n  aGVs\n  bG8=\nb: !!map {c: !!seq []}", `{"a":"aGVsbG8=","b":{"c":[]}}`},
	{"a: |\n  1\n  2\nb: >-\n  3\n", `{"a":"1\n2\n","b":"3"}`},
	{"a: &x [1]\nb: *x\nc: &k key\n*k : 2", `{"a":[1],"b":[1],"c":"key","key":2}`},
	{"a: &a {x: 1, y: 1}\nb: &b {<<: *a, y: 2, z: 2}\nc: {<<: [*b, {z: 3, w: 3}], x: 4}",
		`{"a":{"x":1,"y":1},"b":{"y":2,"z":2,"x":1},"c":{"x":4,"y":2,"z":2,"w":3}}`},
	{"\uFEFFa: |\r\n  1\r\n  2\r\nb: 3\r\n", `{"a":"1\n2\n","b":3}`},
	{"\xff\xfea\x00:\x00 \x001\x00", `{"a":1}`},
	{"%YAML 1.2\n---\na: 1\n...\n", `{"a":1}`},
	{"---\na: 1\n---\n# nothing more\n", `{"a":1}`},
	{"# limit: 3\n", `{}`},
	{"\uFEFF{\n\t\"a\": \"\\ud83d\\ude00\\/\"}", "{\n\t\"a\": \"\\ud83d\\ude00\\/\"}"},
}

func TestAccepted(t *testing.T) {
	for _, c := range accepted {
		if got, err := yamlsettings.ToJSON("f", []byte(c.yaml)); string(got) != c.json || err != nil {
			t.Errorf("%q: got %s, %v, want %s", c.yaml, got, err, c.json)
		}
	}
}

// bomb returns thirty levels, each of which has the one before nine times.
func bomb(first, before, after string) string {
	text := "l0: &l0 " + first + "\n"
	for i := range 30 {
		text += fmt.Sprintf("l%d: &l%[1]d %s%s%s\n", i+1, before, strings.Repeat(fmt.Sprintf("*l%d,", i), 9), after)
	}
	return text
}

func TestRefused(t *testing.T) {
	for _, c := range []struct{ yaml, pos, message string }{
		{" \n", "f", "are empty"},
		{"- a", "f:1:1", "not a mapping"},
		{"[1]", "f:1:1", "not a mapping"},
		{"\nlimit=3", "f:2:1", "not a mapping"},
		{"a:\n  b: 1\n  'b': 2", "f:3:3", `"b" is given twice, first on line 2`},
		{"1: a\n'1': b", "f:2:1", "twice"},
		{"{\"a\": 1,\n\"a\": 2}", "f:2", "twice"},
		{"<<: {a: 1}\n<<: {b: 1}", "f:2:1", "twice"},
		{"a: 1\n---\nb: 2", "f:2:1", "second document"},
		{"a:\n\tb: 1", "f:2:1", "not YAML"},
		{"a: 1\nb: *c", "f:2:4", "not YAML"},
		{"a: 1\nb: caf\xe9\n", "f:2", "not YAML"},
		{"a: {{ b }}", "f:1:5", "a key is a list or a mapping"},
		{"a: !env HOME", "f:1:4", "the tag !env"},
		{"a: !!set {b}", "f:1:4", "the tag !!set"},
		{"a: !!bool yes", "f:1:4", "!!bool"},
		{"a: {<<: 1}", "f:1:9", "not a mapping"},
		{"a: {<<: [[{}]]}", "f:1:10", "not a mapping"},
		{"a: &a [*a]", "f:1:8", "*a"},
		{"a: &a {<<: *a}", "f:1:12", "*a"},
		{"a: " + strings.Repeat("[", 2000) + strings.Repeat("]", 2000), "f:1:1003", "deep"},
		{bomb("x", "[", "]"), "f:7", "aliases expand"},
		{bomb("{}", "{<<: [", "]}"), "f:8", "aliases expand"},
		{"a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a,", 1000) + "]", "f:2", "aliases expand"},
	} {
		got, err := yamlsettings.ToJSON("f", []byte(c.yaml))
		e, ok := errors.AsType[*cordon.Error](err)
		if !ok || got != nil || e.Code != cordon.ErrSettingsInvalid || e.Remedy == "" || !strings.Contains(e.Message, c.message) ||
			!strings.HasPrefix(e.Pos+":", c.pos+":") {
			t.Errorf("%.50q: got %.50s, %v, want %s and %s", c.yaml, got, err, c.pos, c.message)
		}
	}
}

func FuzzToJSON(f *testing.F) {
	for _, c := range accepted {
		f.Add([]byte(c.yaml))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got, err := yamlsettings.ToJSON("f", text)
		if err != nil {
			if !errors.Is(err, cordon.ErrSettingsInvalid) {
				t.Fatal(err)
			}
			return
		}
		if doc, err := jsondoc.Parse(got); err != nil || !doc.IsObject() || doc.Repeated() != nil {
			t.Fatalf("got %s, %v", got, err)
		}
	})
}
