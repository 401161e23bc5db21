package servertest

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon"
)

// A view mirrors the plugin's.
type view struct {
	Name    string
	Range   struct{ Low, High int }
	Words   []string
	Weights map[string]float64
	Timeout time.Duration
	Since   time.Time
	Limit   *uint8
	Hidden  int
}

func (r *rig) show(name string) (v view) {
	r.t.Helper()
	_, err := r.Plugin(name).Call(r.ctx, "Show", cordon.WithResults(&v))
	check(r.t, err)
	return v
}

const defaults = "{default {1 9} [a b] map[x:1] 1s 0001-01-01 00:00:00 +0000 UTC <nil> 42}"

func TestSettingsOverlayTheDefaults(t *testing.T) {
	r := newRig(t)
	client := r.start("p", one())
	r.counts(client, "v1#1")
	same(t, r.show("p"), defaults)
	for _, test := range [][2]string{
		{`{"range": {"High": 1e3}, "words": [], "Weights": {"y": 0.5}, "timeout": "1m30s", "since": "2020-01-02T03:04:05Z"}`,
			"{default {1 1000} [] map[y:0.5] 1m30s 2020-01-02 03:04:05 +0000 UTC <nil> 42}"},
		{"\uFEFF{\r\n\t\"name\": \"\",\r\n\t\"timeout\": 0\r\n}\r\n", "{ {1 9} [a b] map[x:1] 0s 0001-01-01 00:00:00 +0000 UTC <nil> 42}"},
		{`{"name": null, "range": null}`, defaults},
		{`{}`, defaults},
	} {
		check(t, r.Configure(r.ctx, "p", []byte(test[0])))
		same(t, r.show("p"), test[1])
		r.logged("p:configured")
	}
	check(t, r.Configure(r.ctx, "p", []byte(`{"limit": 255}`)))
	same(t, *r.show("p").Limit, "255")
	r.counts(client, "v1#2")
}

func TestBadSettingsChangeNothing(t *testing.T) {
	r := newRig(t)
	client := r.start("p", one())
	r.counts(client, "v1#1")
	for text, want := range map[string]string{
		``:                                     "are empty",
		"\xff\xfe{\x00}\x00":                   "UTF-8",
		"{\n\"name\": \"x\",\n}":               "line 3",
		`{"name": "x"} {}`:                     "not JSON",
		`["x"]`:                                "must be an object",
		`null`:                                 "must be an object",
		`{"name": "x", "title": 1}`:            `"title", which one.Settings does not have; it has OnStart, OnStop, OnValidate, name, range,`,
		`{"name": "x", "Derive": 1}`:           `"Derive"`,
		`{"name": "x", "private": 1}`:          `"private"`,
		`{"name": "x", "name": "y"}`:           `"name" twice`,
		`{"name": "x", "Name": "y"}`:           `both "Name" and "name"`,
		`{"weights": {"a": 1, "a": 2}}`:        `"a" twice`,
		`{"name": "x", "range": {"Low": "1"}}`: `settings.range.Low must be int, not the string "1"`,
		`{"name": "x", "range": {"Low": 1.5}}`: "not 1.5",
		`{"name": "x", "words": ["a", 1]}`:     "settings.words[1] must be string",
		`{"since": "2020-01-02 03:04"}`:        `a time such as "2030-12-31T23:59:00+01:00"`,
		`{"timeout": "3 days"}`:                `a duration such as "500ms"`,
		`{"limit": 256}`:                       "must be uint8, not 256",
		`{"timeout": 30}`:                      `a duration such as "500ms"`,
		`{"name": "x", "range": {"Low": 10}}`:  "rejects its settings: the range is upside down",
		`{"name": "x", "OnValidate": "panic"}`: "kernel.panic",
	} {
		wantError(t, r.Configure(r.ctx, "p", []byte(text)), cordon.ErrSettingsInvalid, want)
		wantError(t, r.Install(r.ctx, "p", one(), settings(text)), cordon.ErrSettingsInvalid, want)
	}
	same(t, r.show("p"), defaults)
	r.counts(client, "v1#2")
	r.logged("")

	wantError(t, r.Configure(r.ctx, "q", []byte("{}")), cordon.ErrServerUnknown)
	r.start("q", two(), settings(" { } "))
	wantError(t, r.Configure(r.ctx, "q", []byte(`{"a": 1}`)), cordon.ErrSettingsInvalid, "has no settings")
}

func TestSettingsLandBetweenCalls(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		r.start("p", one(), cordon.WithPooledInstances(2))
		spans := make(chan string, 3)
		span := func() {
			go func() { spans <- fmt.Sprint(r.Plugin("p").Call(r.ctx, "Span", "wait")) }()
			synctest.Wait()
		}
		span()
		span()
		check(t, r.Configure(r.ctx, "p", []byte(`{"range": {"Low": 20, "High": 30}}`)))
		close(r.release)
		same(t, <-spans+<-spans, "[1 9] <nil>[1 9] <nil>")
		r.release = make(chan struct{})
		span()
		span()
		close(r.release)
		same(t, <-spans+<-spans, "[20 30] <nil>[20 30] <nil>")
	})
}

func TestInstanceThatCannotTakeSettingsIsReplaced(t *testing.T) {
	r := newRig(t)
	client := r.start("p", one())
	r.counts(client, "v1#1")
	check(t, r.Configure(r.ctx, "p", []byte(`{"name": "new", "OnValidate": "used"}`)))
	same(t, r.show("p").Name, "new")
	r.logged("p:configured p:state-lost:settings.invalid")
}

func TestInstanceThatRejectsSettingsIsStopped(t *testing.T) {
	r := newRig(t)
	client := r.start("p", one(), hooks)
	r.counts(client, "v1#1")
	check(t, r.Configure(r.ctx, "p", []byte(`{"OnValidate": "unused"}`)))
	r.counts(client, "v1#1")
	r.logged("p:configured p>stop p:state-lost:settings.invalid")
}
