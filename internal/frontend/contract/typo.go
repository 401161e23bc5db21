package contract

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"

	"github.com/cordon/cordon/internal/spelling"
)

// A Typo is a comment that is meant as a directive, but is misspelled, misplaced or has the wrong number of arguments.
type Typo struct {
	Comment *ast.Comment
	// Err is the error that [Read] gives.
	Err *diag.Error
	// Meant is the text that the comment should have, if that is obvious.
	Meant string
}

// An Outline is what the directives of a package show without those of its imports.
type Outline struct {
	// Typos are among the errors of [Read].
	Typos []Typo
	// Marked says that there are directives, and Plugin that one of them is of use only in a plugin's own package.
	Marked, Plugin bool
}

// Scan returns the outline of a package.
func Scan(pkg Package, position func(token.Pos) string) Outline {
	r := newReader(position)
	r.collect(pkg)
	return Outline{
		Typos:  r.typos,
		Marked: len(r.types)+len(r.methods)+len(r.set.Duties)+len(r.set.Concurrent)+len(r.Errors) > 0,
		Plugin: len(r.set.Duties)+len(r.set.Concurrent) > 0 || slices.ContainsFunc(r.types, func(t markedType) bool { return t.ds["extension"] != nil }),
	}
}

// resemblance splits a line of a comment into a lead, a word in place of "cordon",
// something in place of the colon, a word in place of the name, and the rest.
var resemblance = regexp.MustCompile(`^(\pZ*(?:[/*+@#!]|go:)?[\s\pZ]*)(\pL{5,7})([\s\pZ]*[:：]+[\s\pZ]*|[ .;_/-])(\pL+)((?:[\s\pZ].*)?)$`)

// lookAlike returns the directive that a comment resembles, or nil. If that is not sure,
// the comment is prose unless it stands where the directive would have an effect.
func lookAlike(c *ast.Comment) (d *directive, sure bool) {
	text := c.Text[len("//"):]
	if strings.HasPrefix(c.Text, "/*") {
		text = strings.TrimSuffix(text, "*/")
	}
	for line := range strings.Lines(text) {
		m := resemblance.FindStringSubmatch(strings.TrimSpace(line))
		if m == nil || spelling.Distance(strings.ToLower(m[2]), "cordon") > 1 {
			continue
		}
		word, colon, rest := m[2], m[3], m[5]
		name, args := nearest(m[4], names), wordsOf(rest)
		if name == "" || len(name) < 4 && name != m[4] { // most short words are near "id" or "on"
			continue
		}
		exact, spaced := name == m[4], line[0] == ' ' || line[0] == '\t'
		sentence := strings.HasSuffix(rest, ".") || strings.HasSuffix(rest, ":")
		fits := !sentence && len(args) >= forms[name].min && len(args) <= forms[name].max
		switch {
		case colon == ":":
			sure = fits || !spaced && exact
		case !fits || spaced && spelling.Distance(strings.ToLower(m[4]), name) > 1:
			continue
		case strings.ContainsAny(colon, ":："):
			// gofmt puts a space before such a comment, after which it reads like "Cordon: client code".
			sure = exact && (!spaced || word == "cordon" && name != "on" && name != "capability")
		case !exact || spaced && word != "cordon":
			continue // such as cordon.Event, or "Cordon service"
		}
		meant := strings.Join(append([]string{prefix + name}, strings.Fields(rest)...), " ")
		return &directive{pos: c.Pos(), name: name, args: args, meant: meant}, sure
	}
	return nil, false
}

// suggest gives err a remedy for a word that is not among the choices, and returns the choice that was meant, or "".
func suggest(err Mistake, word string, choices []string) string {
	best := nearest(word, choices)
	if best != "" {
		err.Fix("did you mean %s?", best)
	} else {
		err.Fix("use one of %s", strings.Join(choices, ", "))
	}
	return best
}

// nearest returns the choice of which word is a misspelling, or "".
func nearest(word string, choices []string) string {
	best, least := "", min(3, len(word)/2+1)
	for _, choice := range choices {
		if d := spelling.Distance(strings.ToLower(word), strings.ToLower(choice)); d < least {
			best, least = choice, d
		}
	}
	return best
}
