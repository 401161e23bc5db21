package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/frontend/gen"
)

func (a *app) genCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "gen [PACKAGE]",
		Short: "Write the host's glue for a contract",
		Long: `Gen writes ` + gen.FileName + ` into a contract's package: the descriptors of each
//cordon:service, and a typed client for each //cordon:client. Plugins never link
that file. PACKAGE is a directory, an import path or a pattern such as ./...; the
default is the current directory.`,
		Example: `  cordon gen ./weather
  cordon gen ./...`,
		Args: operands(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			pattern := append(args, ".")[0]
			if (strings.HasPrefix(pattern, ".") || filepath.IsAbs(pattern)) && !strings.Contains(pattern, "...") {
				if _, err := os.Stat(pattern); err != nil {
					return fileError("read", pattern, err)
				}
			}
			files, err := gen.Generate(cmd.Context(), ".", pattern, a.tags.loadOptions()...)
			if err != nil {
				return err
			}
			for _, f := range files {
				if err := f.Write(); err != nil {
					return fileError("write", f.Path, err)
				}
			}
			return nil
		},
	}
}
