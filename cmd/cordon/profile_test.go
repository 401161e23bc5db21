package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

// An outcome is all that a command line shows.
type outcome struct {
	stdout, stderr string
	status         int
}

func commandLine(t *testing.T, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := newApp(&stdout, &stderr).execute(t.Context(), args)
	return outcome{stdout.String(), stderr.String(), status}
}

// built returns the path of a target's package.
func built(t *testing.T, target string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "plugin.cordon")
	if got := commandLine(t, "build", "-o", path, target); got.status != exitOK {
		t.Fatal(got.stderr)
	}
	return path
}

// A profiled is a run and its profile.
type profiled struct {
	outcome
	data []byte
	fuel int64
	// stacks gives the fuel of each stack, spelled from the root as "main.f:12 main.g:3 engine:copy:0".
	stacks map[string]int64
}

// runProfiled checks that a run is the same with a profile, and that the samples add up to its fuel.
func runProfiled(t *testing.T, args ...string) profiled {
	t.Helper()
	path, flags := filepath.Join(t.TempDir(), "fuel.pprof"), []string{"run", "--stats", "--timeout", "5m"}
	r := profiled{outcome: commandLine(t, slices.Concat(flags, []string{"--profile", path}, args)...), stacks: map[string]int64{}}
	if plain := commandLine(t, append(flags, args...)...); r.outcome != plain {
		t.Fatalf("without a profile: %+v\nwith one: %+v", plain, r.outcome)
	}
	var err error
	if r.data, err = os.ReadFile(path); err != nil {
		t.Fatal(err, r.stderr)
	}
	p, err := profile.ParseData(r.data)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range p.Sample {
		var calls []string
		for _, l := range s.Location {
			for _, line := range l.Line {
				calls = append(calls, fmt.Sprint(line.Function.Name, ":", line.Line))
			}
		}
		slices.Reverse(calls)
		r.stacks[strings.Join(calls, " ")] += s.Value[0]
	}
	r.fuel, _ = strconv.ParseInt(regexp.MustCompile(`fuel=(\d+) .*\n$`).FindStringSubmatch(r.stderr)[1], 10, 64)
	if total := r.under(`.`); total != r.fuel {
		t.Errorf("the samples add up to %d, and the run used %d", total, r.fuel)
	}
	return r
}

// under returns the fuel of the stacks that match a pattern.
func (r profiled) under(pattern string) (sum int64) {
	re := regexp.MustCompile(pattern)
	for stack, fuel := range r.stacks {
		if re.MatchString(stack) {
			sum += fuel
		}
	}
	return sum
}

// lineOf finds the line of the profiled plugin that has a comment.
func lineOf(t *testing.T, comment string) string {
	source, err := os.ReadFile("testdata/profiled/profiled.go")
	before, _, found := bytes.Cut(source, []byte("// "+comment+"\n"))
	if err != nil || !found {
		t.Fatal("no line has the comment", comment, err)
	}
	return strconv.Itoa(1 + bytes.Count(before, []byte("\n")))
}

