package cordon_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/testdata/forms"
)

func callWithJSON(t *testing.T, in *cordon.Instance, name string, args ...string) (string, error) {
	var raw []json.RawMessage
	for _, arg := range args {
		raw = append(raw, []byte(arg))
	}
	results, err := in.CallJSON(t.Context(), name, raw)
	return strings.Trim(fmt.Sprintf("%s", results), "[]"), err
}

func TestCallJSONAgreesWithGo(t *testing.T) {
	in := start(t, "forms", cordon.NewPolicy())
	meaning := func(text string) (v any) {
		dec := json.NewDecoder(strings.NewReader(text))
		dec.UseNumber()
		check(t, dec.Decode(&v))
		return v
	}
	for _, text := range []string{
		`{}`,
		`{"Raw": {"b": [1.0, 1e999], "a": "<"}, "Maybe": [], "Some": 0, "Raws": {"x": null, "y": "aGk="}, "Bytes": "aGk="}`,
		`{"Raw": null, "Maybe": null, "Some": null, "Raws": {}, "List": []}`,
		`{"Number": 12345678901234567890.10, "Numbers": {"1": "2e3"}, "Quoted": "7"}`,
		`{"id": "9007199254740993", "Count": "0", "Zero": "0", "Text": "\"<a>\\n\"", "List": [1]}`,
		`{"Count": "null", "Zero": "1.5"}`,
		`{"At": "2030-01-02T03:04:05Z", "Since": "0001-01-01T00:00:00Z", "Inner": {"S": "", "A": [0, 0]}}`,
		`{"Since": "2030-01-02T03:04:05Z", "Inner": {"A": [0, 1]}}`,
		`{"Tagged": 1, "Deep": 2, "deep": 3}`,
	} {
		var doc forms.Doc
		check(t, json.Unmarshal([]byte(text), &doc))
		want, err := json.Marshal(doc)
		check(t, err)
		got, err := callWithJSON(t, in, "Echo", text)
		if err != nil || !reflect.DeepEqual(meaning(got), meaning(string(want))) {
			t.Errorf("%s\ngot  %s, %v\nwant %s", text, got, err, want)
		}
	}
	got, err := callWithJSON(t, in, "Length", `{ "a": 1 }`)
	check(t, err)
	equal(t, got, "10")

	for _, text := range []string{`{"Both": 1}`, `{"Twice": 1}`, `{"id": 1}`, `{"id": " 1"}`, `{"Text": "a"}`, `{"Number": "a"}`} {
		_, err := callWithJSON(t, in, "Echo", text)
		wantError(t, err, cordon.ErrCallArgument, strings.Split(text, `"`)[1])
	}
	for _, name := range []string{"Raw", "Number"} {
		_, err := callWithJSON(t, start(t, "forms", cordon.NewPolicy()), name, `"1, \"admin\": true"`)
		wantError(t, err, cordon.ErrKernelValue, "is not")
	}
}

func TestCallJSONRefusesWhatNeedsAMethod(t *testing.T) {
	in := start(t, "forms", cordon.NewPolicy())
	for text, want := range map[string]string{
		`{"Prices": [null, 5]}`:           "argument 1.Prices[1] has the type forms.Price, which package json reads with the method UnmarshalJSON",
		`{"Levels": {"4": 1}}`:            "slog.Level.UnmarshalText",
		`{"Day": "2030-01-02T03:04:05Z"}`: "argument 1.Day",
		`{"Stamp": {}}`:                   "argument 1.Stamp",
	} {
		_, err := callWithJSON(t, in, "Take", text, "null")
		wantError(t, err, cordon.ErrCallArgument, want, "json.RawMessage")
	}
	for name, want := range map[string]string{
		"Levels": "result 1[][] has the type slog.Level", "Sets": "MarshalJSON", "Suits": "forms.Suit.MarshalText", "Spans": "IsZero",
	} {
		_, err := callWithJSON(t, in, name)
		wantError(t, err, cordon.ErrCallSignature, want)
	}

	// A method for the other direction is no obstacle, and none of the refused calls ran.
	got, err := callWithJSON(t, in, "Take", `{"Name": "a", "At": "2030-01-02T03:04:05Z", "Prices": []}`, `{"b": true}`)
	check(t, err)
	equal(t, got, `"a"`)
	got, err = callWithJSON(t, in, "Plain")
	check(t, err)
	equal(t, got, `5 {"From":0,"To":0} 0`)
}
