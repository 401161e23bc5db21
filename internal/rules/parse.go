package rules

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/cordon/cordon/internal/diag"
)

// maxErrors bounds the errors for a file that is not rules at all.
const maxErrors = 20

// Parse reads a file of rules, in UTF-8 or, with a byte order mark, UTF-16. It is for
// a reader that does not know the host's bindings, and so accepts a denial that could
// be for one. An error is a diag.List, with positions in the file called name.
func Parse(name, text string) (*Set, error) {
	s, errs := parse(name, text, sync.OnceValue(func() *catalog { return newCatalog(nil, false) }))
	if len(errs) > 0 {
		return nil, errs
	}
	return s, nil
}

// ForHost is [Parse] for a host whose bindings have some ids. Each of the
// texts replaces the one before, and it is an error if that undoes a denial.
func ForHost(texts, bindings []string) (*Set, diag.List) {
	known := sync.OnceValue(func() *catalog { return newCatalog(bindings, true) })
	s := Default()
	for _, text := range texts {
		next, errs := parse("rules", text, known)
		if len(errs) > 0 {
			return nil, errs
		}
		for _, p := range s.deny {
			if find(next.deny, p.text) == "" {
				return nil, diag.List{diag.Errorf(diag.RulesInvalid, "WithRules is given again, which would undo the denial !%s", p.text).
					Fix("give it once, with all the rules")}
			}
		}
		s = next
	}
	return s, nil
}

// lineEnds covers all that an editor may show as one, so that no comment swallows the denial beneath it.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

// parse calls known only if there is a denial to check.
func parse(name, text string, known func() *catalog) (*Set, diag.List) {
	s := new(Set)
	var errs diag.List
	taken := map[string]bool{}
	for i, line := range strings.Split(lineEnds.Replace(DecodeText(text)), "\n") {
		line, _, _ = strings.Cut(line, "#")
		var err *diag.Error
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "@") {
			err = s.addSets(line, taken)
		} else if line != "" {
			err = s.add(line, known)
		}
		if err != nil {
			errs = append(errs, err.At(fmt.Sprintf("%s:%d", name, i+1)))
		}
		if len(errs) == maxErrors {
			break
		}
	}
	return newSet(s.allow, s.deny), errs
}

func sorted(patterns []pattern) []pattern {
	slices.SortFunc(patterns, func(a, b pattern) int { return cmp.Compare(a.text, b.text) })
	return slices.CompactFunc(patterns, func(a, b pattern) bool { return a.text == b.text })
}

// DecodeText gives the UTF-8 of a file that Notepad or PowerShell may have saved.
func DecodeText(text string) string {
	for mark, order := range map[string]binary.ByteOrder{"\xff\xfe": binary.LittleEndian, "\xfe\xff": binary.BigEndian} {
		if rest, ok := strings.CutPrefix(text, mark); ok {
			units := make([]uint16, len(rest)/2)
			for i := range units {
				units[i] = order.Uint16([]byte(rest[2*i : 2*i+2]))
			}
			return string(utf16.Decode(units))
		}
	}
	return strings.TrimPrefix(text, "\ufeff")
}

// receiver is a method's type as a traceback spells it, which a rule may too.
var receiver = regexp.MustCompile(`\.\(\*?([\pL_][\pL\p{Nd}_]*)\)\.`)

// add takes one rule. A rule that could match nothing is an error, since a
// mistyped denial would otherwise leave something open without a word.
func (s *Set) add(line string, known func() *catalog) *diag.Error {
	invalid := func(problem string) *diag.Error { return diag.Errorf(diag.RulesInvalid, "%.80q %s", line, problem) }
	rule, denies := strings.CutPrefix(line, "!")
	rule = receiver.ReplaceAllString(strings.TrimSpace(rule), ".$1.")
	body, isExtern := strings.CutPrefix(rule, Extern)
	switch last := body[strings.LastIndexByte(body, '/')+1:]; {
	case strings.HasPrefix(rule, "@"):
		return invalid("denies a set").Fix("leave the set out, or deny its symbols")
	case strings.HasPrefix(rule, "-"), strings.HasPrefix(rule, "~"):
		return invalid("would deny nothing").Fix("write !%.80s", strings.TrimLeft(rule, "-~ "))
	case strings.ContainsFunc(rule, unicode.IsSpace):
		return invalid("has a space in it").Fix("write one rule to a line, and begin a comment with #")
	case strings.HasSuffix(body, "/..."):
		pkg := strings.TrimSuffix(body, "/...")
		return invalid("is a package pattern, not a rule").Fix("write %.80s.* and %.80[1]s/*", pkg)
	case last == "" || last[0] == '.' || strings.HasSuffix(last, ".") || strings.Contains(last, "..") || strings.ContainsFunc(body, foreign):
		return invalid("is not a rule").Fix("write a symbol such as strings.Builder.Len, with * for any part of it")
	case !isExtern && !strings.ContainsAny(last, ".*"):
		return invalid("names no symbol").Fix("write %.80s.* for the whole package", body)
	}
	if !denies {
		s.allow = append(s.allow, newPattern(rule))
		return nil
	}
	s.deny = append(s.deny, newPattern(rule))
	return known().check(rule)
}

// foreign reports whether r is in no import path, name or extern's id.
func foreign(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("*./_-~+", r)
}
