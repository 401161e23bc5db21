package diag

import "strings"

// Clip cuts a text that is longer than n bytes, between characters, and marks the cut.
func Clip(s string, n int) string {
	if len(s) > n {
		return strings.ToValidUTF8(s[:n], "") + "..."
	}
	return s
}

// MaxText bounds the bytes of a plugin's text that an error carries into the host's logs.
const MaxText = 4 << 10
