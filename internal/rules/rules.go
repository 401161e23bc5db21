// Package rules reads access rules, which say what a plugin may take from the
// standard library and the SDK, and which externs a kernel may have.
//
// [ForHost] and [Parse] read a host's rules, [Default] gives Cordon's, and [Set.Check]
// decides on one symbol. The verifier finds the symbols. Rules are the host's
// own and are trusted; symbols come from a plugin and are not.
package rules

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
)

// All returns the rule *, which allows everything.
func All() *Set { return newSet([]pattern{newPattern("*")}, nil) }

// Extern is the prefix of an extern's symbol. A rule matches one with or without it.
const Extern = "extern:"

// A Set is a whole set of rules. It never changes, and is safe for concurrent use.
type Set struct {
	allow, deny []pattern // sorted, without duplicates
	hash        [sha256.Size]byte
}

// A pattern is a rule, and the text between its wildcards.
type pattern struct {
	text  string
	parts []string
}

func newPattern(text string) pattern { return pattern{text, strings.Split(text, "*")} }

// matches takes each part at its first occurrence, and so never backtracks.
func (p pattern) matches(s string) bool {
	s, ok := strings.CutPrefix(s, p.parts[0])
	if !ok || len(p.parts) == 1 {
		return ok && s == ""
	}
	last := len(p.parts) - 1
	for _, part := range p.parts[1:last] {
		if _, s, ok = strings.Cut(s, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(s, p.parts[last])
}

// covers is matches, where an extern's symbol may be without its prefix.
func (p pattern) covers(symbol string) bool {
	id, isExtern := strings.CutPrefix(symbol, Extern)
	return p.matches(symbol) || isExtern && p.matches(id)
}

// find returns the first pattern that matches a symbol, or "".
func find(patterns []pattern, symbol string) string {
	for _, p := range patterns {
		if p.covers(symbol) {
			return p.text
		}
	}
	return ""
}

// Allows reports whether a symbol matches a rule that allows, and none that denies.
func (s *Set) Allows(symbol string) bool { return find(s.allow, symbol) != "" && !s.Denies(symbol) }

// Denies reports whether a symbol matches a rule that denies.
func (s *Set) Denies(symbol string) bool { return find(s.deny, symbol) != "" }

// Check returns nil if a symbol is allowed, or else an error without a position, whose cause is a [*diag.Denial].
func (s *Set) Check(symbol string) *diag.Error {
	if s.Allows(symbol) {
		return nil
	}
	name := strings.Replace(symbol, Extern, "the extern ", 1)
	d := &diag.Denial{Symbol: symbol, Rule: find(s.deny, symbol), Set: setWith(symbol)}
	e := diag.Errorf(diag.VerifyAccess, "%s is not allowed by the access rules", name).Fix("have the host add the rule %s", symbol)
	e.Cause = d
	if d.Rule != "" {
		e.Message, e.Remedy = name+" is denied by the access rule !"+d.Rule, "have the host remove that rule"
	} else if d.Set != "" {
		e.Remedy += " or the set " + d.Set
	}
	if advice := advise("Never", symbol); advice != "" {
		d.Futile = true
		return e.Fix("no rule would help, since it cannot run in a kernel: %s", advice)
	}
	return e.Fix("%s, or %s", cmp.Or(advise("Not", symbol), "do without it"), e.Remedy)
}

// Hash identifies the rules, whatever their order, comments and line endings.
func (s *Set) Hash() [sha256.Size]byte { return s.hash }

// newSet takes the patterns in any order.
func newSet(allow, deny []pattern) *Set {
	s := &Set{allow: sorted(allow), deny: sorted(deny)}
	s.hash = sha256.Sum256([]byte(s.String()))
	return s
}

// forTests is what tests may name besides: the means to run, to read flags, and to fake a server.
var forTests = []string{
	"testing.*", "testing/fstest.*", "testing/iotest.*", "testing/quick.*", "flag.*", "os.Exit", Extern + "cordon.test.*",
	"net/http.Error", "net/http.Handler*", "net/http.NewServeMux", "net/http.NotFound*", "net/http.Redirect*",
	"net/http.ResponseWriter*", "net/http.ServeMux*", "net/http/httptest.*",
}

// ForTests returns the rules for test code: s, and what only tests need. Denials still win.
func (s *Set) ForTests() *Set {
	allow := slices.Clone(s.allow)
	for _, symbol := range forTests {
		allow = append(allow, newPattern(symbol))
	}
	return newSet(allow, slices.Clone(s.deny))
}

// String returns a file of the same rules.
func (s *Set) String() string {
	var text []byte
	for _, p := range s.allow {
		text = fmt.Appendln(text, p.text)
	}
	for _, p := range s.deny {
		text = fmt.Appendln(text, "!"+p.text)
	}
	return string(text)
}

// ForAnyHost returns a file of the same rules for a host that may lack the bindings that they deny.
func (s *Set) ForAnyHost() string {
	deny := slices.Clone(s.deny)
	c := newCatalog(nil, false)
	for i, p := range deny {
		if !strings.HasPrefix(p.text, Extern) && !c.matches(p.text) {
			deny[i] = newPattern(Extern + p.text)
		}
	}
	return newSet(slices.Clone(s.allow), deny).String()
}

// advise returns what to use instead of a symbol that the default rules leave out, or "".
func advise(kind, symbol string) string {
	if Default().Allows(symbol) {
		return ""
	}
	for line := range strings.Lines(DefaultText) {
		line, isAdvice := strings.CutPrefix(line, "# "+kind+" ")
		symbols, advice, _ := strings.Cut(line, ": ")
		if isAdvice && slices.ContainsFunc(strings.Fields(symbols), func(p string) bool { return newPattern(p).matches(symbol) }) {
			return strings.TrimSpace(advice)
		}
	}
	return ""
}
