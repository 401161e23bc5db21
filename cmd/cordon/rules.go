package main

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/rules"
)

func (a *app) rulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rules [SET]",
		Short: "Print the default access rules, or another set",
		Long: `Rules prints the default access rules: the symbols of the standard library and
the SDK that a plugin may name. The sets @crypto, @reflect and @os each add to
them. --rules takes sets, or a file. A file replaces the defaults, unless it has
the line @default or names another set.`,
		Example: `  cordon rules @os
  cordon run --rules @crypto,@reflect sign.go
  printf '@default\ncrypto/hmac.*\n' > host.rules
  cordon run --rules host.rules sign.go`,
		Args: operands(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := append(args, "@default")[0]
			if rules.Text(name) == "" {
				return usage(cmd, "%q is not one of the sets %s", name, strings.Join(rules.SetNames, ", "))
			}
			return a.print(rules.Text(name))
		},
	}
}

// accessRules are rules both as text, for the public packages, and parsed.
type accessRules struct {
	text string
	set  *rules.Set
}

// rulesFlag adds --rules and --all-errors to a command, and returns the function that reads the rules.
func (a *app) rulesFlag(cmd *cobra.Command) func() (accessRules, error) {
	choice := new(rulesChoice)
	cmd.Flags().Var(choice, "rules", "use these access `RULES`: a file, or sets such as @crypto,@reflect,@os, or both")
	cmd.Flags().BoolVar(&a.allErrors, "all-errors", false, "list each place in a dependency that breaks the access rules")
	return func() (accessRules, error) {
		if !cmd.Flags().Changed("rules") {
			return accessRules{"@default", rules.Default()}, nil
		}
		a.rules = *choice
		return choice.load()
	}
}

// A rulesChoice is the value of --rules. It refuses a second file, which would silently undo the first.
type rulesChoice struct {
	file string
	sets []string
}

func (c *rulesChoice) String() string { return c.file }

func (c *rulesChoice) Type() string { return "string" }

func (c *rulesChoice) Set(value string) error {
	items := strings.Split(value, ",")
	isSet := func(item string) bool { return strings.HasPrefix(item, "@") }
	if _, err := os.Stat(value); err == nil || !slices.ContainsFunc(items, isSet) {
		return c.setFile(value)
	}
	for _, item := range items {
		item = strings.TrimSpace(item)
		if isSet(item) {
			c.sets = append(c.sets, item)
		} else if err := c.setFile(item); err != nil {
			return err
		}
	}
	return nil
}

func (c *rulesChoice) setFile(name string) error {
	if c.file != "" && c.file != name {
		return errors.New("a file can be given only once; put all the rules in one")
	}
	c.file = name
	return nil
}

func (c *rulesChoice) load() (access accessRules, err error) {
	if c.file != "" || c.sets == nil {
		if access, err = loadRules(c.file); err != nil || c.sets == nil {
			return access, err
		}
		access.text = access.set.String() // in UTF-8, whatever the file is in
	}
	sets := strings.Join(c.sets, ",")
	if _, err := rules.Parse("--rules", sets); err != nil {
		return access, diag.ListOf(err)[0].At("--rules")
	}
	access.text += sets
	access.set, err = rules.Parse("--rules", access.text)
	return access, err
}

// admission returns a last line for errors of which some were left out, or which sets would cure. It may be empty.
func (a *app) admission(all, shown diag.List) string {
	var hints []string
	if w := diag.Admit(all); w.Possible && w.Sets != nil && w.Rules == nil && w.Denials == nil {
		items := slices.DeleteFunc(slices.Concat([]string{a.rules.file}, a.rules.sets, w.Sets), func(item string) bool { return item == "" })
		hints = append(hints, "--rules "+strings.Join(items, ",")+" allows all of this")
	}
	if len(shown) < len(all) {
		hints = append(hints, "--all-errors lists each place")
	}
	return strings.Join(hints, "; ")
}

func loadRules(path string) (accessRules, error) {
	const largest = 1 << 20
	f, err := os.Open(path)
	if err != nil {
		return accessRules{}, fileError("read", path, err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, largest+1))
	if err != nil {
		return accessRules{}, fileError("read", path, err)
	}
	if len(text) > largest {
		return accessRules{}, diag.Errorf(diag.RulesInvalid, "%s is larger than 1 MiB", path).Fix("name a file of access rules")
	}
	set, err := rules.Parse(path, string(text))
	return accessRules{string(text), set}, err
}
