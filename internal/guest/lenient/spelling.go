package lenient

import (
	"slices"
	"strings"
)

// maxEdits is how far a key may be from a long name, and still be taken for it.
const maxEdits = 2

// meantFor returns the name of which key is the closest misspelling, among those of the fields that were not given, or "".
func meantFor(key string, fields []Field, given []*Value) string {
	key = bare(key)
	for edits := range maxEdits + 1 {
		for i, f := range fields {
			if given[i] != nil {
				continue
			}
			for _, name := range append(slices.Clip(f.Aliases), f.Name) {
				if name != "" && resembles(key, bare(name), edits) {
					return name
				}
			}
		}
	}
	return ""
}

// bare returns a name in lower case, without what may separate its words.
func bare(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// resembles allows an edit for each four letters of name, since most short words are close to each other. Any name may gain or lose a plural.
func resembles(key, name string, edits int) bool {
	plural := key == name+"s" || key+"s" == name
	return plural && edits > 0 || near(key, name, min(edits, len(name)/4))
}

// near reports whether that many insertions, deletions, changes and swaps of bytes can turn a into b.
func near(a, b string, edits int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" || edits == 0 {
		return len(a)+len(b) <= edits
	}
	edits--
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return near(a[1:], b, edits) || near(a, b[1:], edits) || near(a[1:], b[1:], edits) || swapped && near(a[2:], b[2:], edits)
}
