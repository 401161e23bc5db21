package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/embedded"
)

// A dev is one run of cordon-fleet dev.
type dev struct {
	*app
	dir, policy string
	trust       []string
	port, hosts int
	// The hosts call export with args, if it is set.
	export string
	args   []json.RawMessage
}

func (a *app) devCommand() *cobra.Command {
	d := &dev{app: a}
	cmd := &cobra.Command{
		Use:   "dev [flags] [EXPORT [JSON-ARG...]]",
		Short: "Start NATS and some hosts on this machine, to try a fleet out",
		Long: `Dev starts a NATS server on loopback, creates a fleet, and runs hosts until it is
interrupted. Any program on this machine may connect, so keep no secrets there.

The hosts offer no bindings. Given an export, each calls it 20 times a second
in every plugin that has it, which is traffic for a push to judge by.`,
		Example: `  cordon-fleet dev Greet '"Ada"'
  cordon-fleet dev --hosts 0 --port 4222 --dir data  # for hosts of your own`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if d.hosts < 0 || d.hosts > 100 || d.port < 0 || d.port > 65535 {
				return fmt.Errorf("%w: give 0 to 100 hosts, and a port up to 65535", errUsage)
			}
			for i, arg := range args {
				if i == 0 {
					d.export = arg
				} else if d.args = append(d.args, json.RawMessage(arg)); !json.Valid([]byte(arg)) {
					return fmt.Errorf(`%w: the argument %s is not JSON; write a string as '"text"'`, errUsage, arg)
				}
			}
			return d.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.IntVar(&d.hosts, "hosts", 3, "run `N` hosts")
	flags.IntVar(&d.port, "port", 0, "the `PORT` of NATS (default a free one)")
	flags.StringVar(&d.dir, "dir", "", "keep the data in `DIR` (default a temporary one)")
	flags.StringVar(&d.policy, "policy", "", "a JSON `FILE` of the hosts' policy (default one that grants nothing)")
	flags.StringArrayVar(&d.trust, "trust", nil, "run only packages signed by a key in this `FILE`; may be repeated")
	return cmd
}

func (d *dev) run(ctx context.Context) (err error) {
	var policy cordon.Policy
	if d.policy != "" {
		if policy, err = parseFile(d.policy, cordon.ParsePolicy); err != nil {
			return err
		}
	}
	host, err := d.newHost()
	if err != nil {
		return err
	}
	defer host.Close()
	if d.dir == "" {
		if d.dir, err = os.MkdirTemp("", "cordon-fleet-"); err != nil {
			return err
		}
		defer os.RemoveAll(d.dir)
	}
	server, err := embedded.Start(ctx, embedded.Config{Dir: d.dir, Port: d.port})
	if err != nil {
		return err
	}
	defer server.Close()
	nc, err := fleet.Connect(server.URL())
	if err != nil {
		return err
	}
	defer nc.Close()
	f, err := fleet.New(nc)
	if err != nil {
		return err
	}
	if err := f.Create(ctx, fleet.Layout{}); err != nil {
		return err
	}
	var hosts sync.WaitGroup
	defer hosts.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for i := range d.hosts {
		member, err := d.join(f, fmt.Sprint("dev-", i+1), host, policy)
		if err != nil {
			return err
		}
		hosts.Go(func() { d.serve(ctx, member) })
		if err := member.Ready(ctx); err != nil {
			return err
		}
	}
	d.welcome(server.URL())
	<-ctx.Done()
	return nil
}

func (d *dev) newHost() (*cordon.Host, error) {
	opts := []cordon.HostOption{}
	for _, file := range d.trust {
		keys, err := parseFile(file, cordon.ParsePublicKeys)
		if err != nil {
			return nil, err
		}
		opts = append(opts, cordon.WithTrustedKeys(keys...))
	}
	return cordon.NewHost(opts...)
}

func (d *dev) join(f *fleet.Fleet, name string, host *cordon.Host, policy cordon.Policy) (*fleet.Member, error) {
	tell := func(n cordon.Notice) {
		switch {
		case n.Kind == cordon.NoticeStateLost: // a bad version would fill the screen
		case n.Err != nil:
			d.say(fmt.Sprintf("%s: %s %s: %v", name, n.Kind, n.Status.Name, n.Err))
		default:
			d.say(fmt.Sprintf("%s: %s %s, package %.12s", name, n.Kind, n.Status.Name, n.Status.Hash))
		}
	}
	opts := []fleet.JoinOption{
		fleet.WithLogger(slog.New(slog.NewTextHandler(d.stderr, nil))),
		fleet.WithServerOptions(cordon.WithObserver(cordon.Observer{Notice: tell})),
	}
	if len(d.trust) == 0 {
		opts = append(opts, fleet.AllowUnsigned())
	}
	return f.Join(name, host, policy, opts...)
}

// serve makes a host's traffic until ctx ends, and then shuts the host down.
func (d *dev) serve(ctx context.Context, member *fleet.Member) {
	var ticks <-chan time.Time
	if d.export != "" {
		ticks = time.Tick(50 * time.Millisecond)
	}
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-ticks:
			for _, p := range member.Server().List() {
				plugin := member.Server().Plugin(p.Name)
				if m, _ := plugin.Manifest(); slices.ContainsFunc(m.Exports, func(e cordon.Export) bool { return e.Name == d.export }) {
					_, _ = plugin.CallJSON(ctx, d.export, d.args) // the server counts how it went
				}
			}
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err := member.Shutdown(ctx); err != nil {
		d.say(err.Error())
	}
}

func (d *dev) welcome(url string) {
	takes, idle := "signed packages only", ""
	if len(d.trust) == 0 {
		takes = "unsigned packages too"
	}
	if d.export == "" {
		idle = " --allow-idle"
	}
	fmt.Fprintf(d.stdout, `NATS is at %[1]s, with no password. Hosts: %[2]d, which take %[3]s.
In another terminal:

  export %[4]s=%[1]s
  cordon init hello && cordon build -o hello.cordon ./hello
  cordon-fleet push --observe 5s%[5]s hello hello.cordon
  cordon-fleet status

Press Ctrl-C to stop.
`, url, d.hosts, takes, urlVariable, idle)
}
