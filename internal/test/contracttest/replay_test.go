package contracttest

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/replay"
	"github.com/cordon/cordon/internal/test/contracttest/zoo"
)

// Digest shows any bit of a value that a recording would lose.
func TestEveryTypeIsReplayed(t *testing.T) {
	const seeds = 100
	recording := cordon.NewRecording(64 << 20)
	keeper := must(zoo.NewKeeperClient(must(loadKeeper(t, &fakeHost{}).NewInstance(t.Context(), cordon.WithRecording(recording)))(t)))(t)
	for seed := range uint64(seeds) {
		var v zoo.All
		fill(rand.New(rand.NewPCG(seed, 1)), reflect.ValueOf(&v).Elem(), int(seed%5))
		must(keeper.Relay(t.Context(), v))(t)
		must(keeper.Digest(t.Context(), v))(t)
	}
	var file bytes.Buffer
	must(recording.WriteTo(&file))(t)
	calls := 0
	err := replay.Run(t.Context(), must(record.Open(file.Bytes()))(t), replay.Options{Timeout: time.Minute, Report: func(c *replay.Call) error {
		if calls = c.Number; c.Fuel != c.RecordedFuel || c.Difference != "" {
			t.Errorf("call %d took %d fuel, and was recorded with %d and %q", c.Number, c.Fuel, c.RecordedFuel, c.Difference)
		}
		return nil
	}})
	if err != nil || calls != 2*seeds {
		t.Errorf("got %d calls and %v", calls, err)
	}
}
