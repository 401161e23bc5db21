// Shop is a new user's host. It prices an order with the package that it is
// given, or calls Greet if that is the plugin that cordon init makes.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/cordon/cordon"

	"example.com/shop/pricing"
)

type catalog map[string]int

func (c catalog) Price(item string) int { return c[item] }

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	ctx := context.Background()
	host := must(cordon.NewHost(cordon.WithBindings(pricing.CatalogBindings(catalog{"tea": 30, "cup": 40})...)))
	defer host.Close()
	policy := cordon.NewPolicy().Grant("catalog.read", cordon.HostStateRead)
	plugin := must(host.Load(ctx, must(os.ReadFile(os.Args[2])), policy))
	instance := must(plugin.NewInstance(ctx))
	if os.Args[1] == "greet" {
		fmt.Println(must(instance.Call(ctx, "Greet", "Ada"))...)
		return
	}
	order := pricing.Order{Placed: time.Date(2030, 1, 6, 12, 0, 0, 0, time.UTC), Items: []byte(`{"tea": 2, "cup": 1}`)}
	fmt.Printf("%s\n", must(must(pricing.NewPricerClient(instance)).Total(ctx, order)))
}
