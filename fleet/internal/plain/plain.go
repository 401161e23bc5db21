// Package plain makes text from hosts, plugins and buckets safe for a terminal or a log.
package plain

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text replaces each character that does not print with its Go escape. To do so twice changes nothing.
func Text(s string) string {
	var out strings.Builder
	for _, r := range strings.ToValidUTF8(s, string(utf8.RuneError)) {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Line is [Text], cut after about limit bytes.
func Line(s string, limit int) string {
	if s = Text(s); len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}
