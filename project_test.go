package cordon_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	check(t, err)
	return string(data)
}

func TestEveryCodeIsExportedAndDocumented(t *testing.T) {
	api := read(t, "codes.go")
	_, doc, _ := strings.Cut(read(t, "docs/reference.md"), "\n## Errors")
	doc, _, _ = strings.Cut(doc, "\n## ")
	codes := regexp.MustCompile(`(\w+) +Code = "(.+?)"`).FindAllStringSubmatch(read(t, "internal/diag/code.go"), -1)
	for _, match := range codes {
		name, code := match[1], match[2]
		if !strings.Contains(doc, "\n| `"+code+"` |") {
			t.Errorf("docs/reference.md has no row for %s", code)
		}
		if !strings.HasPrefix(code, "command.") && !strings.HasPrefix(code, "replay.") && !regexp.MustCompile(`Err`+name+` +Code = "`+regexp.QuoteMeta(code)+`"`).MatchString(api) {
			t.Errorf("codes.go lacks Err%s", name)
		}
	}
	equal(t, strings.Count(doc, "\n| `"), len(codes))
}

func TestDocumentedPolicies(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```json\r?\n(.*?)```").FindAllStringSubmatch(read(t, "docs/policy.md"), -1)
	equal(t, len(blocks), 2)
	for i, block := range blocks {
		policy, err := cordon.ParsePolicy([]byte(block[1]))
		check(t, err)
		// The last spells out the defaults.
		equal(t, policy.Hash() == cordon.NewPolicy().Hash(), i == len(blocks)-1)
	}
}
