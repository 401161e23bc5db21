package two

import (
	"context"

	"github.com/cordon/cordon/internal/test/servertest/testdata/base"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

//cordon:extension worker
type Worker struct {
	Host town.Host
	n    int
}

func (w *Worker) Count() (version, n int) {
	w.n++
	return 2, w.n
}

func (w *Worker) Do(order string) (int, error) { return 2, base.Obey(w.Host, order) }

//cordon:on priority=-1
func (w *Worker) Heard(_ context.Context, e town.Chat) error { return base.Obey(w.Host, e.Orders[2]) }

//cordon:on
func Bid(e town.Bid) (town.Offer, bool) { return town.Offer{Version: 2}, e.Least <= 2 }
