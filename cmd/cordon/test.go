package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend"
	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/testrun"
)

// A tester is one run of cordon test.
type tester struct {
	*app
	testrun.Options
	run, skip, list string
	listing         *regexp.Regexp // nil unless -list is given

	out io.Writer
	// local says that no package was named, so that all output is shown, as by go test.
	local    bool
	rules    *rules.Set
	policy   cordon.Policy
	standard standardFlags

	asJSON   bool
	writeErr error              // the first in printing an event
	blamed   map[[2]string]bool // the failed builds that have had their events, by id and text
}

func (a *app) testCommand() *cobra.Command {
	var limits policyFlags
	t := &tester{app: a}
	cmd := &cobra.Command{
		Use:   "test [flags] [PACKAGE...]",
		Short: "Run a package's tests in the sandbox",
		Long: `Test runs tests, examples and the seeds of fuzz targets inside the sandbox, and
prints what go test would. PACKAGE is a directory, an import path or a pattern
such as ./..., and the default is the current directory. As with go test, a flag
takes one dash or two, and may follow the packages.

Each top-level test has --fuel and --timeout to itself. A test that cannot be
built for the sandbox is refused by name, and the others still run.`,
		Example: `  cordon test
  cordon test -v -run 'TestScore/cold' ./plugin
  cordon test --grant time.now --fuel 1000000 ./...
  cordon test -json ./... > events.json`,
		DisableFlagParsing: true,
	}
	flags := cmd.Flags()
	flags.StringVar(&t.run, "run", "", "run only the tests that match `REGEXP`, with a / before that for each level of subtests")
	flags.StringVar(&t.skip, "skip", "", "leave out the tests that match `REGEXP`")
	flags.StringVar(&t.list, "list", "", "list the tests that match `REGEXP`, and run none")
	flags.BoolVarP(&t.Verbose, "verbose", "v", false, "show every test and its log")
	flags.BoolVar(&t.asJSON, "json", false, "print a line of JSON for each event, as go test -json does")
	flags.BoolVar(&t.Short, "short", false, "have testing.Short return true")
	flags.BoolVar(&t.FailFast, "failfast", false, "start no test after one has failed")
	flags.IntVar(&t.Count, "count", 1, "run each test `N` times")
	limits.register(cmd)
	t.standard.register(cmd)
	readRules := a.rulesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		patterns, err := parseLikeGo(cmd, args)
		if err != nil {
			return err
		}
		if help, _ := flags.GetBool("help"); help {
			return cmd.Help()
		}
		if err := t.parseOptions(cmd); err != nil {
			return err
		}
		access, err := readRules()
		if err != nil {
			return err
		}
		if t.policy, err = limits.policy(cmd); err != nil {
			return err
		}
		t.rules, t.out, t.local = access.set, plainText(a.stdout), len(patterns) == 0
		logs := io.Writer(a.stderr)
		if t.asJSON {
			t.startJSON()
			logs = t.Events
		}
		if t.policy, err = t.standard.open(cmd, t.policy, logs); err != nil {
			return err
		}
		defer t.standard.close()
		if t.local {
			patterns = []string{"."}
		}
		return t.testAll(cmd.Context(), patterns)
	}
	return cmd
}

// parseLikeGo reads flags with one dash or two, wherever they stand, and returns the other arguments.
func parseLikeGo(cmd *cobra.Command, args []string) ([]string, error) {
	flags := cmd.Flags()
	args = slices.Clone(args)
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return nil, usage(cmd, "-- is reserved")
		}
		if len(args[i]) < 2 || args[i][0] != '-' {
			continue
		}
		word := strings.TrimPrefix(args[i][1:], "-")
		name, _, hasValue := strings.Cut(word, "=")
		flag := flags.Lookup(name)
		if len(name) == 1 {
			flag = flags.ShorthandLookup(name)
		}
		if flag == nil {
			return nil, usage(cmd, "unknown flag: %s", strings.TrimSuffix(args[i], word)+name)
		}
		args[i] = "--" + flag.Name + word[len(name):]
		if !hasValue && flag.NoOptDefVal == "" {
			i++ // its value may begin with a dash
		}
	}
	flags.SetInterspersed(true)
	if err := flags.Parse(args); err != nil {
		return nil, usage(cmd, "%v", err)
	}
	return flags.Args(), nil
}

func (t *tester) parseOptions(cmd *cobra.Command) (err error) {
	if t.Run, err = testrun.ParsePattern(t.run); err != nil {
		return usage(cmd, "-run: %v", err)
	}
	if t.Skip, err = testrun.ParsePattern(t.skip); err != nil {
		return usage(cmd, "-skip: %v", err)
	}
	if t.list != "" {
		if t.listing, err = regexp.Compile(t.list); err != nil {
			return usage(cmd, "-list: %v", err)
		}
	}
	if t.Count < 1 {
		return usage(cmd, "-count must be above zero")
	}
	return nil
}

