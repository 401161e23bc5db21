package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/fleet"
)

func (a *app) eventsCommand() *cobra.Command {
	var retry, drop, asJSON bool
	cmd := &cobra.Command{
		Use:   "events [--retry | --drop] [ID... | all]",
		Short: "List, retry or drop the events that were set aside",
		Long:  "An event for one host is set aside once it has used up its attempts.\nIt is kept until it is retried or dropped.",
		Example: `  cordon-fleet events
  cordon-fleet events --retry all
  cordon-fleet events --drop 4 7`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if retry && drop || (retry || drop) != (len(args) > 0) {
				return fmt.Errorf("%w: give one of --retry and --drop with the events' IDs or the word all, or nothing to list them", errUsage)
			}
			ids, err := parseIDs(args)
			if err != nil {
				return err
			}
			return a.withFleet(cmd.Context(), func(ctx context.Context, f *fleet.Fleet) error {
				if ids == nil {
					events, err := f.DeadEvents(ctx, 0, math.MaxInt)
					if err != nil {
						return err
					}
					if len(args) == 0 {
						return a.printEvents(events, asJSON)
					}
					for _, e := range events {
						ids = append(ids, e.ID)
					}
				}
				act := f.RetryEvent
				if drop {
					act = f.DropEvent
				}
				for _, id := range ids {
					if err := act(ctx, id); err != nil {
						return err
					}
				}
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&retry, "retry", false, "put the events back in the queue")
	cmd.Flags().BoolVar(&drop, "drop", false, "delete the events")
	jsonFlag(cmd, &asJSON)
	return cmd
}

// parseIDs returns nil for all.
func parseIDs(args []string) (ids []uint64, err error) {
	if len(args) == 1 && args[0] == "all" {
		return nil, nil
	}
	for _, arg := range args {
		id, err := strconv.ParseUint(arg, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%w: %q is not an event's ID; cordon-fleet events lists them", errUsage, arg)
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func (a *app) printEvents(events []fleet.DeadEvent, asJSON bool) error {
	if asJSON {
		return a.printJSON(events)
	}
	t := a.table()
	t.row("ID", "TIME", "TOPIC", "SCOPE", "HOST", "REASON")
	for _, e := range events {
		t.row(e.ID, e.Time.UTC().Format(time.RFC3339), e.Topic, cmp.Or(e.Scope, "-"), e.Host, e.Reason)
	}
	return t.Flush()
}
