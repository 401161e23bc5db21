package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/outfile"
	"github.com/cordon/cordon/internal/signature"
)

func (a *app) buildCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "build [-o FILE] [--rules RULES] TARGET",
		Short: "Compile a plugin to a .cordon package",
		Long: `Build compiles a plugin and writes its package. The same source and Go
toolchain give the same bytes, in any directory.`,
		Example: `  cordon build .
  cordon build -o score.cordon ./plugin
  cordon build --rules host.rules sign.go`,
		Args: operands(1, 1),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the package to `FILE` (default: TARGET's name, ending in .cordon)")
	readRules := a.rulesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if filepath.Ext(outfile.Target(output)) == ".go" {
			return usage(cmd, "the output %s would replace Go source", output).Fix("name a .cordon file")
		}
		access, err := readRules()
		if err != nil {
			return err
		}
		data, _, err := a.obtainLoadable(cmd.Context(), args[0], access, signature.Trust{})
		if err != nil {
			return err
		}
		if info, err := os.Stat(output); output == "" || err == nil && info.IsDir() {
			output = filepath.Join(output, packageName(args[0]))
		}
		if err := outfile.Write(output, data); err != nil {
			return fileError("write", output, err)
		}
		return nil
	}
	return cmd
}

func packageName(target string) string {
	if abs, err := filepath.Abs(target); err == nil {
		target = abs
	}
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(target), ".go"), ".cordon") + ".cordon"
}
