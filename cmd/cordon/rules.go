package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/rules"
)

func (a *app) rulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rules",
		Short: "Print the default access rules",
		Long: `Rules prints the default access rules: the symbols of the standard library and
the SDK that a plugin may name. A file given to --rules replaces them, and takes
them in with the line @default.`,
		Example: `  cordon rules
  printf '@default\ncrypto/hmac.*\n' > host.rules
  cordon run --rules host.rules sign.go`,
		Args: operands(0, 0),
		RunE: func(*cobra.Command, []string) error { return a.print(rules.DefaultText) },
	}
}

// accessRules are rules both as text, for the public packages, and parsed.
type accessRules struct {
	text string
	set  *rules.Set
}

// rulesFlag adds --rules to a command, and returns the function that reads it.
func rulesFlag(cmd *cobra.Command) func() (accessRules, error) {
	path := new(singleFile)
	cmd.Flags().Var(path, "rules", "use the access rules in `FILE` instead of the default ones")
	return func() (accessRules, error) {
		if !cmd.Flags().Changed("rules") {
			return accessRules{"@default", rules.Default()}, nil
		}
		return loadRules(path.name)
	}
}

// A singleFile is the value of a flag that refuses a second file, which would silently undo the first.
type singleFile struct{ name string }

func (f *singleFile) String() string { return f.name }

func (f *singleFile) Type() string { return "string" }

func (f *singleFile) Set(name string) error {
	if f.name != "" && f.name != name {
		return errors.New("the flag can be given only once; put all the rules in one file")
	}
	f.name = name
	return nil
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
