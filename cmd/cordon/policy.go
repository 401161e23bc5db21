package main

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/apierr"
	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
)

// runCallDepth lets stacks use half of the default memory, so that frames of some size can nest 100,000 deep.
const runCallDepth = 500_000

// policyFlags are the flags of run that make its policy.
type policyFlags struct {
	fuel    int64
	memory  string
	timeout time.Duration
	grants  []string
	async   bool
	file    string
}

func (f *policyFlags) register(cmd *cobra.Command) {
	f.registerLimits(cmd)
	cmd.Flags().BoolVar(&f.async, "async", false, "allow async bindings")
}

// registerLimits is register for a command that always allows async bindings.
func (f *policyFlags) registerLimits(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Int64Var(&f.fuel, "fuel", 10_000_000_000, "stop after `N` units of fuel")
	flags.StringVar(&f.memory, "memory", "256MiB", "limit memory to `SIZE`")
	flags.DurationVar(&f.timeout, "timeout", 10*time.Second, "stop after `DURATION`")
	flags.StringArrayVar(&f.grants, "grant", nil, "grant a `CAPABILITY`, such as time.now, 'time.*' or '*' (repeatable)")
	flags.StringVar(&f.file, "policy", "", "read a policy from the JSON `FILE`; other flags override it")
}

// policy lays the file over the flags' defaults, and the flags that were given over that.
func (f *policyFlags) policy(cmd *cobra.Command) (cordon.Policy, error) {
	p := cordon.NewPolicy().Grant("console.write", cordon.AllEffects)
	memory, err := bytesize.Parse(f.memory)
	switch {
	case err != nil:
		return p, usage(cmd, "--memory: %v", err)
	case memory <= 0:
		return p, usage(cmd, "--memory must be above zero")
	case f.fuel <= 0:
		return p, usage(cmd, "--fuel must be above zero")
	case f.timeout <= 0:
		return p, usage(cmd, "--timeout must be above zero")
	}
	p = p.WithFuel(f.fuel).WithMemory(memory).WithWallTime(f.timeout).WithMaxCallDepth(runCallDepth)

	given := cmd.Flags().Changed
	if given("policy") {
		if err := readPolicy(&p, f.file); err != nil {
			return p, err
		}
	}
	if given("fuel") {
		p = p.WithFuel(f.fuel)
	}
	if given("memory") {
		p = p.WithMemory(memory)
	}
	if given("timeout") {
		p = p.WithWallTime(f.timeout)
	}
	if f.async {
		p = p.AllowAsync()
	}
	for _, capability := range f.grants {
		p = p.Grant(capability, cordon.AllEffects)
	}
	return p, p.Validate()
}

func readPolicy(p *cordon.Policy, path string) error {
	data, err := readJSON(path, diag.PolicyInvalid)
	if err != nil {
		return err
	}
	err = apierr.Inward(p.UnmarshalJSON(data))
	for _, e := range details(err) {
		if e.Pos != "" {
			e.Pos = ":" + e.Pos
		}
		e.Pos = path + e.Pos
	}
	return err
}

var (
	grantCall = regexp.MustCompile(`Grant\("([^"]*)".*`)
	limitCall = regexp.MustCompile(`WithMax\w+`)
	flagFor   = strings.NewReplacer(
		"the fuel limit", "--fuel", "the memory limit", "--memory", "the time limit", "--timeout",
		"WithFuel", "--fuel", "WithMemory", "--memory", "WithWallTime", "--timeout", "AllowAsync()", "--async",
	)
)

// forCommandLine rewords the remedies that name the library's API.
func forCommandLine(err error) error {
	err = apierr.Inward(err)
	for _, e := range details(err) {
		e.Remedy = grantCall.ReplaceAllString(flagFor.Replace(e.Remedy), "--grant $1")
		e.Remedy = limitCall.ReplaceAllStringFunc(e.Remedy, func(method string) string {
			key := strings.TrimPrefix(method, "WithMax")
			return "limits." + strings.ToLower(key[:1]) + key[1:] + " in a --policy file"
		})
		if e.Code == diag.PolicyDenied || e.Code == diag.PolicyGrant || e.Code == diag.PolicyAsync {
			e.Remedy = cmp.Or(standardRemedy(e), e.Remedy)
		}
		if e.Code == diag.LinkMissing {
			e.Remedy = "this plugin needs its own host"
		}
	}
	return err
}
