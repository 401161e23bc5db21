// Package cordonhttp serves HTTP through plugins, as middleware or as handlers.
//
//	host, err := cordon.NewHost(cordon.WithBindings(cordonhttp.Bindings()...))
//	server, err := cordon.NewServer(host, cordonhttp.Grant(cordon.NewPolicy()))
//	err = server.Install(ctx, "auth", packageBytes, cordon.WithSettings(settings))
//	handler := cordonhttp.Middleware(server.Plugin("auth"))(app)
//
// The plugin is ordinary Go: it follows Traefik's convention, or marks its handler
// or middleware //cordon:http. Each request is one call of it.
//
// All that the plugin hands back is untrusted, and is checked before the next handler
// or the client gets it. If the plugin fails, the client gets a status and no detail,
// or a broken connection if the response has begun.
package cordonhttp

import (
	"cmp"
	"log/slog"
	"net/http"
	"strings"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/httpwire"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/sandbox"
	"github.com/cordon/cordon/internal/server"
)

// Capability is what a plugin needs to be given requests, with the effect [cordon.Network].
// It reaches only the requests that the host sends through it.
const Capability = ir.ServeCapability

// Grant returns a policy that also has [Capability] and [cordon.Policy.AllowAsync], which serving needs.
func Grant(p cordon.Policy) cordon.Policy { return p.Grant(Capability, cordon.Network).AllowAsync() }

// An Option configures [Middleware] or [Handler].
type Option struct{ apply func(*gateway) }

// WithHiddenHeaders keeps some headers and trailers from the plugin, in requests and in responses. It can
// neither see nor set them, and they pass it as they are. Case is ignored, and "_" is taken for "-".
func WithHiddenHeaders(names ...string) Option {
	return Option{func(g *gateway) {
		for _, name := range names {
			g.hidden = append(g.hidden, strings.TrimSpace(name))
		}
	}}
}

// WithoutBodies keeps bodies from the plugin. Reading a request's is an error, and the next handler gets
// it whole. That handler's response goes to the client without passing the plugin's Write, unless the
// plugin writes its own within WriteHeader.
func WithoutBodies() Option { return Option{func(g *gateway) { g.withheld = true }} }

// WithLogger says where to log why a request failed. The default is [slog.Default].
func WithLogger(logger *slog.Logger) Option { return Option{func(g *gateway) { g.logger = logger }} }

// A gateway is the way to one plugin.
type gateway struct {
	name     string
	dialogue *sandbox.Dialogue[httpwire.Request, httpwire.Response]
	hidden   hiddenNames
	withheld bool
	logger   *slog.Logger
}

func (g *gateway) log() *slog.Logger { return cmp.Or(g.logger, slog.Default()).With("plugin", g.name) }

// Middleware sends each request through whichever plugin has the handle's name. It follows
// upgrades and new settings, and answers 503 while no plugin can take a request.
// The next handler gets the context values of the request that came in.
func Middleware(plugin *cordon.Handle, opts ...Option) func(http.Handler) http.Handler {
	handle := (*server.Handle)(plugin)
	g := &gateway{name: handle.Name(), dialogue: sandbox.NewDialogue[httpwire.Request, httpwire.Response](handle, "ServeHTTP")}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(g)
		}
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { g.serve(w, r, next) })
	}
}

// Handler is [Middleware] for a plugin that answers by itself. A request that it passes on gets 404.
func Handler(plugin *cordon.Handle, opts ...Option) http.Handler {
	return Middleware(plugin, opts...)(http.NotFoundHandler())
}
