package bindings_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/bindings/web"
)

// An http.Client in a plugin follows redirects itself, and each hop meets the grant.
func TestHTTPClient(t *testing.T) {
	t.Parallel()
	r := newWebRig(t)
	in := r.start(t, "client", webPolicy(web.Grant{Hosts: []string{"*.example.com"}, Methods: []string{"GET", "POST"}, Credentials: []string{"api"}}))
	const other, sent = "https://other.example.com", " Bearer " + token
	for _, c := range []struct {
		export, url, want string
		received          []string
	}{
		{"Get", other + "/missing", "404 /missing  404 page not found", []string{"other.example.com/missing"}},
		{"Post", via(other, "/echo") + "&n=307", `200 /echo  {"Body":"hello"`, []string{"other.example.com/redirect", "other.example.com/echo"}},
		{"Stay", via(other, "/a"), "302 /redirect /a", []string{"other.example.com/redirect"}},
		{"Get", "https://elsewhere.test", "denied true", nil},
		{"Get", via(other, "https://elsewhere.test"), "denied true", []string{"other.example.com/redirect"}},
		{"Proxied", other, "through no proxy", nil},

		{"Get", via(api, "/a"), "Bearer ***", []string{"api.example.com/redirect" + sent, "api.example.com/a" + sent}},
		{"Get", via(other, via(api, "/a")), "200 /a", []string{"other.example.com/redirect", "api.example.com/redirect", "api.example.com/a"}},
		{"Stay", api + "/leak", "302 /leak " + other + "/?t=***", []string{"api.example.com/leak" + sent}},
	} {
		got := call[string](t, in, c.export, c.url)
		if _, received := r.traffic(); !strings.Contains(got, c.want) || strings.Contains(got, "s3cr3t") || !slices.Equal(received, c.received) {
			t.Errorf("%s(%s) gave %q, and the servers received %q; want %q and %q", c.export, c.url, got, received, c.want, c.received)
		}
	}
}
