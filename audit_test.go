package cordon_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/testdata/api"
)

const (
	called  = cordon.KindBindingCall
	refused = cordon.KindRefusal
	limited = cordon.KindLimit
	summary = cordon.KindRunSummary
)

func TestEventFields(t *testing.T) {
	s := newStore()
	s.put.Audit, s.put.Resource = cordon.AuditResources, "key:{0}"
	var sink recorder
	plugin := load(t, built("client"), grantAll, s.option(), cordon.WithAuditSink(&sink))
	in := instantiate(t, plugin)
	var used cordon.Usage
	before := time.Now()
	call(t, in, "Put", "colour", "never recorded", cordon.WithUsage(&used))
	events := sink.take(t, called, summary)

	want := cordon.AuditEvent{
		RunID: events[0].RunID, Outcome: cordon.OutcomeOK, Export: "Put",
		Plugin: plugin.Name(), PackageHash: plugin.Manifest().Hash, PolicyHash: grantAll.Hash(),
	}
	wants := []cordon.AuditEvent{want, want}
	wants[0].Kind, wants[0].Resource = called, "key:colour"
	wants[0].Binding, wants[0].Capability, wants[0].Effects = s.put.ID, "store.write", cordon.HostStateWrite
	wants[1].Kind, wants[1].Usage = summary, used
	for i, e := range events {
		if e.Start.Before(before) || e.Duration < 0 || e.Start.Add(e.Duration).After(time.Now()) {
			t.Errorf("event %d starts at %v and lasts %v", i, e.Start, e.Duration)
		}
		wants[i].Sequence, wants[i].Start, wants[i].Duration = int64(i+1), e.Start, e.Duration
		if !reflect.DeepEqual(e, wants[i]) {
			t.Errorf("got  %+v\nwant %+v", e, wants[i])
		}
	}
	equal(t, used.HostCalls, 1)

	ids := map[string]bool{want.RunID: true}
	for _, in := range []*cordon.Instance{in, instantiate(t, plugin)} {
		call(t, in, "Sizes", "", 0)
		ids[sink.take(t, summary)[0].RunID] = true
	}
	equal(t, len(ids), 3)
}

func TestAuditLevels(t *testing.T) {
	var sink recorder
	s := newStore()
	call(t, start(t, "client", grantAll, s.option(), cordon.WithAuditSink(&sink)), "Sizes", "an argument", 3)
	if events := sink.take(t, called, called, called, summary); strings.Contains(fmt.Sprint(events), "an argument") {
		t.Errorf("an argument was recorded: %+v", events)
	}

	s.size.Audit = cordon.AuditSummary
	in := start(t, "client", grantAll, s.option(), cordon.WithAuditSink(&sink))
	for _, n := range []int{3, 2} {
		call(t, in, "Sizes", "k", n)
		equal(t, sink.take(t, called, summary)[0].Fields["calls"], fmt.Sprint(n))
	}
	call(t, in, "Sizes", "k", 0)
	sink.take(t, summary)

	fail := false
	pure := cordon.Binding{ID: "test.f", Func: func() {
		if fail {
			panic("boom")
		}
	}}
	pkg := assembled(t, strings.Replace(oneExtern, ", capability a.b.c, effects Cpu|Allocates|Time|Network", "", 1))
	in = instantiate(t, load(t, pkg, cordon.Policy{}, cordon.WithBindings(pure), cordon.WithAuditSink(&sink)))
	call(t, in, "F")
	sink.take(t, summary)
	fail = true
	wantError(t, failure(t, in, "F"), cordon.ErrBindingPanic)
	equal(t, sink.take(t, called, summary)[0].Code, cordon.ErrBindingPanic)
}

func TestResourceTemplate(t *testing.T) {
	b := mirror()
	b.Audit, b.Resource = cordon.AuditResources, "{0.ID} {0.Scalars.Int8} {0.Scalars.Level} {0.Scalars.Bool} {0.Scalars.Float32} {0.Scalars.Label}!"
	var sink recorder
	e := api.Everything{ID: api.UUID{0: 0xab, 15: 1}, Scalars: api.Scalars{Int8: -3, Level: 4, Bool: true, Float32: 0.1, Label: "x"}}
	call(t, start(t, "echo", grantAll, cordon.WithBindings(b), cordon.WithAuditSink(&sink)), "Relay", e, nil)
	equal(t, sink.take(t, called, summary)[0].Resource, "ab000000-0000-0000-0000-000000000001 -3 4 true 0.1 x!")
}

func TestBindingWritesItsOwnEvents(t *testing.T) {
	s := newStore()
	s.put.Func = func(ctx context.Context, keys, _ string) error {
		for key := range strings.FieldsSeq(keys) {
			forged := cordon.AuditEvent{Kind: summary, Binding: "other", Effects: cordon.Network, Resource: key, Fields: map[string]string{"apiKey": "k", "rows": "2"}}
			check(t, cordon.HostCallFrom(ctx).Audit(forged))
		}
		if keys == "bad" {
			return errSecret
		}
		return nil
	}
	var sink recorder
	in := start(t, "client", grantAll, s.option(), cordon.WithAuditSink(&sink))
	call(t, in, "Put", "a b", "")
	e := sink.take(t, called, called, summary)[1]
	equal(t, fmt.Sprint(e.Sequence, " ", e.Binding, " ", e.Effects, " ", e.Resource, " ", e.Fields), "2 host.api.Store.Put HostStateWrite b map[apiKey:[redacted] rows:2]")
	call(t, in, "Put", "", "")
	sink.take(t, called, summary)
	wantError(t, failure(t, in, "Put", "bad", ""), cordon.ErrKernelError)
	equal(t, sink.take(t, called, called, summary)[1].Outcome, cordon.OutcomeFailed)
}

