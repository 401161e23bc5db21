package bindings_test

import (
	"bufio"
	"errors"
	"io"
	"log/slog"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/clock"
	"github.com/cordon/cordon/bindings/log"
)

func TestLog(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	r := newRig(t, log.Bindings(slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{Level: slog.LevelDebug}))))
	variable := regexp.MustCompile(`(?m)^time=\S+ | run=[0-9a-f]+-\d+`)
	logged := func() string {
		defer out.Reset()
		return variable.ReplaceAllString(out.String(), "")
	}
	// Neither the clock nor the console is granted.
	policy := func(level slog.Level) cordon.Policy {
		return cordon.NewPolicy().Grant(log.Capability, cordon.HostStateWrite, cordon.GrantParams(log.Grant{Level: level}))
	}

	lines := []string{
		`level=INFO msg="3 apples" plugin=log`,
		`level=INFO msg="p: log.go:21: one\\nlevel=ERROR \\x1b[2J" plugin=log`,
		`level=DEBUG msg=detail plugin=log`,
		`level=WARN msg=kinds plugin=log attrs.n=-1 attrs.u=2 attrs.f=0.5 attrs.ok=true attrs.d=1s attrs.t=1970-01-01T00:00:00Z ` +
			`attrs.err=no attrs.s=hidden attrs.v={A:1} attrs.g.plugin=other`,
		`level=ERROR msg=nested plugin=log attrs.a=1 attrs.g.b=2 attrs.g.c=3`,
		`level=ERROR msg=loud plugin=log attrs.plugin=other`,
	}
	for level, want := range map[slog.Level][]string{
		slog.LevelDebug: lines, slog.LevelInfo: slices.Concat(lines[:2], lines[3:]), slog.LevelError: lines[4:],
	} {
		_, err := r.start(t, "log", policy(level)).Call(t.Context(), "Log")
		must(t, err)
		if got, want := logged(), strings.Join(want, "\n")+"\n"; got != want {
			t.Errorf("at level %v, got\n%swant\n%s", level, got, want)
		}
		r.wantAudit(t, "log ok", "log ok")
	}

	_, err := r.start(t, "log", policy(0).WithMaxOutput(10_000)).Call(t.Context(), "Flood")
	if n := len(logged()); !errors.Is(err, cordon.ErrLimitOutput) || n == 0 || n > 10_000 {
		t.Errorf("a flood wrote %d bytes, and ended with %v", n, err)
	}

	in, other := r.start(t, "log", policy(0)), r.start(t, "log", policy(0))
	_, err = in.Call(t.Context(), "Fatal")
	if !errors.Is(err, cordon.ErrKernelFatal) || !strings.Contains(err.Error(), "log.Fatal: cannot go on") || in.Err() == nil {
		t.Errorf("log.Fatal gave %v", err)
	}
	if got, want := logged(), "level=INFO msg=\"cannot go on\" plugin=log\n"; got != want {
		t.Errorf("log.Fatal wrote %q, want %q", got, want)
	}
	_, err = other.Call(t.Context(), "Log")
	must(t, err)

	if _, err := r.Load(t.Context(), build(t, "log"), policy(100)); !errors.Is(err, cordon.ErrPolicyGrant) {
		t.Errorf("a level above error: %v", err)
	}
}

func TestOwnLoggersMatchGo(t *testing.T) {
	t.Parallel()
	want, err := exec.CommandContext(t.Context(), "go", "run", "testdata/ownlog.go").Output()
	must(t, err)
	var got strings.Builder
	r := newRig(t, slices.Concat(log.Bindings(nil), clock.Bindings()), cordon.WithConsole(&got, nil))
	_, err = r.start(t, "ownlog", cordon.NewPolicy().Grant("*", cordon.AllEffects)).Call(t.Context(), "main")
	if err != nil || got.String() != string(want) {
		t.Errorf("error %v, and output\n%swant\n%s", err, &got, want)
	}
}

func TestPluginForgesNoFieldOfTheHosts(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	byKeyAlone := func(_ []string, a slog.Attr) slog.Attr {
		switch a.Key {
		case slog.LevelKey:
			return slog.String("severity", a.Value.Any().(slog.Level).String())
		case slog.TimeKey:
			return slog.Bool("dated", !a.Value.Time().IsZero())
		case slog.SourceKey:
			return slog.String("file", a.Value.Any().(*slog.Source).File)
		case slog.MessageKey:
			a.Key = "message"
		case "run":
			return slog.Attr{}
		}
		return a
	}
	r := newRig(t, log.Bindings(slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{ReplaceAttr: byKeyAlone}))))
	plugin, err := r.Load(t.Context(), build(t, "log"), cordon.NewPolicy().Grant(log.Capability, cordon.HostStateWrite))
	must(t, err)
	for _, key := range []string{"level", "time", "source", "msg"} {
		in, err := plugin.NewInstance(t.Context())
		must(t, err)
		out.Reset()
		_, err = in.Call(t.Context(), "Attr", key)
		want := "dated=true severity=INFO message=real package=" + plugin.Name() + " attrs." + key + "_=12 attrs.g." + key + "_=13\n"
		if err != nil || out.String() != want {
			t.Errorf("got %q and %v, want %q", &out, err, want)
		}
	}
}

func TestStalledLogHoldsUpNoCall(t *testing.T) {
	t.Parallel()
	unread, w := io.Pipe()
	defer unread.Close()
	r := newRig(t, log.Bindings(slog.New(slog.NewTextHandler(w, nil))))
	_, err := r.start(t, "log", cordon.NewPolicy().Grant(log.Capability, cordon.HostStateWrite)).Call(t.Context(), "Log")
	must(t, err)
	first, err := bufio.NewReader(unread).ReadString('\n')
	if must(t, err); !strings.Contains(first, "3 apples") {
		t.Errorf("the log begins with %q", first)
	}
}
