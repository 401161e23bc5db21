package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet"
)

func (a *app) statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show what the fleet wants, and what each host runs",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withFleet(cmd.Context(), func(ctx context.Context, f *fleet.Fleet) error {
				s, err := f.Status(ctx)
				switch {
				case err != nil:
					return err
				case len(args) > 0 && !narrow(&s, args[0]):
					return errNoPlugin(args[0])
				case asJSON:
					return a.printJSON(s)
				}
				return a.printStatus(s)
			})
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func errNoPlugin(name string) error {
	return fmt.Errorf("%w: nothing is known of a plugin %q; leave the name out to list them all", fleet.ErrNotFound, name)
}

// narrow drops every other plugin, and reports whether anything is left.
func narrow(s *fleet.Status, plugin string) bool {
	s.Plugins = slices.DeleteFunc(s.Plugins, func(p fleet.PluginStatus) bool { return p.Name != plugin })
	found := len(s.Plugins) > 0
	for _, host := range s.Hosts {
		maps.DeleteFunc(host.Plugins, func(name string, _ fleet.HostPlugin) bool { return name != plugin })
		found = found || len(host.Plugins) > 0
	}
	return found
}

func (a *app) printStatus(s fleet.Status) error {
	t := a.table()
	t.row("PLUGIN", "VERSION", "PACKAGE", "HOSTS", "NOTE")
	for _, p := range s.Plugins {
		running := 0
		for _, host := range s.Hosts {
			if p.Stable.ID != "" && host.Plugins[p.Name].Version == p.Stable.ID {
				running++
			}
		}
		if len(p.Canaries) > 0 {
			p.Note = fmt.Sprintf("trying %s on %s", p.Trial.ID, strings.Join(p.Canaries, ", "))
		} else if p.Trial.ID != "" {
			p.Note = "storing " + p.Trial.ID
		}
		t.row(p.Name, cmp.Or(p.Stable.ID, "-"), fmt.Sprintf("%.12s", cmp.Or(p.Stable.Hash, "-")), fmt.Sprintf("%d/%d", running, len(s.Hosts)), p.Note)
	}
	t.row()
	t.row("HOST", "REPORTED", "PLUGIN", "VERSION", "CALLS", "FAILED", "NOTE")
	var notes []string
	for _, host := range s.Hosts {
		age := fmt.Sprint(max(0, time.Since(host.Reported)).Round(time.Second), " ago")
		if len(host.Plugins) == 0 {
			t.row(host.Name, age, "-", "-", "-", "-")
		}
		for _, name := range slices.Sorted(maps.Keys(host.Plugins)) {
			p := host.Plugins[name]
			t.row(host.Name, age, name, cmp.Or(p.Version, "-"), p.Calls, p.Failed, noteOf(p))
		}
		if host.MissedEvents > 0 {
			notes = append(notes, fmt.Sprintf("events that %s missed while it was away: %d", host.Name, host.MissedEvents))
		}
	}
	if s.UnreadableReports > 0 {
		notes = append(notes, fmt.Sprintf("reports that are damaged, or need a later cordon-fleet: %d", s.UnreadableReports))
	}
	if s.QueuedEvents+s.DeadEvents > 0 {
		notes = append(notes, fmt.Sprintf("events: %d queued, and %d set aside, which cordon-fleet events lists", s.QueuedEvents, s.DeadEvents))
	}
	if notes != nil {
		t.row()
	}
	for _, note := range notes {
		t.row(note)
	}
	return t.Flush()
}

func noteOf(p fleet.HostPlugin) string {
	switch {
	case p.Refusal != "":
		return "refused: " + p.Refusal
	case p.Delay != "":
		return "waiting: " + p.Delay
	case p.Quarantined:
		return "has been quarantined"
	}
	return ""
}

func (a *app) usageCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "usage [NAME]",
		Short: "Sum what each plugin has used, on all hosts that have ever run it",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withFleet(cmd.Context(), func(ctx context.Context, f *fleet.Fleet) error {
				usage, err := f.Usage(ctx)
				if err != nil {
					return err
				}
				if len(args) > 0 {
					if usage = slices.DeleteFunc(usage, func(u fleet.Usage) bool { return u.Plugin != args[0] }); len(usage) == 0 {
						return errNoPlugin(args[0])
					}
				}
				if asJSON {
					return a.printJSON(usage)
				}
				t := a.table()
				t.row("PLUGIN", "HOSTS", "CALLS", "FAILED", "REFUSED", "FUEL", "HOST CALLS", "BUSY", "MEMORY")
				for _, u := range usage {
					t.row(u.Plugin, u.Hosts, u.Calls, total(u.Failures), total(u.Refusals), u.Fuel, u.HostCalls, u.Busy.Round(time.Millisecond), fmt.Sprint(u.Memory>>10, " KiB"))
				}
				return t.Flush()
			})
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func total(counts map[cordon.Code]int64) (sum int64) {
	for _, n := range counts {
		sum += n
	}
	return sum
}
