package cordonhttp_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/cordonhttp"
)

// acceptedSettings pairs settings with the lines of the plugin's answer that they change.
var acceptedSettings = [][2]string{
	{`{}`, ``},
	{`{"TEXT": "a\u00e9", "mode": "fast", "on": true, "count": -4, "ratio": 0.5}`, `Text=aé Mode=fast On=true Count=-4 Ratio=0.5`},
	{`{"text": 1.50, "mode": true}`, `Text=1.50 Mode=true`},
	{`{"text": []}`, `Text=`},
	{`{"on": "T", "count": "0x10", "small": "-128", "byte": "010", "ratio": "1e2"}`, `On=true Count=16 Small=-128 Byte=8 Ratio=100`},
	{`{"on": 2, "count": "", "small": true, "ratio": true}`, `On=true Count=0 Small=1 Ratio=1`},
	{`{"on": 0.0, "count": 1.5e3, "small": -500e-2, "huge": 18446744073709551615}`, `Count=1500 Small=-5 Huge=18446744073709551615`},
	{`{"wait": "1m30s"}`, `Wait=1m30s`},
	{`{"wait": 1000}`, `Wait=1µs`},
	{`{"optional": "0"}`, `Optional=0`},
	{`{"text": null, "optional": null, "allowList": null, "headers": {"k": null}, "txet": null}`, ``},

	{`{"allowList": "a, b", "ports": "80,443"}`, `AllowList=["a" " b"] Ports=[80 443]`},
	{`{"allowList": "", "ports": 80}`, `AllowList=[] Ports=[80]`},
	{`{"allowList": {}, "headers": []}`, `AllowList=[]`},
	{`{"allowList": [null, 2, "a,b"]}`, `AllowList=["x" "2" "a,b"]`},
	{`{"rules": [{"path": "/c"}]}`, `Rules=[{/c allow}]`},
	{`{"rules": {"action": "log"}, "pair": 7}`, `Pair=[7 2] Rules=[{/a log}]`},
	{`{"headers": {"K": 1}, "codes": {"404": {"path": "/"}}}`, `Headers=map[K:1 k:v] Codes=map[404:{/ }]`},
	{`{"headers": [{"a": "1"}, {"k": "2"}]}`, `Headers=map[a:1 k:2]`},
	{`{"tree": {"n": 1, "kids": [{"kids": {"n": 3}}]}}`, `Tree=&{1 [{0 [{3 []}]}]}`},

	{`{"any": 5, "typed": "6"}`, `Any="5" Typed=6`},
	{`{"any": {"a": true, "b": [1, "x"], "c": null}}`, `Any=map[string]interface {}{"a":"true", "b":[]interface {}{"1", "x"}}`},
	{`{"any": [[1, 2], [1, 2.5], [true]]}`, `Any=[]interface {}{[]interface {}{1, 2}, []interface {}{1, 2.5}, []interface {}{true}}`},

	{`{"url": "both"}`, `URL=both Url=both`},
	{`{"URL": "a", "Url": "b"}`, `URL=a Url=b`},
	{`{"Label": "a", "json_name": "b", "rival": "c"}`, `Tagged=a Spelled=b Rival=c`},
	{`{"tagged": "a", "YAML_name": "b"}`, `Tagged=a Spelled=b`},
	{`{"open": {"known": "a", "knwon": "1"}}`, `Open={a map[knwon:1]}`},
	{`{"flat": "a", "promoted": "b"}`, `Flat=a Embedded=&{b}`},
	{`{"embedded": {"promoted": "b"}}`, `Embedded=&{b}`},
	{`{"client": {"timeout": "2s"}}`, `Timeout=2s`},
	{`{"skipped": "a", "-": "b", "secret": "c", "comment": [1], "of": 1}`, ``},
	{`{"allowList": "a", "alowList": "b"}`, `AllowList=["a"]`},
}

