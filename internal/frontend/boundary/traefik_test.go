package boundary

import (
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/ir"
)

const (
	traefikStart = `package p
import ("context"; "net/http")
type Config struct{ A int }
type H struct{ http.Handler }
var _ context.Context
`
	createConfig = "func CreateConfig() *Config { return nil }\n"
	newHandler   = "func New(context.Context, http.Handler, *Config, string) (http.Handler, error) { panic(0) }\n"
)

func TestTraefikSignatures(t *testing.T) {
	for _, src := range []string{
		createConfig + newHandler + "func Helper() {}\nfunc Callback(func()) {}",
		createConfig + "func New(context.Context, http.Handler, *Config, string) *H { panic(0) }",
		createConfig + "func New(any, http.Handler, any, string, ...int) (any, error) { panic(0) }",
		createConfig + "var New func(context.Context, http.Handler, *Config, ...string) (http.HandlerFunc, error)",
		"func CreateConfig() Config { panic(0) }\nfunc New(context.Context, http.Handler, Config, string) (H, error) { panic(0) }",
		"type M map[string][]*M\nfunc CreateConfig() *M { panic(0) }\nfunc New(context.Context, http.Handler, *M, string) H { panic(0) }",
		`type P *P
type G[T any] struct { X T; *G[T]; a; b; c ` + "`mapstructure:\",squash\"`" + `; P P; C chan int; U uintptr; K map[[1]any]error }
type a struct{ Same int }
type b struct{ Same int }
type c struct{ X string; *a }
func CreateConfig() *G[int] { panic(0) }
func New(context.Context, http.Handler, *G[int], string) H { panic(0) }`,
	} {
		_, entry, err := generate(t, traefikStart+src)
		if err != nil {
			t.Errorf("%s\ngot %v", src, err)
			continue
		}
		if e := entry.Exports; len(e) != 2 || e[0].Duty.Role != ir.RoleConfig || e[1].Duty.Role != ir.RoleMiddleware ||
			entry.Scheduler != ir.RoleConcurrent || len(entry.Skipped) > 0 {
			t.Errorf("%s\nexports %q, scheduler %s, skipped %v", src, exports(entry), entry.Scheduler, entry.Skipped)
		}
	}
}

func TestTraefikRefusals(t *testing.T) {
	for _, test := range []struct{ src, want string }{
		{newHandler, "p.go:6:6: build.directive: package p is not a Traefik middleware: it has no function CreateConfig; add func CreateConfig"},
		{"func CreateConfig() (*Config, error) { panic(0) }\n" + newHandler, "CreateConfig has the wrong signature; write func CreateConfig() *Config"},
		{createConfig + "func New(context.Context, http.Handler, Config, string) H { panic(0) }", "New does not take a context, a handler, a *p.Config and a name; write func New("},
		{createConfig + "func New(http.Handler, *Config) H { panic(0) }", "New does not take"},
		{createConfig + "func New(context.Context, http.Handler, *Config, string) *Config { panic(0) }", "New does not return a handler"},
		{createConfig + "func New(context.Context, http.Handler, *Config, string) (H, bool) { panic(0) }", "something other than an error"},
		{createConfig + "type P struct{ N int }\nfunc (*P) Provide() {}\nfunc New(context.Context, *Config, string) (*P, error) { panic(0) }", "it is a provider"},
		{createConfig + newHandler + "//cordon:settings\nvar S Config", "cannot have //cordon:settings too; move the fields of S"},
		{createConfig + newHandler + "//cordon:http\nfunc Wrap(h http.Handler) http.Handler { return h }", "cannot have //cordon:http too; remove the directive"},
	} {
		if _, _, err := generate(t, traefikStart+test.src); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s\ngot %v\nwant %s", test.src, err, test.want)
		}
	}
}

// The names are common, so a package that has other uses still builds.
func TestTraefikLookAlikes(t *testing.T) {
	_, entry, err := generate(t, traefikStart+createConfig+"func New(c *Config) int { return c.A }")
	if err != nil || len(entry.Exports) != 2 || len(entry.Skipped) > 0 || entry.Scheduler != ir.RoleScheduler {
		t.Errorf("with an ordinary New: got %+v, %v", entry, err)
	}
	_, entry, err = generate(t, traefikStart+newHandler+"func Other() {}")
	if err != nil || len(entry.Exports) != 1 || len(entry.Skipped) != 1 || !strings.Contains(entry.Skipped[0].Message, "no function CreateConfig") {
		t.Errorf("with another export: got %+v, %v", entry, err)
	}
}
