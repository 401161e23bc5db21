package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/bindings/store"
	"github.com/cordon/cordon/bindings/store/bolt"
	"github.com/cordon/cordon/internal/audit"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/sandbox"
)

// storeRemedy is for a plugin that uses the store, when there is none.
const storeRemedy = "add --store FILE and --grant 'store.*'"

// storeFlags are the flags that give a plugin a store, and a name for its data.
type storeFlags struct {
	path, name string
	// data is set by open, if there is a store.
	data *store.Store
}

func (f *storeFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "store", "", "keep the plugin's store in `FILE`, which is made if it is missing")
	cmd.Flags().StringVar(&f.name, "name", "", "give the plugin the `NAME` that its data goes by (default with --store: TARGET's name)")
}

// open returns the store's bindings, if there is one. The caller must close f.
func (f *storeFlags) open(cmd *cobra.Command, target string) ([]cordon.Binding, error) {
	if cmd.Flags().Changed("name") && f.name == "" {
		return nil, usage(cmd, "--name is empty")
	}
	if !cmd.Flags().Changed("store") {
		return nil, nil
	}
	if f.name == "" {
		f.name = strings.TrimSuffix(packageName(target), ".cordon")
	}
	db, err := bolt.Open(f.path)
	if err != nil {
		return nil, storeError(err)
	}
	f.data = store.New(db)
	return f.data.Bindings(), nil
}

func (f *storeFlags) close() {
	if f.data != nil {
		f.data.Close()
	}
}

// ringDue gives the plugin the alarms that a server would have by now, unless that is what the call is.
func (a *app) ringDue(ctx context.Context, p *sandbox.Plugin, in *sandbox.Instance, c *call) error {
	timed := p.Timed()
	i := slices.IndexFunc(timed, func(t *sandbox.Timed) bool { return t.Role == ir.RoleAlarm })
	if c.store == nil || i < 0 || p.RoleOf(c.export) == ir.RoleAlarm {
		return nil
	}
	var failure error
	err := c.store.RingDue(ctx, p.Name(), func(alarm cordon.Alarm) error {
		var used audit.Usage
		_, err := sandbox.CallDynamic(ctx, in, timed[i].Export, []any{alarm}, nil, sandbox.Options{Usage: &used})
		failure = c.count(used, err)
		return failure
	})
	switch {
	case failure == nil:
		return storeError(err)
	case in.Err() != nil:
		a.warn(errors.New("an alarm that was due ended the instance before the call, and will ring again"))
		return failure
	}
	a.warn(errors.New("an alarm failed, and will ring again: " + failure.Error()))
	return nil
}
