// Rollout starts NATS and three hosts on loopback. While they sell tickets from one store,
// it rolls out a good version of their plugin, and has a bad one and an unsigned one rolled back.
package main

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/embedded"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	packages, err := build(ctx, private)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "rollout-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	nats, err := embedded.Start(ctx, embedded.Config{Dir: dir})
	if err != nil {
		return err
	}
	defer nats.Close()

	nc, err := fleet.Connect(nats.URL())
	if err != nil {
		return err
	}
	defer nc.Close()
	operator, err := fleet.New(nc)
	if err != nil {
		return err
	}
	if err := operator.Create(ctx, fleet.Layout{}); err != nil {
		return err
	}
	var shops []*shop
	for _, name := range []string{"berlin", "lisbon", "vienna"} {
		s, err := openShop(ctx, name, nats.URL(), public)
		if err != nil {
			return err
		}
		defer s.close()
		shops = append(shops, s)
	}
	stop := sell(ctx, shops)
	defer stop()

	trial := fleet.Trial{Observe: time.Second, MinCalls: 50, Progress: func(line string) { fmt.Fprintln(out, " ", line) }}
	for _, name := range []string{"v1", "v2", "v3", "unsigned"} {
		fmt.Fprintln(out, "push", name)
		_, err := operator.Push(ctx, "tickets", fleet.Change{Package: packages[name]}, trial)
		if errors.Is(err, fleet.ErrRolledBack) {
			fmt.Fprintln(out, " ", err)
		} else if err != nil {
			return err
		}
		fmt.Fprint(out, "  three seats cost")
		for _, s := range shops {
			cents, err := s.sell(ctx, 3)
			if err != nil {
				return err
			}
			fmt.Fprintf(out, " %d in %s", cents, s.name)
		}
		fmt.Fprintln(out)
	}

	stop()
	var sold, stored int64
	for _, s := range shops {
		sold += s.sold.Load()
	}
	if _, err := shops[0].member.Server().Plugin("tickets").Call(ctx, "Sold", cordon.WithResults(&stored)); err != nil {
		return err
	}
	fmt.Fprintf(out, "the hosts sold %d tickets, and the store has %d\n", sold, stored)
	return nil
}

// build compiles and signs the plugin that lies beside this file, as a build service would.
func build(ctx context.Context, key ed25519.PrivateKey) (map[string][]byte, error) {
	_, file, _, _ := runtime.Caller(0)
	packages := map[string][]byte{}
	for _, tag := range []string{"v1", "v2", "v3"} {
		pkg, err := compiler.Build(ctx, filepath.Join(filepath.Dir(file), "plugin"), compiler.WithTags(tag))
		if err != nil {
			return nil, err
		}
		if tag == "v1" {
			packages["unsigned"] = pkg
		}
		if packages[tag], err = cordon.Sign(pkg, key); err != nil {
			return nil, err
		}
	}
	return packages, nil
}
