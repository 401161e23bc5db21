package stub

import (
	"errors"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
)

func TestMalformedFiles(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "s.json:1: command.stub: the file is not JSON",
		"{\n\"A\": {},\n}":                   "s.json:3: command.stub: the file is not JSON",
		"{} {}":                              "not JSON",
		"\xff\xfe{\x00}\x00":                 "save it as UTF-8",
		`[]`:                                 "must be an object",
		`{"A": 21}`:                          `write {"result": 21}`,
		`{"A": [1, 2]}`:                      `write {"result": 1}`,
		"{\"A\": {},\r\n\"A\": {}}":          `s.json:2: command.stub: the key "A" appears twice`,
		`{"A": {"result": {"x":1,"x":2}}}`:   `the key "x" appears twice`,
		"{\"A\": {\n\n\"Result\": 1}}":       `s.json:3: command.stub: an answer for A has the unknown key "Result"; its keys are args, result, error, times`,
		`{"A": {"args": "x"}}`:               `write ["x"]`,
		`{"A": {"times": 0}}`:                "times must be",
		`{"A": {"times": 1.5}}`:              "times must be",
		`{"A": {"times": "1"}}`:              "times must be",
		`{"A": {"error": null}}`:             "error must be a string, not null",
		`{"A": {"error": {"code": "x"}}}`:    "has no message",
		`{"A": {"error": {"msg": "x"}}}`:     `unknown key "msg"`,
		`{"A": {"error": "x", "result":1}}`:  "both a result and an error",
		`{"A": [{}, {"args": [1]}]}`:         `can never be used`,
		`{"A":[{"args":[1]},{"args":[ 1]}]}`: `give the earlier one "times": 1`,
		`{"A": {"error": {"code": 404, "message": "x"}}}`: "code must be a string, not 404",
		`{"\u001b[2J": 1}`:           `an answer for \x1b[2J`,
		strings.Repeat("[", 100_000): "not JSON",
	} {
		_, err := Parse("s.json", []byte(text))
		if !errors.Is(err, diag.CommandStub) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}
