// Package origin reads where a web request goes, and the patterns that admit it.
// The web binding and the command's --allow-host share it. URLs are untrusted.
package origin

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

var defaultPorts = map[string]int{"http": 80, "https": 443}

// DefaultPort returns the port of http or https, and 0 for any other scheme.
func DefaultPort(scheme string) int { return defaultPorts[scheme] }

// An Origin is where a request goes, with one spelling for each place.
type Origin struct {
	Scheme, Host string
	Port         int
}

func (o Origin) String() string {
	address := net.JoinHostPort(o.Host, strconv.Itoa(o.Port))
	return o.Scheme + "://" + strings.TrimSuffix(address, ":"+strconv.Itoa(DefaultPort(o.Scheme)))
}

// Of returns the origin of a URL.
func Of(u *url.URL) (o Origin, err error) {
	o.Scheme, o.Port = u.Scheme, DefaultPort(u.Scheme)
	if o.Port == 0 {
		return o, errors.New("the URL must begin with https:// or http://")
	}
	if u.Port() != "" {
		if o.Port, err = ParsePort(u.Port()); err != nil {
			return o, err
		}
	}
	o.Host, err = canonicalHost(u.Hostname())
	return o, err
}

// ParsePort reads a port in decimal.
func ParsePort(s string) (int, error) {
	n, err := strconv.ParseUint(s, 10, 16)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("the port %.16q is not from 1 to 65535", s)
	}
	return int(n), nil
}

var (
	domainName = regexp.MustCompile(`^[\w-]{1,63}(\.[\w-]{1,63})*$`)
	// Some resolvers read 127.1, 0177.0.0.1, 0x7f000001 and 2130706433 as addresses.
	endsInNumber = regexp.MustCompile(`(?i)(^|\.)(\d+|0x[0-9a-f]*)$`)
)

// canonicalHost accepts an IP address or an ASCII name. net/http would map other
// letters to ASCII after the check, and so reach a name that was never checked.
func canonicalHost(host string) (string, error) {
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		return addr.Unmap().String(), nil
	}
	name := strings.TrimSuffix(host, ".")
	if len(name) > 253 || !domainName.MatchString(name) || endsInNumber.MatchString(name) {
		return "", fmt.Errorf("the host %.64q is neither a name in ASCII nor an IP address in its standard form", host)
	}
	return strings.ToLower(name), nil
}

// A Pattern is an entry of a grant's hosts. Its scheme and port may be zero.
type Pattern struct {
	Origin
	Wildcard bool // it stands for the names beneath Host
}

// ParsePattern reads one such as *.example.com or http://10.0.0.5:8080.
func ParsePattern(s string) (p Pattern, err error) {
	if scheme, rest, ok := strings.Cut(s, "://"); ok {
		p.Scheme, s = strings.ToLower(scheme), strings.TrimSuffix(rest, "/")
		if DefaultPort(p.Scheme) == 0 {
			return p, errors.New("the scheme must be https or http")
		}
	}
	if host, port, err := net.SplitHostPort(s); err == nil {
		if p.Port, err = ParsePort(port); err != nil {
			return p, err
		}
		s = host
	} else if strings.HasPrefix(s, "[") && strings.HasSuffix(s, "]") {
		s = s[1 : len(s)-1]
	}
	s, p.Wildcard = strings.CutPrefix(s, "*.")
	if p.Host, err = canonicalHost(s); err != nil || p.Wildcard && isAddress(p.Host) {
		return p, errors.New("write a host such as api.example.com, *.example.com or http://10.0.0.5:8080, in ASCII and with no path")
	}
	return p, nil
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

// Covers reports whether p names an origin's host. Addresses need no care: no name ends as one does.
func (p Pattern) Covers(host string) bool {
	if p.Wildcard {
		return strings.HasSuffix(host, "."+p.Host)
	}
	return host == p.Host
}

// Networks returns the addresses that p spells out, if it is an IP address or localhost.
func (p Pattern) Networks() []netip.Prefix {
	if p.Host == "localhost" && !p.Wildcard {
		return []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32"), netip.MustParsePrefix("::1/128")}
	}
	if addr, err := netip.ParseAddr(p.Host); err == nil {
		return []netip.Prefix{netip.PrefixFrom(addr, addr.BitLen())}
	}
	return nil
}
