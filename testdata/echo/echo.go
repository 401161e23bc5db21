// Package echo gives back what it is given.
package echo

import (
	"context"
	"time"

	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/testdata/api"
)

func Echo(e api.Everything) api.Everything { return e }

func Relay(ctx context.Context, e api.Everything, rest []string) (api.Everything, []string) {
	return kernel.Host[api.Mirror](ctx).Reflect(e, rest...)
}

// Digest reads the values, so that two faults in copying cannot cancel out.
func Digest(e api.Everything) (sum int64, text string) {
	sum = int64(e.Int8) + int64(e.Uint16) + e.Int64 + int64(e.Grid[1][2]) + int64(e.ID[15]) + e.When.UnixNano()
	for _, p := range e.Points {
		sum += int64(p.X) * p.Y
	}
	for word, n := range e.Counts {
		sum += int64(len(word) * n)
	}
	for _, word := range e.Words {
		text += word
	}
	return sum, text
}

func Order(m map[int]bool) (keys []int) {
	for key := range m {
		keys = append(keys, key)
	}
	return keys
}

func Numbers(a int8, b uint64, c float32) (int8, uint64, float32) { return a, b, c }

func Tree(t *api.Tree) *api.Tree { return t }

type Extra struct{ Rank, Size uint8 }

type Base struct {
	ID int `json:"id"`
}

type Document struct {
	Base
	Title string `json:"title"`
	*Extra
	Note    string         `json:"note,omitempty"`
	Hidden  int            `json:"-"`
	Data    []byte         `json:"data"`
	Scores  map[int]string `json:"scores"`
	Parent  *Document      `json:"parent,omitempty"`
	At      time.Time      `json:"at"`
	Timeout time.Duration
	Pair    [2]float64
}

func Doc(d Document) Document { return d }