func TestProfile(t *testing.T) {
	t.Parallel()
	pkg := built(t, "testdata/profiled/profiled.go")

	// Split does the same work one, three and six times.
	for _, c := range []struct {
		rounds    string
		tolerance float64
	}{{"200", 0.002}, {"1000000", 0.01}} {
		r := runProfiled(t, pkg, "Split", c.rounds)
		total := float64(r.under(`churn`) - r.under(`init`))
		for comment, want := range map[string]float64{"a tenth": 0.1, "three tenths": 0.3, "six tenths": 0.6} {
			got := float64(r.under(`profiled\.Split(\.func1)?:`+lineOf(t, comment)+` profiled\.churn`)) / total
			if math.Abs(got-want) > c.tolerance {
				t.Errorf("with %s rounds, the line for %s has %.4f of the fuel", c.rounds, comment, got)
			}
		}
		// The two calls of the inlined step cost the same.
		first := r.under(`churn:` + lineOf(t, "first step") + ` profiled\.step:` + lineOf(t, "inlined") + `$`)
		second := r.under(`churn:` + lineOf(t, "second step") + ` profiled\.step:` + lineOf(t, "inlined") + `$`)
		if float64(first) < total/4 || math.Abs(float64(first-second))/total > 2*c.tolerance {
			t.Errorf("with %s rounds, the steps have %d and %d of %.0f", c.rounds, first, second, total)
		}
		if r.under(`^profiled\.init\S* profiled\.churn`) == 0 {
			t.Error("initialization has no samples")
		}
	}

	r := runProfiled(t, pkg, "Engine", `"`+strings.Repeat("x", 1<<16)+`"`)
	for pattern, least := range map[string]int64{
		`^engine:arguments:0$`: 1 << 16 / 16 * 9 / 10,
		`^engine:results:0$`:   1 << 20 / 16 * 9 / 10,
		`^profiled\.Engine:` + lineOf(t, "allocates") + ` engine:allocate:0$`:                  20 << 20 / 16 * 9 / 10,
		`^profiled\.Engine:` + lineOf(t, "allocates") + ` engine:allocate:0 engine:collect:0$`: 1000,
		`^profiled\.Engine:` + lineOf(t, "copies") + ` engine:copy:0$`:                         20 << 20 / 16 * 9 / 10,
		`^profiled\.Engine:` + lineOf(t, "prints") + ` .*host:cordon\.console\.write:0$`:       1 << 16 / 16,
	} {
		if got := r.under(pattern); got < least {
			t.Errorf("%s has %d fuel, want at least %d", pattern, got, least)
		}
	}
	if again := runProfiled(t, pkg, "Engine", `"`+strings.Repeat("x", 1<<16)+`"`); !bytes.Equal(again.data, r.data) {
		t.Error("the same run gave another profile")
	}

	for _, c := range []struct {
		args    []string
		status  int
		pattern string
	}{
		{[]string{"--fuel", "5000000", pkg, "Split", "1000000"}, exitLimit, `^profiled\.Split:` + lineOf(t, "a tenth")},
		{[]string{pkg, "Panic", "100000"}, exitFailed, `^profiled\.Panic:\d+ profiled\.churn`},
		{[]string{pkg, "Deep"}, exitLimit, `^profiled\.Deep:.* \.\.\.:0 .*Deep:\d+( engine:stack:0)?$`},
	} {
		if r := runProfiled(t, c.args...); r.status != c.status || r.under(c.pattern) < r.fuel*9/10 {
			t.Errorf("%v: status %d, and %s has %d of %d fuel", c.args, r.status, c.pattern, r.under(c.pattern), r.fuel)
		}
	}
}

// The programs of the language tests use every kind of instruction, and print addresses and stacks.
func TestProfileChangesNothing(t *testing.T) {
	t.Parallel()
	pattern := "programs/[adf]*.go"
	if os.Getenv("CORDON_LONG") != "" {
		pattern = "[pl]*/*.go"
	}
	programs, _ := filepath.Glob("../../internal/test/langtest/testdata/" + pattern)
	if len(programs) == 0 {
		t.Fatal("there are no programs")
	}
	for _, program := range programs {
		t.Run(filepath.Base(program), func(t *testing.T) { runProfiled(t, "--fuel", "300000000", built(t, program)) })
	}
}

func TestPprofReadsTheProfile(t *testing.T) {
	if os.Getenv("CORDON_LONG") == "" {
		t.Skip("the go command builds pprof on first use; set CORDON_LONG=1")
	}
	t.Parallel()
	path := filepath.Join(t.TempDir(), "fuel.pprof")
	commandLine(t, "run", "--profile", path, "testdata/profiled/profiled.go", "Split", "1000")
	for report, want := range map[string]string{
		"-top":        `(?m)^Type: fuel$(?s:.*) profiled\.step \(inline\)$`,
		"-list=Split": `(?m)\d+ +\d+:\s+sum \+= churn\(6 \* rounds\)`,
	} {
		cmd := exec.CommandContext(t.Context(), "go", "tool", "pprof", report, path)
		cmd.Dir = "testdata/profiled"
		if out, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(want).Match(out) {
			t.Errorf("pprof %s: %v\n%s", report, err, out)
		}
	}
}
