package main

import (
	"fmt"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cordon/cordon/internal/test/apilist"
)

func TestCommandLineAPI(t *testing.T) {
	var facts []string
	var list func(*cobra.Command)
	list = func(cmd *cobra.Command) {
		facts = append(facts, cmd.CommandPath())
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			facts = append(facts, fmt.Sprintf("%s --%s %s, default %q", cmd.CommandPath(), f.Name, f.Value.Type(), f.DefValue))
			if f.Shorthand != "" {
				facts = append(facts, fmt.Sprintf("%s -%s is --%s", cmd.CommandPath(), f.Shorthand, f.Name))
			}
		})
		for _, sub := range cmd.Commands() {
			list(sub)
		}
	}
	list(new(app).rootCommand())
	for class, status := range statuses {
		facts = append(facts, fmt.Sprintf("exit status %d for %s", status, string(class)))
	}
	apilist.Check(t, "../../api/command.txt", facts)
}
