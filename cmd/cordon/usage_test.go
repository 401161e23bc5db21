package main

import (
	"io"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestEveryCommandHasHelp(t *testing.T) {
	root := (&app{stdout: io.Discard}).rootCommand()
	for _, cmd := range append(root.Commands(), root) {
		if cmd.Short == "" || len(cmd.Long) <= len(cmd.Short) || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s lacks a short description, a long one or an example of its own", cmd.CommandPath())
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Usage == "" {
				t.Errorf("%s --%s has no description", cmd.CommandPath(), f.Name)
			}
		})
		// The examples use only commands and flags that exist.
		for _, m := range regexp.MustCompile(`(?:^|[ (])cordon ([a-z]+)([^\n|&#]*)`).FindAllStringSubmatch(cmd.Example, -1) {
			used, _, _ := root.Find(m[1:2])
			if used == root {
				t.Errorf("%s: there is no command %s", cmd.CommandPath(), m[1])
			}
			for _, flag := range regexp.MustCompile(` --([a-z-]+)`).FindAllStringSubmatch(m[2], -1) {
				if used.Flags().Lookup(flag[1]) == nil && !used.DisableFlagParsing {
					t.Errorf("%s: %s has no flag --%s", cmd.CommandPath(), m[1], flag[1])
				}
			}
		}
	}
}

func TestVersions(t *testing.T) {
	for _, c := range []struct {
		module              debug.Module
		described, released string
	}{
		{debug.Module{Version: "v1.2.3", Sum: "h1:x"}, "v1.2.3", "v1.2.3"},
		{debug.Module{Version: "v1.2.3"}, "devel-v1.2.3", ""},
		{debug.Module{Version: "v1.2.3", Replace: &debug.Module{Path: "../cordon"}}, "devel", ""},
		{debug.Module{Version: "(devel)"}, "devel", ""},
	} {
		if described, released := describeVersion(c.module), releasedVersion(c.module); described != c.described || released != c.released {
			t.Errorf("%v: got %q and %q", c.module, described, released)
		}
	}
}
