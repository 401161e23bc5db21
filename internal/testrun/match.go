package testrun

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// A Pattern is the argument of -run or -skip: alternatives, each with an
// expression for every level of a test's name. The nil Pattern was not given.
type Pattern [][]*regexp.Regexp

// ParsePattern splits text at each | and / outside brackets and parentheses.
func ParsePattern(text string) (Pattern, error) {
	if text == "" {
		return nil, nil
	}
	p := Pattern{nil}
	brackets, parens, from := 0, 0, 0
	add := func(to int) error {
		re, err := regexp.Compile(printable(text[from:to]))
		p[len(p)-1], from = append(p[len(p)-1], re), to+1
		return err
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[':
			brackets++
		case c == ']':
			brackets = max(brackets-1, 0)
		case brackets > 0:
		case c == '(':
			parens++
		case c == ')':
			parens--
		case parens == 0 && (c == '/' || c == '|'):
			if err := add(i); err != nil {
				return nil, err
			}
			if c == '|' {
				p = append(p, nil)
			}
		}
	}
	return p, add(len(text))
}

// match reports whether an alternative agrees with all the levels that both have,
// and whether the first that does has no more levels than the name.
func (p Pattern) match(levels []string) (ok, whole bool) {
	for _, alternative := range p {
		ok = true
		for i, re := range alternative[:min(len(alternative), len(levels))] {
			ok = ok && re.MatchString(levels[i])
		}
		if ok {
			return true, len(alternative) <= len(levels)
		}
	}
	return false, false
}

// Selects reports whether the test with a full name is to run.
func (o Options) Selects(name string) bool {
	levels := strings.Split(name, "/")
	run, _ := o.Run.match(levels)
	_, skip := o.Skip.match(levels)
	return (run || o.Run == nil) && !skip
}

// printable spells a subtest's name without spaces or control characters.
func printable(name string) string {
	var b strings.Builder
	for _, r := range name {
		switch {
		case unicode.IsSpace(r) || r >= 0x2000 && r <= 0x200a:
			b.WriteByte('_')
		case strconv.IsPrint(r):
			b.WriteRune(r)
		default:
			quoted := strconv.QuoteRune(r)
			b.WriteString(quoted[1 : len(quoted)-1])
		}
	}
	return b.String()
}

// names counts the subtests that have asked for each full name.
type names map[string]int

// unique returns the full name of a new subtest. A repeated or empty name gets a number.
func (n names) unique(parent, name string) string {
	base := parent + "/" + printable(name)
	for {
		full, count := base, n[base]
		n[base]++
		if count > 0 || name == "" {
			full = fmt.Sprintf("%s#%02d", base, count)
			if n[full] > 0 {
				continue
			}
			n[full]++
		}
		return full
	}
}
