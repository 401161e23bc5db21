package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
	"github.com/spf13/pflag"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/embedded"
	"github.com/cordon/cordon/fleet/internal/fleettest"
	"github.com/cordon/cordon/fleet/internal/fleettest/contract"
	"github.com/cordon/cordon/internal/test/apilist"
)

// A screen is what a command writes, from any goroutine.
type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// A shell runs the command with no variable but the URL.
type shell struct {
	t   *testing.T
	url string
}

func (s shell) execute(ctx context.Context, stdout, stderr io.Writer, args ...string) int {
	a := &app{stdout: stdout, stderr: stderr, getenv: func(name string) string { return map[string]string{urlVariable: s.url}[name] }}
	return a.execute(ctx, args)
}

// run checks a command's status, and that its output matches a pattern and is safe for a terminal. It returns the standard output.
func (s shell) run(status int, pattern string, args ...string) string {
	s.t.Helper()
	var stdout, stderr screen
	got := s.execute(s.t.Context(), &stdout, &stderr, args...)
	all := stderr.String() + stdout.String()
	if got != status || !regexp.MustCompile(pattern).MatchString(all) || strings.ContainsAny(all, "\x1b\u009b\u202e") {
		s.t.Fatalf("%q gave the status %d and\n%s\nwant %d and %s", args, got, all, status, pattern)
	}
	return stdout.String()
}

func file(t *testing.T, data string) string {
	name := filepath.Join(t.TempDir(), "file")
	fleettest.Check(t, os.WriteFile(name, []byte(data), 0o600))
	return name
}

func decode[T any](t *testing.T, text string) (v T) {
	fleettest.Check(t, json.Unmarshal([]byte(text), &v))
	return v
}

// background runs a command until stop, which returns its status.
func (s shell) background(out io.Writer, args ...string) (stop func() int) {
	ctx, interrupt := context.WithCancel(s.t.Context())
	done := make(chan int, 1)
	go func() { done <- s.execute(ctx, out, out, args...) }()
	stop = sync.OnceValue(func() int {
		interrupt()
		return <-done
	})
	s.t.Cleanup(func() { stop() })
	return stop
}

