// Package keeper uses each directive that version 1 has for a plugin.
package keeper

import (
	"context"
	"errors"
	"sync"

	"github.com/cordon/cordon/internal/test/compattest/testdata/v1/contract"
	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/kernel/typelib"
)

//cordon:expose
type Settings struct {
	Markup int    `json:"markup"`
	Sign   string `json:"sign"`
}

func (s Settings) Validate() error {
	if s.Markup < 0 {
		return errors.New("the markup is negative")
	}
	return nil
}

//cordon:settings
var Config = Settings{Markup: 1, Sign: "open"}

//cordon:extension keeper
type Keeper struct {
	Stock contract.Stock
	sold  int
}

//cordon:start
func (k *Keeper) Open() { k.Stock.Shelf(1).Label(Config.Sign) }

//cordon:stop
func (k *Keeper) Close() {
	sign, _ := typelib.Get(Config, "Sign")
	k.Stock.Shelf(2).Label("no more " + sign.(string))
}

//cordon:on
func (k *Keeper) OnSale(e contract.Sale) { k.sold += e.Count }

//cordon:on priority=5
func (k *Keeper) OnQuote(e contract.Quote) (int, bool) { return k.sold * Config.Markup, e.Name != "" }

func (k *Keeper) Describe(ctx context.Context, name string) (contract.Item, error) {
	item, err := kernel.Host[contract.Stock](ctx).Find(ctx, name)
	if err != nil {
		return item, &kernel.Error{Code: "keeper." + kernel.Code(err), Message: "not in stock"}
	}
	println("found", name)
	item.Prices["EUR"] *= float64(Config.Markup)
	return item, nil
}

func (k *Keeper) Restock(counts []int) (sum int) {
	var wg sync.WaitGroup
	for _, count := range counts {
		wg.Go(func() {
			n, _ := k.Stock.Order(context.Background(), count)
			sum += n
		})
	}
	wg.Wait()
	return sum
}

func (k *Keeper) Part(name string, i int) string {
	item, _ := k.Stock.Find(context.Background(), name)
	return item.Parts[i].Name
}
