package rules

import (
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/rules/index"
)

// A catalog is all that a denial can match. One that matches nothing is an
// error, since the host would believe that it had denied something.
type catalog struct {
	*index.Index
	externs []string // the symbols of the standard bindings, and of the host's
	// complete says that the host's bindings are known. A command must assume that it has others.
	complete bool
}

func newCatalog(bindings []string, complete bool) *catalog {
	c := &catalog{Index: index.Load(), complete: complete}
	for _, id := range bindings {
		c.Symbols = append(c.Symbols, Extern+id)
	}
	slices.Sort(c.Symbols)
	c.externs = c.beginning(Extern)
	return c
}

// beginning returns the symbols that have a prefix.
func (c *catalog) beginning(prefix string) []string {
	start, _ := slices.BinarySearch(c.Symbols, prefix)
	end := start
	for end < len(c.Symbols) && strings.HasPrefix(c.Symbols[end], prefix) {
		end++
	}
	return c.Symbols[start:end]
}

// matches reports whether a rule matches any symbol.
func (c *catalog) matches(rule string) bool {
	p := newPattern(rule)
	return slices.ContainsFunc(c.beginning(p.parts[0]), p.matches) || slices.ContainsFunc(c.externs, p.covers)
}

// contractPrefix begins the id that a contract gives a binding.
const contractPrefix = "host."

// check returns an error for a denial that is a mistake. One that passes and
// matches nothing is for a binding that is not known here.
func (c *catalog) check(rule string) *diag.Error {
	if c.matches(rule) {
		return nil
	}
	err := diag.Errorf(diag.RulesInvalid, "%.200q denies nothing", "!"+rule)
	if declared := c.asDeclared(rule, maxPromotions); declared != "" {
		err.Message += ", since an alias or a promoted member goes by the type that declares it"
		return err.Fix("write !%s", declared)
	}
	id, onlyExterns := strings.CutPrefix(rule, Extern)
	couldBeID := !strings.Contains(id, "/")
	candidates := c.Symbols
	if couldBeID && (onlyExterns || strings.HasPrefix(id, contractPrefix)) {
		candidates = c.externs
	}
	var otherwise string
	if couldBeID && !onlyExterns {
		otherwise = ", or !" + Extern + diag.Clip(id, 200) + " if it is for a binding that is registered elsewhere"
	}
	if likely := likelySpellings(id, candidates); len(likely) > 0 {
		return err.Fix("write !%s%s", strings.Join(likely, " or !"), otherwise)
	}
	if couldBeID && (onlyExterns || c.isForeignID(id)) {
		return nil
	}
	err.Message += ": rules apply to bindings, and to the exported functions, variables, types and members of the standard library and the SDK, not to constants or to other modules"
	return err.Fix("remove it, or write the name of one of those%s", otherwise)
}

// isForeignID reports whether a rule that resembles no symbol can be taken for the id of another host's binding.
func (c *catalog) isForeignID(rule string) bool {
	first, _, _ := strings.Cut(rule, ".")
	first += "."
	if len(c.beginning(first))+len(c.beginning(Extern+first)) > 0 {
		return false
	}
	return !c.complete || first == contractPrefix
}

// maxPromotions is more than the library's types embed one another.
const maxPromotions = 4

// asDeclared returns a rule that matches what one on an alias or on a promoted member means, or "".
func (c *catalog) asDeclared(rule string, depth int) string {
	for end := len(rule); end > 0 && depth > 0; end = strings.LastIndexAny(rule[:end], ".*") {
		for _, declarer := range c.Declarers[rule[:end]] {
			meant := declarer + rule[end:]
			if c.matches(meant) {
				return meant
			}
			meant = c.asDeclared(meant, depth-1)
			if meant != "" {
				return meant
			}
		}
	}
	return ""
}
