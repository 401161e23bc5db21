package diag

import "strings"

// Clip cuts a text that is longer than n bytes, between characters, and marks the cut.
func Clip(s string, n int) string {
	if len(s) > n {
		return strings.ToValidUTF8(s[:n], "") + "..."
	}
	return s
}
