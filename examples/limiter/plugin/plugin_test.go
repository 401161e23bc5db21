package plugin

import (
	"testing"
	"time"

	"github.com/cordon/cordon/kernel/kerneltest"
)

func TestWindow(t *testing.T) {
	ctx, data := kerneltest.WithStore(t.Context())
	if err := kerneltest.Configure(t, &Config, Settings{Limit: 2, Window: time.Minute}); err != nil {
		t.Fatal(err)
	}
	for i, want := range []bool{true, true, false, true, true, false} {
		if got, err := Allow(ctx, "ada"); got != want || err != nil {
			t.Errorf("request %d: got %t, %v", i, got, err)
		}
		if err := data.Advance(20 * time.Second); err != nil {
			t.Fatal(err)
		}
	}
	if n, err := Allowed(ctx); n != 4 || err != nil {
		t.Errorf("%d were allowed, %v", n, err)
	}
}