// refusedSettings pairs settings with part of their error.
var refusedSettings = [][2]string{
	{`{"small": 128}`, `plugin kit rejects its settings: settings.small must be a whole number from -128 to 127, not 128`},
	{`{"byte": -1}`, `settings.byte must be a whole number from 0 to 255, not -1`},
	{`{"byte": "256"}`, `to 255, not "256"`},
	{`{"count": 1.5}`, `settings.count must be a whole number`},
	{`{"count": 1e999999999999}`, `settings.count must be a whole number`},
	{`{"count": 9223372036854775808}`, `to 9223372036854775807, not`},
	{`{"count": []}`, `not a list`},
	{`{"ratio": 1e39}`, `settings.ratio must be a number that fits a float32`},
	{`{"on": "yes"}`, `settings.on must be true or false, not "yes"`},
	{`{"on": {}}`, `settings.on must be true or false, not an object`},
	{`{"wait": "soon"}`, `settings.wait must be a duration such as "5s"`},
	{`{"wait": 1.5}`, `settings.wait must be a duration`},
	{`{"rules": [{}, {"path": ["a"]}]}`, `settings.rules[1].path must be a string, not a list`},
	{`{"ports": "80,http"}`, `settings.ports[1] must be a whole number`},
	{`{"pair": [1, 2, 3]}`, `settings.pair has 3 items, and takes at most 2`},
	{`{"headers": "a"}`, `settings.headers must be an object, not "a"`},
	{`{"codes": {"x": {}}}`, `settings.codes has a key that must be a whole number`},
	{`{"open": {"other": "x"}}`, `settings.open.other must be a whole number`},
	{`{"typed": "x"}`, `settings.typed must be a whole number`},
	{`{"time": "2030-01-01T00:00:00Z"}`, `settings.time must be an object`},
	{`{"func": 1}`, `settings.func cannot be set, since the plugin declares it as func()`},
	{`{"endless": 1}`, `settings.endless cannot be set`},
	{`{"odd": {}}`, `settings.odd cannot be set`},
	{`{"count": 1, "Count": 2}`, `settings has both "count" and "Count"; keep one`},
	{`{"spelled": "a", "json_name": "b"}`, `settings has both`},
	{`{"any": ` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + `}`, `nested`},

	{`{"alowList": "a"}`, `settings.alowList is not a setting; did you mean AllowList?`},
	{`{"allow_list": "a"}`, `did you mean AllowList?`},
	{`{"allowedList": "a"}`, `did you mean AllowList?`},
	{`{"ips": "a"}`, `did you mean IP?`},
	{`{"jsonName": "a"}`, `did you mean json_name?`},
	{`{"rules": [{"ptah": "/"}]}`, `settings.rules[0].ptah is not a setting; did you mean Path?`},

	{`{"mode": "fail"}`, `plugin kit rejects its settings: the mode is unknown`},
	{`{"mode": "nothing"}`, `New returned no handler`},
	{`{"mode": "panic"}`, `out of order`},
}

func TestTraefikConfig(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	pkg, err := compiler.Build(ctx, "testdata/config", compiler.WithWarnings(func(err error) { t.Errorf("warning: %v", err) }))
	check(t, err)
	server := newRigFor(t, pkg, kitPolicy()).server
	handler := cordonhttp.Middleware(server.Plugin("kit"))(http.NotFoundHandler())
	fields := func() []string {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
		if w.Code != http.StatusOK || w.Header().Get("Name") != "kit" {
			t.Fatalf("got %d, with the headers %v", w.Code, w.Header())
		}
		return strings.Split(w.Body.String(), "\n")
	}
	defaults := fields()
	changes := func() string {
		return strings.Join(slices.DeleteFunc(fields(), func(line string) bool { return slices.Contains(defaults, line) }), " ")
	}
	if !slices.Contains(defaults, "Text=default") {
		t.Fatalf("the defaults are %q", defaults)
	}

	for _, test := range acceptedSettings {
		if err := server.Configure(ctx, "kit", []byte(test[0])); err != nil {
			t.Errorf("%s: %v", test[0], err)
		} else if got := changes(); got != test[1] {
			t.Errorf("%s\ngot  %s\nwant %s", test[0], got, test[1])
		}
	}

	last := changes()
	for _, test := range refusedSettings {
		for _, err := range []error{
			server.Configure(ctx, "kit", []byte(test[0])),
			server.Install(ctx, "other", pkg, cordon.WithSettings([]byte(test[0]))),
		} {
			if !errors.Is(err, cordon.ErrSettingsInvalid) || len(err.Error()) > 1000 || !strings.Contains(strings.ReplaceAll(err.Error(), "plugin other", "plugin kit"), test[1]) {
				t.Errorf("%.80s\ngot  %.1000v\nwant %s", test[0], err, test[1])
			}
		}
	}
	if got := changes(); got != last {
		t.Errorf("refused settings changed %q to %q", last, got)
	}
}
