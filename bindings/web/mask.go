package web

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon/cordon/bindings/internal/report"
)

// minSecret is the length below which a text would turn up by chance.
const minSecret = 8

var percentEscape = regexp.MustCompile(`%[0-9A-F]{2}`)

// spellingsOf returns the ways in which a server might repeat the secret in a header's value, longest first.
func spellingsOf(value string) []string {
	// In "Bearer x" the secret is x.
	scheme, secret, _ := strings.Cut(value, " ")
	if len(secret) < minSecret {
		secret = value
	}
	spellings := encodings(secret)
	if pair, err := base64.StdEncoding.DecodeString(secret); err == nil && strings.EqualFold(scheme, "Basic") {
		// A key may stand in the user's place, with no password to speak of.
		user, password, _ := strings.Cut(string(pair), ":")
		switch {
		case len(password) >= minSecret:
			spellings = append(spellings, encodings(password)...)
		case len(password) <= 1 && len(user) >= minSecret:
			spellings = append(spellings, encodings(user)...)
		}
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(spellings)
}

func encodings(secret string) []string {
	quoted, _ := json.Marshal(secret) // a string always encodes
	inJSON := string(quoted[1 : len(quoted)-1])
	all := []string{secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), html.EscapeString(secret)}
	for _, escaped := range []string{url.QueryEscape(secret), url.PathEscape(secret)} {
		all = append(all, escaped, percentEscape.ReplaceAllStringFunc(escaped, strings.ToLower))
	}
	if len(secret) < minSecret {
		return all
	}
	inHex := hex.EncodeToString([]byte(secret))
	all = append(all, inHex, strings.ToUpper(inHex))
	// In a longer text's base64 the secret starts at any of three places in a group.
	// Take the digits that depend on it alone.
	for before := range 3 {
		padded := append(make([]byte, before), secret...)
		first, end := (8*before+5)/6, 8*len(padded)/6
		all = append(all, base64.StdEncoding.EncodeToString(padded)[first:end], base64.URLEncoding.EncodeToString(padded)[first:end])
	}
	return all
}

// A mask hides secrets behind as many asterisks.
type mask []string

func (m mask) bytes(data []byte) []byte {
	for _, secret := range m {
		for rest := data; ; {
			i := bytes.Index(rest, []byte(secret))
			if i < 0 {
				break
			}
			rest = rest[i+copy(rest[i:], strings.Repeat("*", len(secret))):]
		}
	}
	return data
}

func (m mask) text(s string) string {
	if len(m) == 0 {
		return s
	}
	return string(m.bytes([]byte(s)))
}

// checkWhole refuses a response in whose body a secret could not be found: some
// bytes of a document, however they were asked for, or a compressed one.
func (m mask) checkWhole(resp *http.Response) error {
	if len(m) == 0 || resp.Request.Method == http.MethodHead || resp.ContentLength == 0 {
		return nil
	}
	unit := strings.ToLower(resp.Header.Get("Content-Range"))
	if resp.StatusCode == http.StatusPartialContent && (unit == "" || strings.HasPrefix(unit, "bytes")) {
		return report.Errorf(codeDenied, "denied: a part of a document could hold part of the host's credential; ask for the whole, or use the header Range with GET")
	}
	if coding := resp.Header.Get("Content-Encoding"); coding != "" && !strings.EqualFold(coding, "identity") {
		return report.Errorf(codeDenied, "denied: the response is compressed in a way that could hide the host's credential; the server must send it plain or with gzip")
	}
	return nil
}
