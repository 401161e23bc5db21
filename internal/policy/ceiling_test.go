package policy

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

func parsed(t *testing.T, text string) (p Policy) {
	t.Helper()
	if err := p.UnmarshalJSON([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestFit(t *testing.T) {
	c := Ceiling{Open: []string{"web.*"}, Policy: parsed(t, `{"limits": {"fuel": 100, "memory": "8MiB"}, "grants": [
		{"capability": "a.*", "effects": ["Time", "Random"]},
		{"capability": "a.files", "effects": ["Time"], "params": {"root": "/srv"}},
		{"capability": "b.*", "effects": ["Time"], "quota": 5},
		{"capability": "web.get", "effects": ["Network"], "params": {"host": "one"}}]}`)}
	usual := Policy{}.With(Fuel, 50)
	fitted, err := c.Fit(parsed(t, `{"grants": [
		{"capability": "a.*", "effects": ["*"]},
		{"capability": "b.*", "effects": ["Time"], "quota": 9},
		{"capability": "web.get", "effects": ["Network"], "params": {"host": "two"}}]}`), usual)
	want := parsed(t, `{"limits": {"fuel": 50, "memory": "8MiB"}, "grants": [
		{"capability": "a.*", "effects": ["Cpu", "Allocates", "Time", "Random"]},
		{"capability": "a.files", "effects": ["Cpu", "Allocates", "Time"], "params": {"root": "/srv"}},
		{"capability": "b.*", "effects": ["Time"], "quota": 5},
		{"capability": "web.get", "effects": ["Network"], "params": {"host": "two"}}]}`)
	if err != nil || fitted.Hash() != want.Hash() {
		text, _ := fitted.MarshalJSON()
		t.Errorf("got %s, %v", text, err)
	}
	for text, want := range map[string]string{
		`{"allowAsync": true}`:                                             "async",
		`{"limits": {"fuel": 101}}`:                                        "limit fuel",
		`{"grants": [{"capability": "*"}]}`:                                "grants *",
		`{"grants": [{"capability": "a.b", "effects": ["Network"]}]}`:      "effect Network",
		`{"grants": [{"capability": "a.files", "params": {"root": "/"}}]}`: "other parameters",
		`{"grants": [{"capability": "a.b", "params": {"root": "/"}}]}`:     "other parameters",
		`{"grants": [{"capability": "b.c"}]}`:                              "counts together",
	} {
		if _, err := c.Fit(parsed(t, text), usual); diag.CodeOf(err) != diag.PolicyCeiling || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// Whatever is asked, each capability ends with no more than either side allows it.
func TestFitNeverWidens(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	patterns := []string{"*", "a.*", "a.b.*", "a.b.c", "a.d", "e"}
	some := func() (p Policy) {
		for range random.IntN(4) {
			g := Grant{Capability: patterns[random.IntN(len(patterns))], Effects: []ir.Effects{ir.Time, ir.Time | ir.Random, ir.AllEffects}[random.IntN(3)]}
			switch random.IntN(6) {
			case 0:
				g.Params = []byte{byte('1' + random.IntN(2))}
			case 1:
				g.Quota = new(random.Int64N(9))
			case 2:
				g.Until = time.Unix(random.Int64N(9), 0)
			}
			p = p.WithGrant(g)
		}
		return p
	}
	compared := 0
	for range 20_000 {
		c, asked := Ceiling{Policy: some()}, some()
		fitted, err := c.Fit(asked, Policy{})
		for _, capability := range []string{"a.b.c", "a.b.x", "a.d", "a.x", "e", "x"} {
			g, granted := fitted.GrantFor(capability)
			if err != nil || !granted {
				continue
			}
			compared++
			for i, side := range []Policy{c.Policy, asked} {
				most, ok := side.GrantFor(capability)
				if !ok || g.Effects&^most.Effects&^InsideEffects != 0 || i == 0 && !bytes.Equal(g.Params, most.Params) ||
					most.Quota != nil && (g.Quota == nil || *g.Quota > *most.Quota) || !most.Until.IsZero() && (g.Until.IsZero() || g.Until.After(most.Until)) ||
					most.Params != nil && !bytes.Equal(g.Params, most.Params) {
					t.Fatalf("%s has %+v, from %+v within %+v", capability, g, asked.grants, c.Policy.grants)
				}
			}
		}
	}
	if compared < 1000 {
		t.Errorf("only %d grants were compared", compared)
	}
}