func TestRefusalsAndLimitsAreEvents(t *testing.T) {
	var sink recorder
	host := newHost(t, newStore().option(), cordon.WithAuditSink(&sink))
	describe := func(e cordon.AuditEvent) string {
		return fmt.Sprint(e.Outcome, " ", e.Code, " ", e.Binding, " ", e.Capability)
	}

	_, err := host.Load(t.Context(), []byte("not a package"), grantAll)
	wantError(t, err, cordon.ErrPackageFormat)
	equal(t, describe(sink.take(t, refused)[0]), "denied package.format  ")

	_, err = host.Load(t.Context(), built("client"), grantAll.Grant("store.write", 0))
	wantError(t, err, cordon.ErrPolicyDenied)
	equal(t, describe(sink.take(t, refused)[0]), "denied policy.denied host.api.Store.Put store.write")

	plugin, err := host.Load(t.Context(), built("client"), grantAll.WithMaxHostCalls(1))
	check(t, err)
	wantError(t, failure(t, instantiate(t, plugin), "Sizes", "k", 2), cordon.ErrLimitHostCalls)
	for _, e := range sink.take(t, called, limited, summary)[1:] {
		equal(t, describe(e), "stopped limit.hostcalls  ")
	}

	check(t, plugin.Revoke("*"))
	wantError(t, failure(t, instantiate(t, plugin), "Get", "k"), cordon.ErrPolicyRevoked)
	equal(t, describe(sink.take(t, refused, summary)[0]), "denied policy.revoked host.api.Store.Get store.read")
}

func TestFailingSink(t *testing.T) {
	errFull := errors.New("disk full")
	failing := cordon.WithAuditSink(cordon.AuditFunc(func(context.Context, cordon.AuditEvent) error { return errFull }))
	panicking := cordon.WithAuditSink(cordon.AuditFunc(func(context.Context, cordon.AuditEvent) error { panic("disk full") }))
	for _, level := range []cordon.AuditLevel{cordon.AuditSummary, cordon.AuditCalls} {
		for i, sink := range []cordon.HostOption{failing, panicking} {
			s := newStore()
			s.put.Audit = level
			in := start(t, "client", grantAll, s.option(), sink)
			call(t, in, "Get", "reading goes on")
			err := failure(t, in, "Put", "k", "v")
			wantError(t, err, cordon.ErrAuditFailed, "disk full")
			equal(t, errors.Is(err, errFull), i == 0)
		}
	}

	s := newStore()
	s.put.Func = func(ctx context.Context, _, _ string) error {
		wantError(t, cordon.HostCallFrom(ctx).Audit(cordon.AuditEvent{}), cordon.ErrAuditFailed)
		return nil
	}
	wantError(t, failure(t, start(t, "client", grantAll, s.option(), failing), "Put", "k", "v"), cordon.ErrAuditFailed)
}

func TestPluginTextIsRedactedAndCannotForgeARecord(t *testing.T) {
	s := newStore()
	s.get.Resource = "url:{0}"
	s.get.Func = func(key string) (string, error) { return "", errors.New("cannot get " + key) }
	var sink recorder
	in := start(t, "client", grantAll, s.option(), cordon.WithAuditSink(&sink))
	wantError(t, failure(t, in, "Get", "https://bob:hunter2@example.com/?token=hunter2\nlevel=INFO msg=RunSummary\x1b[2J\u2028"), cordon.ErrKernelError)
	events := sink.take(t, called, summary)
	equal(t, events[0].Resource, `url:https://[redacted]@example.com/?token=[redacted]\nlevel=INFO msg=RunSummary\x1b[2J\u2028`)
	if text := fmt.Sprintf("%+v", events); strings.Contains(text, "hunter2") || strings.ContainsAny(text, "\n\x1b\u2028") {
		t.Errorf("the events are %q", text)
	}
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestSlogSink(t *testing.T) {
	logTo := func(w io.Writer) cordon.HostOption {
		return cordon.WithAuditSink(cordon.SlogSink(slog.New(slog.NewJSONHandler(w, nil))))
	}
	s := newStore()
	s.get.Resource = "key:{0}"
	s.get.Func = func(string) (string, error) { return "", errSecret }
	var log bytes.Buffer
	in := start(t, "client", grantAll, s.option(), logTo(&log))
	log.Reset()
	call(t, in, "Peek", "k")
	var got []string
	for line := range bytes.Lines(log.Bytes()) {
		var r struct {
			Level, Msg, Binding, Resource, Code string
			Seq                                 int
			Usage                               struct{ HostCalls int }
		}
		check(t, json.Unmarshal(line, &r))
		got = append(got, fmt.Sprint(r))
	}
	equal(t, strings.Join(got, "\n"), "{WARN BindingCall host.api.Store.Get key:k binding.failed 1 {0}}\n{INFO RunSummary    2 {1}}")

	wantError(t, failure(t, start(t, "client", grantAll, s.option(), logTo(brokenWriter{})), "Put", "k", "v"), cordon.ErrAuditFailed)
}