func TestDev(t *testing.T) {
	t.Parallel()
	sh, out := shell{t: t}, new(screen)
	stop := sh.background(out, "dev", "--hosts", "2", "Greet", `"Ada"`)
	fleettest.Eventually(t, "dev says what to do", func() bool { return strings.Contains(out.String(), "Ctrl-C") })
	sh.url = regexp.MustCompile(`export CORDON_FLEET_URL=(nats://127\.0\.0\.1:\d+)`).FindStringSubmatch(out.String())[1]

	pkg := file(t, string(fleettest.Greeter(t)))
	sh.run(exitOK, `(?s)trying \w+ on dev-1, of 2 hosts.*hello is at \w{16}\n$`, "push", "--observe", "0", "hello", pkg)
	sh.run(exitOK, `hello +\w{16} +\w{12} +2/2`, "status")
	push := func(settings string, more ...string) []string {
		return append([]string{"push", "--observe=0", "--min-calls=5", "--settings", file(t, settings), "hello"}, more...)
	}
	good := decode[outcome](t, sh.run(exitOK, "", push("{\"word\": \"\u009b\u202eHi\"}", "--json")...))
	if good.Result != "stable" || decode[map[string]string](t, string(good.Version.Settings))["word"] != "\u009b\u202eHi" {
		t.Errorf("got %+v", good)
	}
	if bad := decode[outcome](t, sh.run(exitFailed, "calls failed", push(`{"word": ""}`, "--json")...)); bad.Result != "rolled-back" {
		t.Errorf("got %+v", bad)
	}
	sh.run(exitRefused, "dev-. refused it: .*settings.invalid", push(`{"\u001b[2J": 1}`)...)
	sh.run(exitRefused, "package.format", "push", "hello", file(t, "package main"))
	sh.run(exitRefused, "refused it: policy", "push", "--terms", file(t, `{"policy": {"grants": [{"capability": "store.write", "effects": ["HostStateWrite"]}]}}`), "hello")
	sh.run(exitUsage, "file: ", "push", "--terms", file(t, `{"rnak": 1}`), "hello")

	pushing := new(screen)
	interrupt := sh.background(pushing, push(`{"word": "slow"}`, "--observe=1h")...)
	fleettest.Eventually(t, "its trial begins", func() bool { return strings.Contains(pushing.String(), "trying") })
	sh.run(exitOK, "trying .* on dev-", "status", "hello")
	sh.run(exitRefused, "another push", push("{}")...)
	if status := interrupt(); status != exitInterrupted || !strings.Contains(pushing.String(), "rolled back") {
		t.Errorf("the interrupted push gave %d and\n%s", status, pushing)
	}

	status := decode[fleet.Status](t, sh.run(exitOK, "", "status", "--json"))
	if len(status.Hosts) != 2 || status.Plugins[0].Stable.ID != good.Version.ID {
		t.Errorf("got %+v", status)
	}
	sh.run(exitOK, "hello is at "+status.Plugins[0].History[0].ID, "rollback", "hello")
	fleettest.Eventually(t, "the hosts record the failures", func() bool {
		return decode[[]fleet.Usage](t, sh.run(exitOK, "", "usage", "--json", "hello"))[0].Failures[cordon.ErrKernelError] >= 5
	})
	sh.run(exitOK, `hello +2 +[1-9]`, "usage")
	sh.run(exitOK, "^$", "remove", "hello")
	sh.run(exitUsage, "nothing is known", "status", "hello")
	sh.run(exitUsage, "cordon-fleet init", "status", "--fleet", "typo")
	if status := stop(); status != exitOK || !strings.Contains(out.String(), "dev-2: uninstalled hello") {
		t.Errorf("dev gave %d and\n%s", status, out)
	}
}

func TestEvents(t *testing.T) {
	t.Parallel()
	sh := shell{t, fleettest.Start(t, embedded.Config{}).URL()}
	sh.run(exitFailed, "as many servers", "init", "--replicas", "3")
	sh.run(exitOK, "^$", "init")
	sh.run(exitOK, "^$", "init")
	nc, err := fleet.Connect(sh.url)
	fleettest.Check(t, err)
	defer nc.Close()
	f, err := fleet.New(nc, fleet.WithEvent[contract.Note](fleettest.Topic))
	fleettest.Check(t, err)
	host, err := cordon.NewHost()
	fleettest.Check(t, err)
	defer host.Close()
	m, err := f.Join("a", host, fleettest.Policy, fleet.AllowUnsigned(), fleet.WithEventRetries(1, time.Millisecond), fleet.WithServerOptions(cordon.WithTopics(fleettest.Topic)))
	fleettest.Check(t, err)
	for range 3 {
		fleettest.Check(t, fleet.Enqueue(t.Context(), f, contract.Note{}))
	}
	fleettest.Eventually(t, "they are set aside", func() bool { return strings.Contains(sh.run(exitOK, "", "status"), "0 queued, and 3 set aside") })
	fleettest.Check(t, m.Shutdown(t.Context()))

	sh.run(exitOK, `3 +\S+ +contract.Note +- +a +no plugin handles it`, "events")
	sh.run(exitOK, "^$", "events", "--drop", "2")
	sh.run(exitUsage, "no event 2", "events", "--drop", "2")
	sh.run(exitOK, "^$", "events", "--retry", "all")
	sh.run(exitOK, `^\[\]\n$`, "events", "--json")
	sh.run(exitOK, "2 queued", "status")
}

