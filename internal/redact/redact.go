// Package redact makes untrusted text fit for an audit log.
//
// It finds secrets by their look, so it is a safety net and not a promise.
package redact

import (
	"regexp"
	"strings"

	"github.com/cordon/cordon/internal/diag"
)

// Mask stands in for a secret.
const Mask = "[redacted]"

// maxLen is the most bytes of a text that are kept.
const maxLen = 4096

// wordHead is how much is kept of a long word that maxLen cuts. It has room for any host's name.
const wordHead = 1024

// secretWords are the names under which secrets are kept.
const secretWords = `(?:token|secret|passw(?:or)?d|pwd|passphrase|credential|authorization|cookie|signature|session[-_]?id|(?:api|access|private|secret|signing)[-_]?key)s?`

var (
	secretName = regexp.MustCompile(`(?i)` + secretWords + `$|^(?:auth|sig)$`)

	// The last @ before the path ends the credentials, since a password may hold one.
	userInfo = regexp.MustCompile(`(://)[^/\s]*@|(://)[^/\s:@]*:[^\s@0-9][^\s@]*@`)
	query    = regexp.MustCompile(`(?i)([?&#](?:key|sig|auth|code)=)[^&#\s"']+`)
	scheme   = regexp.MustCompile(`(?i)\b(?:bearer|basic)[ \t]+[\w.~+/=-]{8,}`)
	named    = regexp.MustCompile(`(?i)(` + secretWords + `["']?\s*[=:]\s*)(?:"[^"]*"?|'[^']*'?|(?:bearer\s+|basic\s+|token\s+)?[^\s&,;"']+)`)
	vendor   = regexp.MustCompile(`\b(?:eyJ[\w-]{4,}\.[\w-]{4,}\.[\w-]*|(?:[sr]k|gh[opsur]|github_pat|glpat|xox[a-z])[-_][\w-]{8,}|A[KS]IA[A-Z0-9]{16})`)
	word     = regexp.MustCompile(`[\w+=-]{24,}`)
	uuid     = regexp.MustCompile(`[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)
)

// Text masks credentials in URLs and what looks like a token, bounds the
// length, and escapes whatever could split a record or move a cursor.
func Text(s string) string {
	if harmless(s) {
		return s
	}
	if len(s) <= maxLen {
		return diag.Escape(mask(s))
	}
	// Half a secret no longer looks like one, so the last word goes too. A long one
	// keeps its beginning, or padding would hide which resource a plugin touched.
	last := max(0, strings.LastIndexAny(s[:maxLen], " \t\r\n"))
	if maxLen-last < 2*wordHead {
		return diag.Escape(mask(s[:last])) + "..."
	}
	s = mask(s[:maxLen])
	return diag.Escape(s[:min(len(s), last+wordHead)]) + "..."
}

func mask(s string) string {
	s = userInfo.ReplaceAllString(s, "${1}${2}"+Mask+"@")
	s = query.ReplaceAllString(s, "${1}"+Mask)
	s = named.ReplaceAllString(s, "${1}"+Mask)
	s = scheme.ReplaceAllStringFunc(s, func(match string) string {
		// In "basic validation", the second word is no credential.
		if i := strings.LastIndexAny(match, " \t") + 1; strings.Trim(match[i:], "abcdefghijklmnopqrstuvwxyz.") != "" {
			return match[:i] + Mask
		}
		return match
	})
	s = vendor.ReplaceAllString(s, Mask)
	return word.ReplaceAllStringFunc(s, func(w string) string {
		if random(w) {
			return Mask
		}
		return w
	})
}

// Field is [Text] for a value with a name, which may show that it is a secret.
func Field(name, value string) string {
	if secretName.MatchString(name) {
		return Mask
	}
	return Text(value)
}

// random reports whether a long word mixes letters and digits as keys do, and is not a UUID.
func random(w string) bool {
	w = uuid.ReplaceAllString(w, "")
	changes := 0
	for i := 1; i < len(w); i++ {
		if isDigit(w[i]) && isLetter(w[i-1]) || isLetter(w[i]) && isDigit(w[i-1]) {
			changes++
		}
	}
	return changes >= 4
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// harmless quickly passes most resource ids: short words, joined by dots,
// slashes and colons, that no pattern could match.
func harmless(s string) bool {
	if len(s) > maxLen {
		return false
	}
	start := 0
	for i := range len(s) {
		switch c := s[i]; {
		case isLetter(c) || isDigit(c):
			if i-start >= 16 || c == 'J' && strings.HasSuffix(s[:i], "ey") {
				return false
			}
		case c == ':' && mayNameSecret(s[start:i]):
			return false
		case c == ':' || c == '.' || c == '/':
			start = i + 1
		default:
			return false
		}
	}
	return true
}

// mayNameSecret reports whether a word ends as one of secretWords does.
func mayNameSecret(w string) bool {
	if n := len(w); n > 0 && w[n-1]|0x20 == 's' {
		w = w[:n-1]
	}
	if len(w) < 3 {
		return false
	}
	switch string([]byte{w[len(w)-3] | 0x20, w[len(w)-2] | 0x20, w[len(w)-1] | 0x20}) {
	case "ken", "ret", "ord", "swd", "pwd", "ase", "ial", "ion", "kie", "ure", "nid", "key":
		return true
	}
	return false
}

// Name bounds and escapes a name, which holds no secret and must stay recognizable.
func Name(s string) string {
	const most = 256
	if len(s) > most {
		s = s[:most] + "..."
	}
	return diag.Escape(s)
}
