package rules

import (
	"embed"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/cordon/cordon/internal/diag"
)

// SetNames lists the sets of rules that come with Cordon. Each of the later ones takes in the
// first, and no two of them add the same symbol, so there is one least choice for any plugin.
var SetNames = []string{"@default", "@crypto", "@reflect", "@os"}

//go:embed *.rules
var setFiles embed.FS

// DefaultText is the file of default rules.
var DefaultText = Text("@default")

// Text returns the file of a set, or "" if there is no such set.
func Text(name string) string {
	if !slices.Contains(SetNames, name) {
		return ""
	}
	text, _ := setFiles.ReadFile(name[1:] + ".rules") // it is embedded
	return string(text)
}

// Default returns the default rules.
func Default() *Set { return named()["@default"] }

var named = sync.OnceValue(func() map[string]*Set {
	sets := map[string]*Set{}
	for _, name := range SetNames {
		sets[name] = newSet(setPatterns(name), nil)
	}
	return sets
})

// setPatterns reads one of our own files, which only allow. A test proves that they parse.
func setPatterns(name string) (allow []pattern) {
	for line := range strings.Lines(Text(name)) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '@':
			allow = append(allow, setPatterns(line)...)
		default:
			allow = append(allow, newPattern(line))
		}
	}
	return allow
}

// addSets takes in the sets that a line names, with commas or spaces between, but for those already taken.
func (s *Set) addSets(line string, taken map[string]bool) *diag.Error {
	for name := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		set := named()[name]
		if set == nil {
			return diag.Errorf(diag.RulesInvalid, "%.80q is not a set of rules", name).
				Fix("the sets are %s, and a rule needs a line of its own", strings.Join(SetNames, ", "))
		}
		if !taken[name] {
			taken[name], s.allow = true, append(s.allow, set.allow...)
		}
	}
	return nil
}

// setWith returns the name of the narrowest set that allows a symbol, or "".
func setWith(symbol string) string {
	for _, name := range SetNames {
		if named()[name].Allows(symbol) {
			return name
		}
	}
	return ""
}

// PackageOf returns the import path in a symbol.
func PackageOf(symbol string) string {
	dir := strings.LastIndexByte(symbol, '/') + 1
	name, _, _ := strings.Cut(symbol[dir:], ".")
	return symbol[:dir+len(name)]
}