func TestCredentialsAndTLS(t *testing.T) {
	t.Parallel()
	s := fleettest.StartSecure(t)
	tls := func(args ...string) []string {
		return append(args, "--tls-ca", s.Cert, "--tls-cert", s.Cert, "--tls-key", s.Key)
	}
	sh := shell{t, s.OperatorURL}
	sh.run(exitFailed, "certificate", "init")
	sh.run(exitFailed, "Permissions Violation.*operator's credentials", tls("init", "--url", s.HostURL)...)
	sh.run(exitOK, "", tls("init")...)
	sh.run(exitOK, "hello is at", tls("push", "--skip-trial", "hello", file(t, string(fleettest.Greeter(t))))...)

	user, err := nkeys.CreateUser()
	fleettest.Check(t, err)
	public, _ := user.PublicKey()
	seed, _ := user.Seed()
	sh.url = fleettest.Start(t, embedded.Config{Configure: func(o *server.Options) {
		o.Nkeys, o.AuthTimeout = []*server.NkeyUser{{Nkey: public}}, 30
	}}).URL()
	sh.run(exitFailed, "Authorization Violation", "init")
	sh.run(exitOK, "", "init", "--nkey", file(t, string(seed)))
}

func TestCredentialsWithAJWT(t *testing.T) {
	t.Parallel()
	pair := func(keys nkeys.KeyPair, err error) (nkeys.KeyPair, string) {
		fleettest.Check(t, err)
		public, _ := keys.PublicKey()
		return keys, public
	}
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		fleettest.Check(t, err)
		return token
	}
	operator, operatorID := pair(nkeys.CreateOperator())
	account, accountID := pair(nkeys.CreateAccount())
	_, systemID := pair(nkeys.CreateAccount())
	user, userID := pair(nkeys.CreateUser())
	claims, resolver := jwt.NewAccountClaims(accountID), new(server.MemAccResolver)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
	fleettest.Check(t, resolver.Store(accountID, sign(claims, operator)))
	fleettest.Check(t, resolver.Store(systemID, sign(jwt.NewAccountClaims(systemID), operator)))
	sh := shell{t, fleettest.Start(t, embedded.Config{Configure: func(o *server.Options) {
		o.TrustedKeys, o.AccountResolver, o.SystemAccount, o.AuthTimeout = []string{operatorID}, resolver, systemID, 30
	}}).URL()}
	creds := func(by nkeys.KeyPair) string {
		seed, _ := user.Seed()
		text, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), by), seed)
		fleettest.Check(t, err)
		return file(t, string(text))
	}
	stranger, _ := pair(nkeys.CreateAccount())
	sh.run(exitFailed, "Authorization Violation", "init")
	sh.run(exitFailed, "Authorization Violation", "init", "--creds", creds(stranger))
	sh.run(exitOK, "", "init", "--creds", creds(account))
	sh.run(exitOK, "hello is at", "push", "--creds", creds(account), "--skip-trial", "hello", file(t, string(fleettest.Greeter(t))))
}

func TestWrongUsage(t *testing.T) {
	sh := shell{t: t} // with no URL, so that nothing connects
	sh.run(exitOK, "Exit status", "help")
	sh.run(exitUsage, "--url or CORDON_FLEET_URL", "status")
	sh.run(exitUsage, "(?s)unknown command.*status", "staus")
	sh.run(exitUsage, "see cordon-fleet push --help", "push")
	sh.run(exitUsage, "unknown flag", "status", "--jsn")
	sh.run(exitUsage, "cordon build", "push", "p", t.TempDir())
	sh.run(exitUsage, "one of --retry and --drop", "events", "4")
	sh.run(exitUsage, "not an event's ID", "events", "--drop", "x")
	sh.run(exitUsage, "is not JSON", "dev", "Greet", "Ada")
	sh.run(exitUsage, "file: ", "dev", "--trust", file(t, "no key"))
}

func TestCommandLineAPI(t *testing.T) {
	var facts []string
	for _, cmd := range new(app).rootCommand().Commands() {
		facts = append(facts, cmd.CommandPath())
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			facts = append(facts, fmt.Sprintf("%s --%s %s, default %q", cmd.CommandPath(), f.Name, f.Value.Type(), f.DefValue))
		})
	}
	apilist.Check(t, "command.txt", facts)
}
