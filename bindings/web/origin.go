package web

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

// An origin is where a request goes, with one spelling for each place.
type origin struct {
	scheme, host string
	port         int
}

func (o origin) String() string {
	address := net.JoinHostPort(o.host, strconv.Itoa(o.port))
	return o.scheme + "://" + strings.TrimSuffix(address, ":"+strconv.Itoa(defaultPorts[o.scheme]))
}

func originOf(u *url.URL) (o origin, err error) {
	if o.scheme, o.port = u.Scheme, defaultPorts[u.Scheme]; o.port == 0 {
		return o, errors.New("the URL must begin with https:// or http://")
	}
	if u.Port() != "" {
		if o.port, err = parsePort(u.Port()); err != nil {
			return o, err
		}
	}
	o.host, err = canonicalHost(u.Hostname())
	return o, err
}

func parsePort(s string) (int, error) {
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

// A pattern is an entry of [Grant.Hosts]. Its scheme and port may be zero.
type pattern struct {
	origin
	wildcard bool // it stands for the names beneath host
}

func parsePattern(s string) (p pattern, err error) {
	if scheme, rest, ok := strings.Cut(s, "://"); ok {
		if p.scheme, s = strings.ToLower(scheme), strings.TrimSuffix(rest, "/"); defaultPorts[p.scheme] == 0 {
			return p, errors.New("the scheme must be https or http")
		}
	}
	if host, port, err := net.SplitHostPort(s); err == nil {
		if p.port, err = parsePort(port); err != nil {
			return p, err
		}
		s = host
	} else if strings.HasPrefix(s, "[") && strings.HasSuffix(s, "]") {
		s = s[1 : len(s)-1]
	}
	s, p.wildcard = strings.CutPrefix(s, "*.")
	if p.host, err = canonicalHost(s); err != nil || p.wildcard && isAddress(p.host) {
		return p, errors.New("write a host such as api.example.com, *.example.com or http://10.0.0.5:8080, in ASCII and with no path")
	}
	return p, nil
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

// covers needs no care for addresses: no name ends as one does.
func (p pattern) covers(host string) bool {
	if p.wildcard {
		return strings.HasSuffix(host, "."+p.host)
	}
	return host == p.host
}
