// Package apilist holds what users may rely on against the listings in directory api.
//
// A listing has a line for each fact. A release may add lines, and never changes
// or removes one. It is for tests.
package apilist

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var add = flag.Bool("add", false, "add new lines to the listings in directory api")

// Check fails a test unless a listing has exactly the facts. With the flag -add
// it first adds the new ones; it never removes any.
func Check(t testing.TB, listing string, facts []string) {
	t.Helper()
	data, err := os.ReadFile(listing)
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	if *add {
		listed = slices.Compact(slices.Sorted(slices.Values(append(listed, facts...))))
		if err := os.WriteFile(listing, fmt.Appendln(nil, strings.Join(listed, "\n")), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if gone := without(listed, facts); gone != "" {
		t.Errorf("%s promises these for good, and they are gone or changed:%s", listing, gone)
	}
	if added := without(facts, listed); added != "" {
		t.Errorf("%s lacks these; to promise them for good, run this test with -add:%s", listing, added)
	}
}

// without returns a line for each item of list that other lacks.
func without(list, other []string) string {
	var lines strings.Builder
	for _, item := range list {
		if !slices.Contains(other, item) {
			lines.WriteString("\n\t" + item)
		}
	}
	return lines.String()
}
