package rules_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/apierr"
	"github.com/cordon/cordon/internal/rules"
)

func hostWithRules(opts ...cordon.HostOption) error {
	for _, id := range []string{"host.billing.API.Refund", "mail.send"} {
		opts = append(opts, cordon.WithBindings(cordon.Binding{ID: id, Capability: "c", Effects: cordon.HostStateRead, Audit: cordon.AuditCalls, Func: func() {}}))
	}
	host, err := cordon.NewHost(opts...)
	if err != nil {
		return err
	}
	return host.Close()
}

// readers gives the errors for one rule, on the second line: a host's and a command's.
func readers(rule string) (host, command error) {
	text := "@default\n" + rule
	_, command = rules.Parse("rules", text)
	return hostWithRules(cordon.WithRules(text)), command
}

func wantInvalid(t *testing.T, rule string, err error, want string) {
	t.Helper()
	if !errors.Is(apierr.Outward(err), cordon.ErrRulesInvalid) || !strings.HasPrefix(err.Error(), "rules:2: ") || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %s", rule, err, want)
	}
}

func TestDenialOfNothing(t *testing.T) {
	const sdk = "github.com/cordon/cordon/kernel"
	for rule, want := range map[string]string{
		"!net/URL.*":                "write !net/url.*",
		"!net/ulr.*":                "write !net/url.*",
		"!url.*":                    "write !net/url.*",
		"!net/url.queryEscape":      "write !net/url.QueryEscape",
		"-net/url.*":                "write !net/url.*",
		"!url.Prase":                "write !net/url.Parse",
		"!net/url.query*":           "write !net/url.Query*",
		"!net/url.Hostname":         "write !net/url.URL.Hostname",
		"!net/url/*":                "write !net/url.*",
		"!container.*":              "write !container/*",
		"!rand.*":                   "write !math/rand.* or !crypto/rand.*",
		"!regex.*":                  "write !regexp.*",
		"!kernel/web.*":             "write !" + sdk + "/web.*",
		"!strings.(*Builder).len":   "write !strings.Builder.Len",
		"!os.FileMode":              "write !io/fs.FileMode",
		"!os.FileInfo.Size":         "write !io/fs.FileInfo.Size",
		"!bufio.ReadWriter.Discard": "write !bufio.Reader.Discard",
		"!math.MaxInt64":            "not to constants",
		"!fmt.newPrinter":           "exported",
		"!gopkg.in/yaml.v3.*":       "other modules",
		"!console.write":            "write !cordon.console.write",
		"!extern:cordon.clok.*":     "write !cordon.clock.*",
		"!extern:net/url.*":         "write !net/url.*",
	} {
		host, command := readers(rule)
		wantInvalid(t, rule, host, want)
		wantInvalid(t, rule, command, want)
	}
}

// Only a host knows its bindings.
func TestDenialOfNoBinding(t *testing.T) {
	for rule, want := range map[string]string{
		"!host.billing.API.Refnud":        "write !host.billing.API.Refund",
		"!extern:host.billing.api.refund": "write !host.billing.API.Refund",
		"!host.billing.Refund":            "write !host.billing.API.Refund",
		"!billing.*":                      "write !host.billing.*",
		"!host.payments.*":                "!extern:host.payments.* if it is for a binding that is registered elsewhere",
		"!bank.Account.Read":              "denies nothing",
	} {
		host, command := readers(rule)
		wantInvalid(t, rule, host, want)
		if command != nil {
			t.Errorf("%s: %v", rule, command)
		}
	}
}

func TestSoundDenials(t *testing.T) {
	for rule := range strings.FieldsSeq(`* *.Must* net/* net/url.URL.Host hash.Hash.Write net/http.noBody.Read sync/atomic.Pointer.Load
		os/exec.* syscall.* unsafe.* plugin.Open reflect.MakeFunc runtime.SetFinalizer testing.* uuid.* encoding/json/v2.Marshal intrinsic.*
		github.com/cordon/cordon/kernel/typelib.* cordon.web.* extern:cordon.console.write extern:*
		host.billing.API.Refund host.* *.Refund extern:host.payments.* extern:mail.*`) {
		if err := errors.Join(readers("!" + rule)); err != nil {
			t.Error(err)
		}
	}
	// The first is also the name of a package, and the second is for a kind of binding that the host has none of.
	if err := hostWithRules(cordon.WithRules("!mail.*")); err != nil {
		t.Error(err)
	}
	host, err := cordon.NewHost(cordon.WithRules("!host.billing.API.Refund"))
	if err != nil {
		t.Fatal(err)
	}
	_ = host.Close()
}

func TestLaterRulesUndoNoDenial(t *testing.T) {
	err := hostWithRules(cordon.WithRules("@default\n!regexp.*"), cordon.WithRules("@default\nreflect.*"))
	if !errors.Is(err, cordon.ErrRulesInvalid) || !strings.Contains(err.Error(), "!regexp.*") {
		t.Errorf("got %v", err)
	}
	if err := hostWithRules(cordon.WithRules("*\n!regexp.*"), cordon.WithRules("!regexp.*")); err != nil {
		t.Error(err)
	}
}
