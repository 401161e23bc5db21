package web

import (
	"net/netip"
	"slices"
)

// reserved lists the addresses that are not those of a machine on the public internet.
var reserved = []struct {
	prefix netip.Prefix
	kind   string
}{
	{netip.MustParsePrefix("0.0.0.0/8"), "unspecified"},
	{netip.MustParsePrefix("10.0.0.0/8"), "private"},
	{netip.MustParsePrefix("100.64.0.0/10"), "carrier-grade NAT"},
	{netip.MustParsePrefix("127.0.0.0/8"), "loopback"},
	{netip.MustParsePrefix("168.63.129.16/32"), "private"}, // Azure's platform services
	{netip.MustParsePrefix("169.254.0.0/16"), "link-local"},
	{netip.MustParsePrefix("172.16.0.0/12"), "private"},
	{netip.MustParsePrefix("192.0.0.0/24"), "reserved"},
	{netip.MustParsePrefix("192.0.2.0/24"), "reserved"},
	{netip.MustParsePrefix("192.88.99.0/24"), "reserved"},
	{netip.MustParsePrefix("192.168.0.0/16"), "private"},
	{netip.MustParsePrefix("198.18.0.0/15"), "reserved"},
	{netip.MustParsePrefix("198.51.100.0/24"), "reserved"},
	{netip.MustParsePrefix("203.0.113.0/24"), "reserved"},
	{netip.MustParsePrefix("224.0.0.0/4"), "multicast"},
	{netip.MustParsePrefix("240.0.0.0/4"), "reserved"},

	{netip.MustParsePrefix("::/128"), "unspecified"},
	{netip.MustParsePrefix("::1/128"), "loopback"},
	{netip.MustParsePrefix("2001::/23"), "reserved"}, // Teredo is among these
	{netip.MustParsePrefix("2001:db8::/32"), "reserved"},
	{netip.MustParsePrefix("2002::/16"), "reserved"}, // 6to4
	{netip.MustParsePrefix("3fff::/20"), "reserved"},
	{netip.MustParsePrefix("fc00::/7"), "private"},
	{netip.MustParsePrefix("fe80::/10"), "link-local"},
	{netip.MustParsePrefix("ff00::/8"), "multicast"},
}

var (
	globalUnicast = netip.MustParsePrefix("2000::/3")
	nat64         = netip.MustParsePrefix("64:ff9b::/96")
)

// restriction says why an address may not be dialled, or returns "". Networks
// are those that the grant opts in to.
func restriction(addr netip.Addr, networks []netip.Prefix) string {
	if !addr.IsValid() {
		return "reserved"
	}
	// No prefix contains an address that has a zone.
	addr = addr.WithZone("").Unmap()
	if slices.ContainsFunc(networks, func(p netip.Prefix) bool { return p.Contains(addr) }) {
		return ""
	}
	for _, r := range reserved {
		if r.prefix.Contains(addr) {
			return r.kind
		}
	}
	b := addr.As16()
	isatap := b[8]&^0x03 == 0 && [3]byte(b[9:12]) == [3]byte{0, 0x5e, 0xfe}
	switch {
	case addr.Is4():
		return ""
	case !globalUnicast.Contains(addr) && !nat64.Contains(addr):
		return "reserved"
	case nat64.Contains(addr) || isatap: // both lead to the IPv4 address at their end
		return restriction(netip.AddrFrom4([4]byte(b[12:])), networks)
	}
	return ""
}
