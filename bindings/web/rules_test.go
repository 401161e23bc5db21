package web

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

// No test in this file has a real resolver or dialer.

// spellings returns the addresses that lead to the same machine as an IPv4 address.
func spellings(v4 netip.Addr) (all []netip.Addr) {
	for _, prefix := range []string{"", "::ffff:", "64:ff9b::", "2a00::5efe:", "2a00::200:5efe:"} {
		all = append(all, netip.MustParseAddr(prefix+v4.String()))
	}
	return all
}

func TestRestriction(t *testing.T) {
	for want, list := range map[string]string{
		"":                  "1.0.0.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 2a00::1 2001:200::1",
		"loopback":          "127.0.0.1 127.255.255.254 ::1 0:0:0:0:0:0:0:1 ::1%lo ::ffff:7f00:1",
		"private":           "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.1.1 168.63.129.16 fc00::1 fd00:ec2::254",
		"link-local":        "169.254.0.1 169.254.169.254 fe80::1 fe80::1%eth0 febf::1",
		"carrier-grade NAT": "100.64.0.0 100.100.100.200 100.127.255.255",
		"multicast":         "224.0.0.1 239.255.255.255 ff02::1 ff0e::1",
		"unspecified":       "0.0.0.0 0.1.2.3 ::",
		"reserved": "255.255.255.255 240.0.0.1 192.0.0.192 198.19.0.1 203.0.113.1 ::127.0.0.1 ::ffff:0:10.0.0.1 2002:7f00:1:: " +
			"2001::80ff:fffe 64:ff9b:1::a00:1 fec0::1 100::1 2001:db8::1 5f00::1",
	} {
		for text := range strings.FieldsSeq(list) {
			addrs := []netip.Addr{netip.MustParseAddr(text)}
			if addrs[0].Is4() {
				addrs = spellings(addrs[0])
			}
			for _, addr := range addrs {
				if got := restriction(addr, nil); got != want {
					t.Errorf("%v is %q, want %q", addr, got, want)
				}
			}
		}
	}
	networks := []netip.Prefix{netip.MustParsePrefix("10.2.0.0/16"), netip.MustParsePrefix("::1/128")}
	for text, want := range map[string]string{"10.2.3.4": "", "::ffff:10.2.3.4": "", "::1": "", "10.3.0.0": "private", "127.0.0.1": "loopback"} {
		if got := restriction(netip.MustParseAddr(text), networks); got != want {
			t.Errorf("with an opt-in, %s is %q, want %q", text, got, want)
		}
	}
}

