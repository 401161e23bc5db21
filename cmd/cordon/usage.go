package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/diag"
)

func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND]",
		Short:   "Describe a command",
		Long:    "Help describes a command, with its flags and examples, as its flag --help does.",
		Example: "  cordon help run",
		Args:    operands(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, _ := cmd.Root().Find(args)
			if len(rest) > 0 {
				return unknownCommand(topic, rest)
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	}
}

// An operand is an argument as a command's usage line gives it.
type operand struct {
	name     string
	repeated bool
}

var (
	flagInUsage    = regexp.MustCompile(`\[(-[^]]*|flags)\](\.\.\.)?`)
	operandInUsage = regexp.MustCompile(`([A-Z][A-Z-]*)(\.\.\.)?`)
)

func operandsOf(cmd *cobra.Command) (all []operand) {
	for _, m := range operandInUsage.FindAllStringSubmatch(flagInUsage.ReplaceAllString(cmd.Use, ""), -1) {
		all = append(all, operand{m[1], m[2] != ""})
	}
	return all
}

func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		fmt.Fprintln(root.ErrOrStderr(), root.UsageString())
		return usage(root, "no command was given")
	}
	err := usage(root, "unknown command %q", args[0])
	if similar := root.SuggestionsFor(args[0]); len(similar) > 0 {
		return err.Fix("did you mean %s?", strings.Join(similar, " or "))
	}
	return err
}

func usage(cmd *cobra.Command, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.CommandUsage, format, args...).Fix("see '%s --help'", cmd.CommandPath())
}

func usageLine(cmd *cobra.Command) string {
	return strings.TrimSuffix(cmd.CommandPath(), cmd.Name()) + cmd.Use
}

// operands accepts from least to most arguments after the flags. Any number of
// them may be negative numbers, which are JSON and no flags.
func operands(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if cmd.ArgsLenAtDash() >= 0 || slices.Contains(args, "--") {
			return usage(cmd, "-- is reserved")
		}
		for _, arg := range args {
			if len(arg) > 1 && arg[0] == '-' && (arg[1] < '0' || arg[1] > '9') {
				return usage(cmd, "the flag %s follows %s", arg, args[0]).Fix("put flags first: %s", usageLine(cmd))
			}
		}
		switch {
		case len(args) < least:
			return usage(cmd, "%s is missing", operandsOf(cmd)[len(args)].name).Fix("usage: %s", usageLine(cmd))
		case len(args) > most:
			return usage(cmd, "unexpected argument %q", args[most]).Fix("usage: %s", usageLine(cmd))
		}
		return nil
	}
}
