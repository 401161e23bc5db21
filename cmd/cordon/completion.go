package main

import (
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/verify"
)

var shells = map[string]func(*cobra.Command, io.Writer) error{
	"bash":       func(root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) },
	"fish":       func(root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) },
	"powershell": (*cobra.Command).GenPowerShellCompletionWithDesc,
	"zsh":        (*cobra.Command).GenZshCompletion,
}

func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print a shell's completion script",
		Long: `Completion prints the script with which bash, zsh, fish or powershell completes
commands, flags, files, capabilities and a plugin's exports. Put the line for your
shell in its start-up file. Bash needs its package bash-completion, and zsh compinit.`,
		Example: `  source <(cordon completion bash)
  source <(cordon completion zsh)
  cordon completion fish | source
  cordon completion powershell | Out-String | Invoke-Expression`,
		Args: operands(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			generate := shells[args[0]]
			if generate == nil {
				return usage(cmd, "unknown shell %q", args[0]).Fix("use one of %s", strings.Join(slices.Sorted(maps.Keys(shells)), ", "))
			}
			if err := generate(cmd.Root(), a.stdout); err != nil {
				return fileError("write", "standard output", err)
			}
			return nil
		},
	}
}

// completerFor returns what completes the word that stands for an operand, or for a flag's value, in the help.
func completerFor(placeholder string) cobra.CompletionFunc {
	switch placeholder {
	case "TARGET":
		return cobra.FixedCompletions([]string{"cordon", "go"}, cobra.ShellCompDirectiveFilterFileExt)
	case "SET":
		return cobra.FixedCompletions(rules.SetNames, cobra.ShellCompDirectiveNoFileComp)
	case "FILE", "COPY", "DATA", "RECORDING", "RULES", "KEY":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case "DIR", "PACKAGE":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case "SHELL":
		return cobra.FixedCompletions(slices.Sorted(maps.Keys(shells)), cobra.ShellCompDirectiveNoFileComp)
	case "COMMAND":
		return completeCommand
	case "EXPORT":
		return completeExport
	case "CAPABILITY":
		return completeCapability
	}
	return cobra.NoFileCompletions
}

// addCompletions derives a command's completions from its help, so that the two agree.
func addCompletions(cmd *cobra.Command) {
	all := operandsOf(cmd)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
		var name string
		if last := len(all) - 1; len(args) <= last || last >= 0 && all[last].repeated {
			name = all[min(len(args), last)].name
		}
		// Cobra leaves the values of flags to a command that parses its own.
		if n := len(args); cmd.DisableFlagParsing && n > 0 && strings.HasPrefix(args[n-1], "-") {
			if f := cmd.Flags().Lookup(strings.TrimLeft(args[n-1], "-")); f != nil && f.NoOptDefVal == "" {
				name, _ = pflag.UnquoteUsage(f)
			}
		}
		return completerFor(name)(cmd, args, word)
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if name, _ := pflag.UnquoteUsage(f); f.NoOptDefVal == "" {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, completerFor(name)) // it fails for a flag that has its own
		}
	})
}

func completeCommand(cmd *cobra.Command, _ []string, _ string) (found []string, _ cobra.ShellCompDirective) {
	if cmd.HasSubCommands() {
		return nil, cobra.ShellCompDirectiveNoFileComp // cobra offers its own
	}
	for _, sub := range cmd.Root().Commands() {
		if sub.IsAvailableCommand() {
			found = append(found, cobra.CompletionWithDesc(sub.Name(), sub.Short))
		}
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}

// completeExport offers the exports of the first operand. None of the plugin's code runs.
func completeExport(cmd *cobra.Command, args []string, _ string) (found []string, _ cobra.ShellCompDirective) {
	quiet := &app{stdout: io.Discard, stderr: &lineWriter{w: io.Discard}}
	data, err := quiet.obtain(cmd.Context(), args[0], "*")
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	_, manifest, err := verify.Package(data, rules.All())
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	manifest.Exports = slices.DeleteFunc(manifest.Exports, func(e ir.ManifestExport) bool { return e.Role.Schedules() || generatedRoles[e.Role] != "" })
	count := map[string]int{}
	for _, e := range manifest.Exports {
		count[e.Name]++
	}
	for _, e := range manifest.Exports {
		name := e.Name
		if count[name] > 1 && e.Extension != "" {
			name = e.Extension + "." + name
		}
		// A shell may expand what it is offered, and a package can hold any text.
		if !strings.ContainsFunc(name, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
		}) {
			found = append(found, cobra.CompletionWithDesc(name, diag.Escape(e.Signature)))
		}
	}
	return found, cobra.ShellCompDirectiveNoFileComp
}

// completeCapability offers those of the standard bindings.
func completeCapability(cmd *cobra.Command, _ []string, _ string) (found []string, _ cobra.ShellCompDirective) {
	var standard standardFlags
	if _, err := standard.open(cmd, cordon.NewPolicy(), io.Discard); err == nil {
		defer standard.close()
	}
	for _, b := range standard.bindings {
		if b.Capability != "" {
			found = append(found, b.Capability)
		}
	}
	found = append(found, store.ReadCapability, store.WriteCapability, cordon.ScheduleRun)
	slices.Sort(found)
	return slices.Compact(found), cobra.ShellCompDirectiveNoFileComp
}
