package rules

import (
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/spelling"
)

// maxLikely bounds the spellings that an error offers.
const maxLikely = 3

// likelySpellings returns the rules that match some of the symbols and are most like one that matches none.
func likelySpellings(rule string, symbols []string) (likely []string) {
	written := strings.ToLower(rule)
	// A longer name has room for more mistakes. Its path does not count.
	least := 1
	if len(rule)-strings.LastIndexAny(rule, "/") > 12 {
		least = 2
	}
	tried := map[string]bool{}
	for _, symbol := range symbols {
		for _, candidate := range rulesLike(rule, strings.TrimPrefix(symbol, Extern)) {
			if tried[candidate] {
				continue
			}
			tried[candidate] = true
			d := distance(written, strings.ToLower(candidate))
			if d < least {
				least, likely = d, nil
			}
			if d == least {
				likely = append(likely, candidate)
			}
		}
	}
	slices.SortStableFunc(likely, func(a, b string) int { return len(a) - len(b) })
	return likely[:min(len(likely), maxLikely)]
}

// rulesLike returns rules that match a symbol, and end in a wildcard if the model does.
func rulesLike(model, symbol string) (like []string) {
	stem, wild := strings.CutSuffix(model, "*")
	if !wild {
		return []string{symbol}
	}
	atSeparator := strings.HasSuffix(stem, ".") || strings.HasSuffix(stem, "/")
	for i := range len(symbol) {
		if !atSeparator || symbol[i] == '.' || symbol[i] == '/' {
			like = append(like, symbol[:i+1]+"*")
		}
	}
	return like
}

// distance counts the mistakes in what was written for a rule. To leave out its leading
// directories counts as none, and so does leaving out one part if the rest is exact.
func distance(written, rule string) int {
	least := spelling.Distance(written, rule)
	for short, more := rule, true; more; {
		_, short, more = strings.Cut(short, "/")
		if more && short != "*" {
			least = min(least, spelling.Distance(written, short))
		}
	}
	parts := strings.Split(rule, ".")
	for i := 0; i < len(parts)-1 && len(parts) > 2; i++ {
		if written == strings.Join(slices.Concat(parts[:i], parts[i+1:]), ".") {
			return 0
		}
	}
	return least
}
