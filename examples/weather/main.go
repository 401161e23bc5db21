// Weather builds a plugin from source, runs it under a policy, and shows what
// becomes of one that asks for too much or never stops.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"runtime"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/compiler"
	"github.com/cordon/cordon/examples/weather/weather"
)

// forecasts is the host's implementation of weather.API.
type forecasts map[string]int

func (f forecasts) CurrentCelsius(city string) int { return f[city] }

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	host, err := cordon.NewHost(cordon.WithBindings(weather.APIBindings(forecasts{"Vienna": 24, "Cairo": 31})...))
	if err != nil {
		return err
	}
	defer host.Close()

	limits := cordon.NewPolicy().WithFuel(100_000).WithMaxHostCalls(1_000).WithWallTime(10 * time.Second)
	policy := limits.Grant("weather.current.read", cordon.HostStateRead)

	plugin, err := build(ctx, "plugin")
	if err != nil {
		return err
	}
	if err := score(ctx, host, plugin, policy, "Vienna", "Cairo"); err != nil {
		return err
	}

	err = score(ctx, host, plugin, limits, "Vienna")
	if !errors.Is(err, cordon.ErrPolicyDenied) {
		return errors.Join(errors.New("the plugin was not refused"), err)
	}
	fmt.Println("without the grant:", err)

	runaway, err := build(ctx, "runaway")
	if err != nil {
		return err
	}
	err = score(ctx, host, runaway, policy, "Vienna")
	if !errors.Is(err, cordon.ErrLimitFuel) {
		return errors.Join(errors.New("the plugin did not run out of fuel"), err)
	}
	fmt.Println("an endless loop:", err)
	return nil
}

// score loads a package, and prints its score for each city.
func score(ctx context.Context, host *cordon.Host, pkg []byte, policy cordon.Policy, cities ...string) error {
	plugin, err := host.Load(ctx, pkg, policy) // verify, link, compile
	if err != nil {
		return err
	}
	defer plugin.Close()
	instance, err := plugin.NewInstance(ctx)
	if err != nil {
		return err
	}
	scorer, err := weather.NewScorerClient(instance) // signatures are checked here, once
	if err != nil {
		return err
	}
	for _, city := range cities {
		n, err := scorer.Score(ctx, city)
		if err != nil {
			return err
		}
		fmt.Printf("%s: %d\n", city, n)
	}
	return nil
}

// build compiles a plugin that lies beside this file. A real host would read
// the .cordon file that the plugin's author built, and need no Go toolchain.
func build(ctx context.Context, name string) ([]byte, error) {
	_, file, _, _ := runtime.Caller(0)
	return compiler.Build(ctx, filepath.Join(filepath.Dir(file), name))
}
