// Package web lets plugins make HTTP requests to the hosts that their grants
// name. Plugins use it through package kernel/web.
//
//	client, err := web.NewClient()
//	defer client.Close()
//	host, err := cordon.NewHost(cordon.WithBindings(client.Bindings()...))
//	policy := cordon.NewPolicy().AllowAsync().Grant(web.Capability, cordon.Network,
//		cordon.GrantParams(web.Grant{Hosts: []string{"api.example.com"}}))
//
// Requests, responses and DNS answers are all untrusted. There is no proxy and no cookie jar.
//
// # Addresses
//
// Loopback, private, link-local, carrier-grade NAT, multicast, unspecified and
// reserved addresses are denied unless [Grant.Networks] holds them. So are their
// IPv4-mapped, NAT64 and ISATAP forms, all of 6to4 and Teredo, and IPv6 outside
// 2000::/3. Hosts such as 127.1, 0x7f000001 and fe80::1%eth0 are always refused.
// A name is resolved once for each connection, and the address that passed the
// check is the one dialled. The rules cannot know that a network translates a
// prefix of its own to IPv4.
//
// # Requests
//
// A run may make 1,000 requests, each with 10 redirects and 64 KiB of headers each
// way. A response counts against the instance's memory limit while it waits in the host.
//
// A redirect is checked as a new request is. Once one leaves the first scheme, host
// and port, Authorization and Cookie are dropped.
//
// Host and the method overrides are denied. So are Forwarded, X-Forwarded-* and Sec-*,
// which [Grant.Relay] allows, and Connection, Keep-Alive, TE, Trailer, Transfer-Encoding,
// Upgrade, HTTP2-Settings, Expect and Proxy-*, which it leaves out.
// The host sets Accept-Encoding and Content-Length.
//
// A connection belongs to one plugin and serves one request at a time, so a
// cancellation ends no other request. A client keeps about 128 idle ones, for 30 s.
// A GET, HEAD or OPTIONS is sent again if a kept connection turns out to be dead.
// Another request is sent again only if none of it had left, or an HTTP/2 server
// turned its stream away. Each sending has its own audit event.
//
// # Masking
//
// The response to a request with a [Credential] has no Set-Cookie, and has asterisks
// for the value: as plain text, escaped for a URL, JSON or HTML, in hex or base64,
// and for the password in a Basic value.
//
// For a GET with a Range of bytes, the host fetches the whole document, masks it and
// cuts the range out. A request for several ranges gets the whole. Any other partial
// response of bytes is denied, as is one that is compressed with anything but gzip.
package web
