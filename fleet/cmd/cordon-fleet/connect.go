package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/cordon/cordon/fleet"
)

const (
	urlVariable  = "CORDON_FLEET_URL"
	nameVariable = "CORDON_FLEET"
)

// A connection holds the flags that say which fleet to use.
type connection struct{ url, fleet, creds, nkey, ca, cert, key string }

func (c *connection) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&c.url, "url", "", "the NATS servers' `URL`s, with commas; or set "+urlVariable+", which keeps a password out of sight")
	flags.StringVar(&c.fleet, "fleet", "", "the fleet's `NAME`, if not "+fleet.DefaultName+"; or set "+nameVariable)
	flags.StringVar(&c.creds, "creds", "", "a `FILE` of NATS credentials")
	flags.StringVar(&c.nkey, "nkey", "", "a `FILE` with an NKey's seed")
	flags.StringVar(&c.ca, "tls-ca", "", "a `FILE` of the authorities to trust, in place of the system's")
	flags.StringVar(&c.cert, "tls-cert", "", "a `FILE` with this client's certificate")
	flags.StringVar(&c.key, "tls-key", "", "a `FILE` with that certificate's key")
}

func (c *connection) options() ([]nats.Option, error) {
	if (c.cert == "") != (c.key == "") || c.creds != "" && c.nkey != "" {
		return nil, fmt.Errorf("%w: give --tls-cert and --tls-key together, and only one of --creds and --nkey", errUsage)
	}
	for _, file := range []string{c.creds, c.nkey, c.ca, c.cert, c.key} {
		if _, err := os.Stat(file); file != "" && err != nil {
			return nil, err
		}
	}
	opts := []nats.Option{nats.Name("cordon-fleet")}
	if c.creds != "" {
		opts = append(opts, nats.UserCredentials(c.creds))
	}
	if c.nkey != "" {
		opt, err := nats.NkeyOptionFromSeed(c.nkey)
		if err != nil {
			return nil, fmt.Errorf("%w: --nkey %s: %w", errUsage, c.nkey, err)
		}
		opts = append(opts, opt)
	}
	if c.ca != "" {
		opts = append(opts, nats.RootCAs(c.ca))
	}
	if c.cert != "" {
		opts = append(opts, nats.ClientCert(c.cert, c.key))
	}
	return opts, nil
}

// withFleet connects, and runs a command's work.
func (a *app) withFleet(ctx context.Context, work func(context.Context, *fleet.Fleet) error) error {
	c := a.connection
	url := cmp.Or(c.url, a.getenv(urlVariable))
	if url == "" {
		return fmt.Errorf("%w: give the URL of NATS with --url or %s; cordon-fleet dev starts a server to try", errUsage, urlVariable)
	}
	opts, err := c.options()
	if err != nil {
		return err
	}
	// A request that NATS denies gets no answer, and is not worth waiting for.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	nc, err := fleet.Connect(url, append(opts, nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		if errors.Is(err, nats.ErrPermissionViolation) {
			cancel(fmt.Errorf("%w; use an operator's credentials", err))
		}
	}))...)
	if err != nil {
		return err
	}
	defer nc.Close()
	f, err := fleet.New(nc, fleet.WithName(cmp.Or(c.fleet, a.getenv(nameVariable), fleet.DefaultName)))
	if err != nil {
		return err
	}
	return work(ctx, f)
}

func (a *app) initCommand() *cobra.Command {
	var layout fleet.Layout
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Create the fleet's buckets and streams",
		Long:  "Init creates those of the fleet's buckets and streams that are missing.\nThe others keep their data and their limits.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withFleet(cmd.Context(), func(ctx context.Context, f *fleet.Fleet) error { return f.Create(ctx, layout) })
		},
	}
	cmd.Flags().IntVar(&layout.Replicas, "replicas", 0, "keep the data on `N` servers (default 3 in a cluster, and 1 on a lone server)")
	cmd.Flags().DurationVar(&layout.HostTimeout, "host-timeout", 0, "how long a silent host counts as alive (default 15s)")
	return cmd
}
