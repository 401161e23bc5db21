package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/frontend/load"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/record"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of Cordon and its formats",
		Long: `Version prints the version of Cordon, the Go release and platform that this
program was built for, the file formats that it writes, and the Go releases with
which it builds plugins. Please include it in a bug report.`,
		Example: "  cordon version",
		Args:    operands(0, 0),
		RunE:    func(*cobra.Command, []string) error { return a.printVersion() },
	}
}

func (a *app) printVersion() error {
	return a.print(fmt.Sprintf("cordon %s %s %s/%s\npackage format: %d\nsignature format: %d\nrecording format: %d\nbuilds plugins with: %s\n",
		describeVersion(ownModule()), runtime.Version(), runtime.GOOS, runtime.GOARCH,
		ir.FormatVersion, ir.EnvelopeVersion, record.Version, strings.Join(load.TestedReleases(), ", ")))
}

// ownModule returns what the go command noted about the Cordon in this program.
func ownModule() debug.Module {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main
	}
	return debug.Module{}
}

// releasedVersion returns the version that a module was fetched at, or "" if it was built
// in a checkout. Go may give such a build a version too, but one that was perhaps never
// published. Only a module that was fetched has a checksum.
func releasedVersion(m debug.Module) string {
	if m.Sum == "" || m.Replace != nil {
		return ""
	}
	return m.Version
}

func describeVersion(m debug.Module) string {
	switch {
	case releasedVersion(m) != "":
		return m.Version
	case strings.HasPrefix(m.Version, "v") && m.Replace == nil:
		return "devel-" + m.Version
	}
	return "devel"
}
