package typelib

import (
	"strconv"
	"strings"
)

// A Tag is the tag of a struct's field: by convention, key:"value" pairs between spaces.
type Tag string

// Get returns the value for a key, or "".
func (t Tag) Get(key string) string {
	value, _ := t.Lookup(key)
	return value
}

// Lookup returns the value for a key, and whether there is one. It reads no further than a malformed pair.
func (t Tag) Lookup(key string) (string, bool) {
	for rest := string(t); ; {
		name, tail, _ := strings.Cut(strings.TrimLeft(rest, " "), ":")
		quoted, err := strconv.QuotedPrefix(tail)
		if err != nil || quoted[0] != '"' || name == "" || strings.ContainsAny(name, " \"") {
			return "", false
		}
		if name == key {
			value, err := strconv.Unquote(quoted)
			return value, err == nil
		}
		rest = tail[len(quoted):]
	}
}
