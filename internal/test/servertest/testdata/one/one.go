package one

import (
	"errors"
	"time"

	"github.com/cordon/cordon/internal/test/servertest/testdata/base"
	"github.com/cordon/cordon/internal/test/servertest/town"
)

type Range struct{ Low, High int }

type Hooks struct{ OnStart, OnStop, OnValidate string }

type Settings struct {
	Hooks
	Name    string `json:"name"`
	Range   Range  `json:"range"`
	Words   []string
	Weights map[string]float64
	Timeout time.Duration
	Since   time.Time
	Limit   *uint8
	Derive  func() int `json:"-"`
	private int
}

//cordon:settings
var Config = Settings{
	Name: "default", Range: Range{1, 9}, Words: []string{"a", "b"}, Weights: map[string]float64{"x": 1},
	Timeout: time.Second, Derive: func() int { return 40 }, private: 2,
}

func (s *Settings) Validate() error {
	if s.Range.Low > s.Range.High {
		return errors.New("the range is upside down")
	}
	if s.OnValidate == "unused" && counted {
		return errors.New("it is too late for that")
	}
	if s.OnValidate == "panic" || s.OnValidate == "used" && counted {
		panic("as ordered")
	}
	return nil
}

var counted bool

// A View is the settings as the plugin sees them.
type View struct {
	Name    string
	Range   Range
	Words   []string
	Weights map[string]float64
	Timeout time.Duration
	Since   time.Time
	Limit   *uint8
	Hidden  int
}

func Show() View {
	c := Config
	return View{c.Name, c.Range, c.Words, c.Weights, c.Timeout, c.Since, c.Limit, c.Derive() + c.private}
}

//cordon:extension worker
type Worker struct {
	Host town.Host
	n    int
}

//cordon:start
func (w *Worker) Start() error { return base.Obey(w.Host, Config.OnStart) }

//cordon:stop
func (w *Worker) Stop() error { return base.Obey(w.Host, Config.OnStop) }

func (w *Worker) Count() (version, n int) {
	w.n++
	counted = true
	return 1, w.n
}

func (w *Worker) Do(order string) (int, error) { return 1, base.Obey(w.Host, order) }

// Span reads the settings on both sides of a host call.
func (w *Worker) Span(order string) (low, high int, err error) {
	low = Config.Range.Low
	err = base.Obey(w.Host, order)
	return low, Config.Range.High, err
}

//cordon:on priority=10
func (w *Worker) OnChat(e town.Chat) error { return base.Obey(w.Host, e.Orders[1]) }

//cordon:on priority=10
func (w *Worker) OnBid(e town.Bid) (town.Offer, bool, error) {
	return town.Offer{Version: 1, Terms: []string{Config.Name}}, e.Least <= 1, base.Obey(w.Host, e.Order)
}