func TestRestrictionCoversNetip(t *testing.T) {
	rng := rand.NewChaCha8([32]byte{})
	for range 20_000 {
		var b [16]byte
		_, _ = rng.Read(b[:])
		v4, v6 := netip.AddrFrom4([4]byte(b[:])), netip.AddrFrom16(b)
		for addr, all := range map[netip.Addr][]netip.Addr{v4: spellings(v4), v6: {v6}} {
			if (!addr.IsGlobalUnicast() || addr.IsPrivate()) && slices.ContainsFunc(all, func(a netip.Addr) bool { return restriction(a, nil) == "" }) {
				t.Fatalf("one of %v is allowed", all)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		grant           Grant
		allowed, denied string
	}{{
		Grant{Hosts: []string{"API.example.test", "*.kit.test"}},
		"https://api.example.test HTTPS://Api.Example.Test.:443/x https://a.kit.test https://a.b.kit.test https://u:p@a.kit.test",
		`http://api.example.test https://api.example.test:444 https://example.test https://x.api.example.test https://kit.test
		https://.kit.test https://akit.test https://a.kit.test.other.test https://a.kit.test@other.test https://other.test#.kit.test
		https://other.test/.kit.test https://a.\u212ait.test https://é.kit.test https://a.kit.test:0 https://a.kit.test:65979
		https:api.example.test //api.example.test ftp://api.example.test file:///etc https://`,
	}, {
		Grant{Hosts: []string{"a.test", "http://b.test:81", "c.test:82"}, Ports: []int{8443}},
		"https://a.test:8443 http://b.test:81 https://c.test:82",
		"https://a.test http://a.test:81 https://b.test:81 http://b.test:8443 http://c.test:82",
	}, {
		Grant{Hosts: []string{"127.0.0.1", "[::1]"}, Schemes: []string{"http", "https"}},
		"http://127.0.0.1 https://127.0.0.1 http://[::ffff:127.0.0.1] http://[0::1]",
		"http://127.0.0.1:443 http://127.1 http://2130706433 http://0x7f000001 http://0177.0.0.1 http://127.0.0.1. http://[::1%25lo]",
	}} {
		p := &permit{Grant: c.grant}
		if err := p.compile(); err != nil {
			t.Fatal(err)
		}
		for list, want := range map[string]bool{c.allowed: true, strings.ReplaceAll(c.denied, `\u212a`, "\u212a"): false} {
			for url := range strings.FieldsSeq(list) {
				req, err := http.NewRequest(http.MethodGet, url, nil)
				if err != nil {
					t.Fatal(err)
				}
				if _, err := p.check(req); (err == nil) != want {
					t.Errorf("%s under %q: %v", url, c.grant.Hosts, err)
				}
			}
		}
	}
}

func TestValidate(t *testing.T) {
	host := []string{"a.test"}
	bad := []Grant{
		{}, {Hosts: host, Schemes: []string{"ftp"}}, {Hosts: host, Ports: []int{0}}, {Hosts: host, Methods: []string{"get"}},
		{Hosts: host, Methods: []string{"CONNECT"}}, {Hosts: host, Methods: []string{"TRACE"}}, {Hosts: host, Methods: []string{"*"}},
		{Hosts: host, Networks: []netip.Prefix{{}}}, {Hosts: host, MaxConcurrent: -1},
	}
	for host := range strings.FieldsSeq("* *. a.*.test *a.test *.10.0.0.1 *.1 a.test/path a.test:x ftp://a.test é.test 0x7f.1 u@a.test") {
		bad = append(bad, Grant{Hosts: []string{host}})
	}
	for _, g := range bad {
		if (&permit{Grant: g}).compile() == nil {
			t.Errorf("%+v was accepted", g)
		}
	}
	for _, cred := range []Credential{
		{Name: "n", Host: "*.a.test", Value: "v"}, {Name: "n", Host: "a.test"}, {Host: "a.test", Value: "v"},
		{Name: "n", Host: "a.test", Header: "Host", Value: "v"}, {Name: "n", Host: "a.test", Value: "hunter2\n"},
	} {
		if _, err := NewClient(WithCredential(cred)); !errors.Is(err, cordon.ErrHostConfig) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: %v", cred, err)
		}
	}
	for _, opt := range []Option{WithResolver(nil), WithDialer(nil)} {
		if _, err := NewClient(Option{}, opt); !errors.Is(err, cordon.ErrHostConfig) {
			t.Errorf("a nil resolver or dialer gave %v", err)
		}
	}
}

// A fakeNet gives each lookup the next answer, and fails every dial.
type fakeNet struct{ answers, dialled []string }

func (n *fakeNet) LookupNetIP(context.Context, string, string) (addrs []netip.Addr, _ error) {
	for text := range strings.FieldsSeq(n.answers[0]) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	n.answers = n.answers[1:]
	return addrs, nil
}

func (n *fakeNet) DialContext(_ context.Context, _, address string) (net.Conn, error) {
	n.dialled = append(n.dialled, address)
	return nil, errors.New("refused")
}

func TestDialsOnlyWhatItChecked(t *testing.T) {
	n := &fakeNet{answers: []string{"11.0.0.1", "127.0.0.1", "10.0.0.1 ::ffff:11.0.0.2 11.0.0.3 2a00::1 ::1", ""}}
	c := &Client{resolver: n, dialer: n}
	for _, step := range []struct{ address, dialled, message string }{
		{"a.test:443", "11.0.0.1:443", "cannot connect"},
		{"a.test:443", "", "is loopback"}, // the answer has changed
		{"a.test:80", "[2a00::1]:80 11.0.0.3:80 11.0.0.2:80", "cannot connect"},
		{"a.test:80", "", "cannot resolve"},
		{"[::ffff:10.0.0.1]:80", "", "is private"},
	} {
		n.dialled = nil
		_, err := c.dial(t.Context(), step.address, nil)
		if got := strings.Join(n.dialled, " "); got != step.dialled || err == nil || !strings.Contains(err.Error(), step.message) {
			t.Errorf("%v: dialled %q, with the error %v", step, got, err)
		}
	}
}

func TestProxyVariablesAreIgnored(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "http://proxy.test:3128")
	n := &fakeNet{answers: []string{"11.0.0.1"}}
	c, _ := NewClient(WithResolver(n), WithDialer(n))
	transport := c.newTransport(nil)
	req, _ := http.NewRequest(http.MethodGet, "https://a.test", nil)
	//nolint:bodyclose // every dial fails
	if _, err := transport.RoundTrip(req); err == nil || !slices.Equal(n.dialled, []string{"11.0.0.1:443"}) {
		t.Errorf("dialled %q, with the error %v", n.dialled, err)
	}
}
