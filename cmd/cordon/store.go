package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/bindings/store/bolt"
	"github.com/cordon/cordon/internal/diag"
)

func (a *app) storeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "store COMMAND",
		Short: "List, read, export, import, delete and back up plugins' data",
		Long: `Store works on the file of a host's store, or of run's --store. PLUGIN is the name
that the host gave. A running host keeps its file to itself, so have it make a
backup, and read that.`,
		Example: `  cordon store list data.db
  cordon store get data.db limiter hits/ada
  cordon store export data.db limiter > limiter.json`,
		Args: cobra.ArbitraryArgs, RunE: unknownCommand, SuggestionsMinimumDistance: 2,
	}
	var replace bool
	add := func(use, short string, least, most int, run func(context.Context, []string) error) *cobra.Command {
		sub := &cobra.Command{
			Use: use, Short: short, Args: storeOperands(least, most), DisableFlagsInUseLine: true,
			RunE: func(cmd *cobra.Command, args []string) error { return storeError(run(cmd.Context(), args)) },
		}
		sub.Flags().SetInterspersed(false)
		addCompletions(sub)
		cmd.AddCommand(sub)
		return sub
	}
	add("list FILE [PLUGIN [PREFIX]]", "List the plugins with their keys and bytes, or one's keys with their sizes", 1, 3, a.storeList)
	add("get FILE PLUGIN KEY", "Print a value", 3, 3, a.storeGet)
	add("export FILE PLUGIN", "Print a plugin's entries and alarms as JSON", 2, 2, a.storeExport)
	add("import [--replace] FILE PLUGIN DATA", "Give a plugin the DATA that export printed, from a file or - for standard input", 3, 3,
		func(ctx context.Context, args []string) error { return storeImport(ctx, args, replace) }).
		Flags().BoolVar(&replace, "replace", false, "remove what the plugin has, in the same step")
	add("delete FILE PLUGIN [KEY]", "Delete a key, or all of a plugin's data", 2, 3, storeDelete)
	add("backup FILE COPY", "Check a store, and copy it", 2, 2, storeBackup)
	return cmd
}

// storeOperands is as operands, but lets a key begin with a hyphen.
func storeOperands(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 3 && most == 3 && cmd.Name() != "import" {
			return operands(0, 2)(cmd, args[:2])
		}
		return operands(least, most)(cmd, args)
	}
}

// storeError gives a code to an error of a store, whose text has its own remedy.
func storeError(err error) error {
	if err == nil || len(details(err)) > 0 {
		return err
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Op == "stat" {
		return fileError("read", e.Path, err)
	}
	return &diag.Error{Code: diag.CommandFile, Message: err.Error(), Cause: err}
}

// withStore opens a file, works on it and closes it.
func withStore(open func(string) (*bolt.DB, error), path string, work func(*store.Store) error) error {
	db, err := open(path)
	if err != nil {
		return err
	}
	s := store.New(db)
	return cmp.Or(work(s), s.Close())
}

// withPlugin is withStore for the operands FILE and PLUGIN. It refuses a plugin that has no data, since its name may be mistyped.
func withPlugin(ctx context.Context, open func(string) (*bolt.DB, error), args []string, work func(*store.Store) error) error {
	return withStore(open, args[0], func(s *store.Store) error {
		all, err := s.Plugins(ctx)
		for _, u := range all {
			if u.Plugin == args[1] {
				return work(s)
			}
		}
		return cmp.Or(err, error(diag.Errorf(diag.CommandUsage, "%s has no data of a plugin %q", args[0], args[1]).Fix("see 'cordon store list %s'", args[0])))
	})
}

// openExisting opens a file for writing, but makes none.
func openExisting(path string) (*bolt.DB, error) {
	db, err := bolt.OpenReadOnly(path)
	if err != nil {
		return nil, err
	}
	db.Close()
	return bolt.Open(path)
}

func (a *app) storeList(ctx context.Context, args []string) error {
	var text strings.Builder
	if len(args) == 1 {
		return withStore(bolt.OpenReadOnly, args[0], func(s *store.Store) error {
			all, err := s.Plugins(ctx)
			for _, u := range all {
				fmt.Fprintf(&text, "%s\t%d keys\t%d bytes\n", column(u.Plugin), u.Keys, u.Bytes)
			}
			return cmp.Or(err, a.print(text.String()))
		})
	}
	return withPlugin(ctx, bolt.OpenReadOnly, args, func(s *store.Store) error {
		entries, err := s.List(ctx, args[1], strings.Join(args[2:], ""))
		if err != nil {
			return err
		}
		for _, e := range entries {
			fmt.Fprintf(&text, "%s\t%d bytes", column(e.Key), len(e.Value))
			if !e.Expires.IsZero() {
				text.WriteString("\texpires " + e.Expires.Format(time.RFC3339))
			}
			text.WriteString("\n")
		}
		return a.print(text.String())
	})
}

// column spells a key on one line, and quotes it if that could not be read back.
func column(key string) string {
	if quoted := fmt.Sprintf("%q", key); quoted[1:len(quoted)-1] != key {
		return quoted
	}
	return key
}

func errNoKey(args []string) error {
	return diag.Errorf(diag.CommandUsage, "plugin %q has no key %q", args[1], args[2]).Fix("see 'cordon store list %s %s'", args[0], args[1])
}

func (a *app) storeGet(ctx context.Context, args []string) error {
	return withPlugin(ctx, bolt.OpenReadOnly, args, func(s *store.Store) error {
		value, found, err := s.Get(ctx, args[1], args[2])
		if !found {
			return cmp.Or(err, errNoKey(args))
		}
		if isTerminal(a.stdout) {
			value = append(value, '\n')
		}
		stdout, _ := a.console()
		if _, err := stdout.Write(value); err != nil {
			return fileError("write", "standard output", err)
		}
		return nil
	})
}

func (a *app) storeExport(ctx context.Context, args []string) error {
	return withPlugin(ctx, bolt.OpenReadOnly, args, func(s *store.Store) error {
		data, err := s.Export(ctx, args[1])
		if err != nil {
			return err
		}
		return a.printJSON(exportOf(data), "  ")
	})
}

func storeImport(ctx context.Context, args []string, replace bool) error {
	data, err := readExport(args[2])
	if err != nil {
		return err
	}
	// A trial in memory, so that data which is refused makes no file.
	if err := store.New(store.Memory()).Import(ctx, args[1], data); err != nil {
		return err
	}
	return withStore(bolt.Open, args[0], func(s *store.Store) error {
		if replace {
			return s.Replace(ctx, args[1], data)
		}
		err := s.Import(ctx, args[1], data)
		if errors.Is(err, store.ErrNotEmpty) {
			return diag.Errorf(diag.CommandUsage, "plugin %q has data already", args[1]).Fix("add --replace to lose that")
		}
		return err
	})
}

func storeDelete(ctx context.Context, args []string) error {
	return withPlugin(ctx, openExisting, args, func(s *store.Store) error {
		if len(args) == 2 {
			return s.Delete(ctx, args[1])
		}
		if found, err := s.DeleteKey(ctx, args[1], args[2]); !found {
			return cmp.Or(err, errNoKey(args))
		}
		return nil
	})
}

func storeBackup(_ context.Context, args []string) error {
	db, err := bolt.OpenReadOnly(args[0])
	if err != nil {
		return err
	}
	return cmp.Or(db.Backup(args[1]), db.Close())
}
