package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/cordon/cordon/bindings"
	"github.com/cordon/cordon/bindings/internal/report"
	"github.com/cordon/cordon/internal/origin"
)

// A Grant holds the parameters of [Capability]. What is zero has its default.
type Grant struct {
	// Hosts are names, IP addresses, or patterns such as *.example.com, which stands
	// for all names beneath example.com. There must be one at least. A scheme or a
	// port, as in http://example.com:8080, replaces Schemes or Ports for that entry.
	Hosts []string `json:"hosts"`
	// Schemes may hold https and http. The default is https.
	Schemes []string `json:"schemes,omitempty"`
	// Ports is by default the scheme's own: 443 or 80.
	Ports []int `json:"ports,omitempty"`
	// Methods is by default GET and HEAD. It cannot hold CONNECT or TRACE.
	Methods []string `json:"methods,omitempty"`
	// Networks opts in to addresses that are not public, such as 127.0.0.1/32 or
	// 10.2.0.0/16. It admits no host that Hosts does not.
	Networks []netip.Prefix `json:"networks,omitempty"`
	// Credentials names those of [WithCredential] that go with the plugin's requests.
	Credentials []string `json:"credentials,omitempty"`
	// Relay lets the plugin pass on a client's request, as a proxy does. It may then set
	// Forwarded, X-Forwarded-* and Sec-*, which a server may believe. Headers that concern
	// the connection are left out, where they would be denied.
	Relay bool `json:"relay,omitempty"`

	// MaxRequest bounds a request's body. The default is 1 MiB.
	MaxRequest bindings.Size `json:"maxRequest,omitempty"`
	// MaxResponse bounds a response's body, once it is decompressed. The default is 4 MiB.
	MaxResponse bindings.Size `json:"maxResponse,omitempty"`
	// Timeout bounds a request, with its redirects and its body. The default is
	// 5 s. The call's own deadline applies too.
	Timeout bindings.Duration `json:"timeout,omitempty"`
	// MaxConcurrent bounds the requests that a plugin's instances have under way
	// together. More wait their turn, within their timeouts. The default is 8.
	MaxConcurrent int `json:"maxConcurrent,omitempty"`
}

// A permit is one plugin's grant, checked and with its defaults.
type permit struct {
	Grant
	patterns    []origin.Pattern
	credentials []*credential
	pool        *pool
}

var errNoHosts = errors.New("it names no hosts; list them in its parameter hosts")

// validate completes p, which the runtime then keeps for the plugin's calls.
func (c *Client) validate(p *permit) error {
	if p == nil {
		return errNoHosts
	}
	if err := p.compile(); err != nil {
		return err
	}
	for _, name := range p.Credentials {
		cred := c.credentials[name]
		if cred == nil {
			return fmt.Errorf("the host has no credential %q", name)
		} else if err := p.checkOrigin(cred.origin); err != nil {
			return fmt.Errorf("the credential %q is for %v, which the grant does not allow", name, cred.origin)
		}
		p.credentials = append(p.credentials, cred)
	}
	p.pool = &pool{client: c, networks: p.Networks, slots: make(chan struct{}, p.MaxConcurrent)}
	return nil
}

func (p *permit) compile() error {
	if len(p.Hosts) == 0 {
		return errNoHosts
	}
	for _, host := range p.Hosts {
		pattern, err := origin.ParsePattern(host)
		if err != nil {
			return fmt.Errorf("the host %q: %w", host, err)
		}
		p.patterns = append(p.patterns, pattern)
	}
	if len(p.Schemes) == 0 {
		p.Schemes = []string{"https"}
	}
	if len(p.Methods) == 0 {
		p.Methods = []string{http.MethodGet, http.MethodHead}
	}
	for _, scheme := range p.Schemes {
		if origin.DefaultPort(scheme) == 0 {
			return fmt.Errorf("the scheme %q is not https or http", scheme)
		}
	}
	for _, port := range p.Ports {
		if port < 1 || port > 65535 {
			return fmt.Errorf("the port %d is not from 1 to 65535", port)
		}
	}
	for _, method := range p.Methods {
		switch {
		case !token.MatchString(method) || method != strings.ToUpper(method) || method == "*":
			return fmt.Errorf("the method %q is not one such as GET, in capitals", method)
		case method == http.MethodConnect || method == http.MethodTrace || method == "TRACK":
			return fmt.Errorf("the method %s cannot be granted", method)
		}
	}
	for _, n := range p.Networks {
		if !n.IsValid() || n.Addr().Is4In6() {
			return fmt.Errorf("the network %q is not one such as 10.2.0.0/16 or ::1/128", n)
		}
	}
	if p.MaxConcurrent < 0 {
		return errors.New("maxConcurrent is negative")
	}
	p.MaxRequest, p.MaxResponse = cmp.Or(p.MaxRequest, 1<<20), cmp.Or(p.MaxResponse, 4<<20)
	p.Timeout = cmp.Or(p.Timeout, bindings.Duration(5*time.Second))
	p.MaxConcurrent = cmp.Or(p.MaxConcurrent, 8)
	return nil
}

// check decides on one request, or one redirect. Its address is checked when it is dialled.
func (p *permit) check(req *http.Request) (origin.Origin, error) {
	o, err := origin.Of(req.URL)
	switch {
	case err != nil:
		return o, report.Errorf(codeDenied, "denied: %v", err)
	case !slices.Contains(p.Methods, req.Method):
		return o, report.Errorf(codeDenied, "denied: the grant does not allow the method %.32s", req.Method)
	}
	return o, p.checkOrigin(o)
}

func (p *permit) checkOrigin(o origin.Origin) error {
	named := false
	for _, pattern := range p.patterns {
		if !pattern.Covers(o.Host) {
			continue
		}
		named = true
		schemes, ports := p.Schemes, p.Ports
		if pattern.Scheme != "" {
			schemes = []string{pattern.Scheme}
		}
		if pattern.Port != 0 || len(ports) == 0 {
			ports = []int{cmp.Or(pattern.Port, origin.DefaultPort(o.Scheme))}
		}
		if slices.Contains(schemes, o.Scheme) && slices.Contains(ports, o.Port) {
			return nil
		}
	}
	if named {
		return report.Errorf(codeDenied, "denied: the grant does not allow %s with port %d for the host %s", o.Scheme, o.Port, o.Host)
	}
	return report.Errorf(codeDenied, "denied: the grant does not name the host %s", o.Host)
}
