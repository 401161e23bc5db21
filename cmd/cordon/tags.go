package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/internal/frontend/load"
)

// A tagsFlag is the value of --tags. Even an empty one replaces the tags in GOFLAGS.
type tagsFlag struct {
	list  string
	given bool
}

func (f *tagsFlag) String() string { return f.list }
func (f *tagsFlag) Type() string   { return "string" }

func (f *tagsFlag) Set(list string) error {
	f.list, f.given = list, true
	return nil
}

// register adds --tags to cmd, if that reads source.
func (f *tagsFlag) register(cmd *cobra.Command) {
	if slices.Contains([]string{"build", "gen", "inspect", "replay", "run", "serve", "test", "verify", "vet"}, cmd.Name()) {
		cmd.Flags().Var(f, "tags", "build with the tags in `LIST`, which has commas between, instead of those in GOFLAGS")
	}
}

func (f *tagsFlag) compilerOption() compiler.Option {
	if !f.given {
		return compiler.Option{}
	}
	return compiler.WithTags(load.SplitTags(f.list)...)
}

func (f *tagsFlag) loadOptions() []load.Option {
	if !f.given {
		return nil
	}
	return []load.Option{load.WithTags(load.SplitTags(f.list))}
}