// testAll tests each package in turn. Its exit status is the highest of theirs.
func (t *tester) testAll(ctx context.Context, patterns []string) error {
	defer collectLate()()
	subjects, err := load.Subjects(ctx, patterns, t.tags.loadOptions()...)
	if e, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, diag.BuildLoad) {
		return fileError("read", e.Path, e)
	} else if err != nil {
		return err
	}
	for _, subject := range subjects {
		if ctx.Err() != nil {
			return diag.Errorf(diag.CallCanceled, "interrupted")
		}
		t.status = max(t.status, t.testPackage(ctx, subject))
		if t.writeErr != nil || t.status != exitOK && t.FailFast {
			break
		}
	}
	if t.status != exitOK && !t.local && !t.asJSON {
		fmt.Fprintln(t.out, "FAIL")
	}
	return t.writeErr
}

// testPackage prints the outcome for one package, and returns its exit status.
func (t *tester) testPackage(ctx context.Context, subject *load.Subject) int {
	suite, err := frontend.LoadSuite(subject)
	switch {
	case err != nil:
		return t.unbuilt(subject, nil, err)
	case suite == nil:
		t.begin(subject)
		t.conclude("skip", "?   \t%s\t[no test files]\n", subject.Path)
		return exitOK
	case t.listing != nil:
		t.begin(subject)
		for _, name := range suite.Names() {
			if t.listing.MatchString(name) {
				fmt.Fprintln(t.out, name)
			}
		}
		t.conclude("pass", "ok  \t%s\t0.000s\n", subject.Path)
		return exitOK
	}
	k, refusals, err := suite.Compile(ctx, t.rules, t.Selects)
	if err != nil {
		return t.unbuilt(subject, nil, err)
	}

	var held bytes.Buffer // the output, unless it is shown whatever the outcome
	out, start := &lineWriter{w: &held}, time.Now()
	if t.local || t.Verbose {
		out.w = t.out
	}
	loaded := false
	t.Dir, t.Published, t.Loaded = subject.Dir, subject.Published, func() { loaded = true; t.begin(subject) }
	result, err := testrun.Run(ctx, k, t.Options, t.policy, out,
		cordon.WithRules(t.rules.ForTests().ForAnyHost()), cordon.WithBindings(t.standard.bindings...))
	if err = forCommandLine(err); !loaded && status(err) == exitRefused {
		return t.unbuilt(subject, refusals, err)
	} else if !loaded {
		t.begin(subject)
	}
	summary := fmt.Sprintf("%s\t%.3fs", subject.Path, time.Since(start).Seconds())
	code := status(err)
	if result.Status != 0 {
		code = max(code, exitFailed)
	}
	if out.midLine {
		fmt.Fprintln(out)
	}
	if code != exitOK {
		_, _ = held.WriteTo(t.out)
	}
	t.stopped(err)
	if t.local && result.Status != 0 {
		fmt.Fprintln(t.out, "exit status", result.Status)
	}
	switch t.refused(refusals); {
	case len(refusals) > 0:
		t.conclude("fail", "FAIL\t%s [%d refused]\n", summary, len(refusals))
		return max(code, exitRefused)
	case code != exitOK:
		t.conclude("fail", "FAIL\t%s\n", summary)
	case !result.Ran && !t.local:
		t.conclude("pass", "ok  \t%s [no tests to run]\n", summary)
	default:
		t.conclude("pass", "ok  \t%s\n", summary)
	}
	return code
}

// maxReasons bounds the errors shown for one package or test. A host's package, which ./... may take in, has hundreds.
const maxReasons = 10

func (t *tester) firstReasons(all diag.List) diag.List {
	errs := diag.Abridge(all)
	if t.allErrors || len(errs) <= maxReasons+1 {
		return all
	}
	return append(errs[:maxReasons:maxReasons], diag.Errorf(errs[maxReasons].Code, "and %d more", len(errs)-maxReasons).Fix("add --all-errors to list them"))
}

// refusalOf gives each reason once, with the tests that it keeps out, and then says how to skip them all.
func (t *tester) refusalOf(refusals []frontend.Refusal) error {
	if len(refusals) == 0 {
		return nil
	}
	var reasons diag.List
	var all []string
	tests := map[string][]string{} // by a reason's text
	for _, r := range refusals {
		all = append(all, r.Test)
		if !t.allErrors {
			r.Reasons = diag.Abridge(r.Reasons)
			r.Reasons = r.Reasons[:min(len(r.Reasons), maxReasons)]
		}
		for _, reason := range r.Reasons {
			if tests[reason.Error()] == nil {
				reasons = append(reasons, reason)
			}
			tests[reason.Error()] = append(tests[reason.Error()], r.Test)
		}
	}
	for i, reason := range reasons {
		named := *reason
		named.Cause = nil // it is abridged already, and names its own remedy
		named.Message = "in " + strings.Join(tests[reason.Error()], ", ") + ": " + reason.Message
		reasons[i] = &named
	}
	return append(reasons, diag.Errorf(reasons[0].Code, "not every test can run in the sandbox").
		Fix("change them, or add -skip '^(%s)$'", strings.Join(all, "|")))
}
