package libraries

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// An exception is a top-level test that does not pass in the sandbox, and a part of the line that says why.
type exception struct{ outcome, reason string }

var allocates = exception{"SKIP", "AllocsPerRun: the function allocates"}

// suites holds, for each package whose own tests run under cordon test, every one that does not pass with Go 1.26 and 1.27.
var suites = map[string]map[string]exception{
	"strings": {
		"TestBuilderAllocs": allocates, "TestBuilderGrow": allocates, "TestBuilderGrowSizeclasses": allocates,
		"TestIndexRune": allocates, "TestReplace": allocates,
	},
	"strconv": {"TestCountMallocs": allocates, "TestAllocationsFromBytes": allocates},
	"regexp":  {"TestRE2Exhaustive": {"left out", "it passes, but its 5.7 million cases take half a minute"}},
	"encoding/json": {
		"TestSynctestMarshal": {"refused", "testing/synctest.Test is not available in a kernel"},
		"TestTimeDurations":   {"SKIP", ""}, // in Go 1.27, where it skips itself at once
	},
	"github.com/golang-jwt/jwt/v5": {},
	"github.com/tidwall/gjson":     {},
	"gopkg.in/yaml.v3":             {},
	"google.golang.org/protobuf/proto": {
		"TestMarshalAppendAllocations": allocates, "TestHasExtensionNoAlloc": allocates,
		// These skip themselves natively too.
		"TestEncodeLarge": {"SKIP", "too slow"}, "TestLazyRequiredRoundtrip": {"SKIP", "requires lazy decoding"},
	},
	"github.com/shopspring/decimal": {
		"TestDecimal_ExtremeValues": {"left out", "it abandons goroutines that compute for ever, and nothing preempts them"},
	},
}

// widePolicy has room for decimal's million cases, gjson's two million random reads, and for JSON that is nested 10,000 deep.
const widePolicy = `{"limits": {"fuel": 1000000000000, "memory": "1GiB", "wallTime": "5m", "hostCalls": 10000000, "callDepth": 2000000}}`

var (
	verdictLine = regexp.MustCompile(`(?m)^ *--- (PASS|FAIL|SKIP): ([^/ ]+)(/\S*)? `)
	refusalLine = regexp.MustCompile(`(?m)^cordon: .*?: in (\w+): `)
)

// cordonCommand runs the command, and returns all that it prints. A failure shows there.
func cordonCommand(t *testing.T, args ...string) string {
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"tool", "cordon"}, args...)...).CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return string(out)
}

func TestSuites(t *testing.T) {
	t.Parallel()
	policy := filepath.Join(t.TempDir(), "policy.json")
	check(t, os.WriteFile(policy, []byte(widePolicy), 0o666))
	for path, exceptions := range suites {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			outcomes, skip := map[string]string{}, "^$"
			for name, e := range exceptions {
				if e.outcome == "left out" {
					outcomes[name], skip = e.outcome, skip+"|^"+name+"$"
				}
			}
			out := cordonCommand(t, "test", "-v", "--rules", "testdata/all.rules", "--policy", policy, "--grant", "*", "-skip", skip, path)
			counts := map[string]int{}
			for _, m := range refusalLine.FindAllStringSubmatch(out, -1) {
				outcomes[m[1]] = "refused"
			}
			// A test counts as passed only if all its subtests do.
			for _, m := range verdictLine.FindAllStringSubmatch(out, -1) {
				if m[3] != "" {
					counts["subtests: "+m[1]]++
				}
				if m[3] == "" || outcomes[m[2]] == "PASS" {
					outcomes[m[2]] = m[1]
				}
			}
			listing, _, ok := strings.Cut(cordonCommand(t, "test", "-list", "^[^B]", path), "ok  \t")
			if !ok || listing == "" {
				t.Fatalf("no tests are listed: %s", listing)
			}
			for name := range strings.FieldsSeq(listing) {
				counts[outcomes[name]]++
				want, excepted := exceptions[name]
				if !excepted {
					want.outcome = "PASS"
				}
				why := regexp.MustCompile(`(: in ` + name + `: |=== RUN   ` + name + `(/.*)?\n).*` + regexp.QuoteMeta(want.reason))
				if outcomes[name] != want.outcome || excepted && want.outcome != "left out" && !why.MatchString(out) {
					t.Errorf("%s: %q, want %v", name, outcomes[name], want)
				}
			}
			if t.Log(counts); t.Failed() {
				t.Log(out[max(0, len(out)-4000):])
			}
		})
	}
}
