package plugin

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/cordon/cordon/kernel/files"
	"github.com/cordon/cordon/kernel/kerneltest"
	"github.com/cordon/cordon/kernel/web"
)

// The plugin runs natively here, with a handler for the web and a directory for its mount.
func TestRefresh(t *testing.T) {
	ctx := kerneltest.WithMount(t.Context(), "data", t.TempDir())
	if err := Refresh(ctx, "https://weather.test/vienna"); !errors.Is(err, web.ErrDenied) {
		t.Errorf("with no server: %v", err)
	}
	server := http.NewServeMux()
	server.HandleFunc("GET /vienna", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"city": "Vienna", "celsius": 24}`) })
	ctx = kerneltest.WithWeb(ctx, server)

	if err := Refresh(ctx, "https://weather.test/vienna"); err != nil {
		t.Fatal(err)
	}
	if err := Refresh(ctx, "https://weather.test/atlantis"); fmt.Sprint(err) != "there is no such forecast" {
		t.Errorf("an unknown city: %v", err)
	}
	if f, err := Stored(ctx, "forecast.json"); err != nil || f != (Forecast{"Vienna", 24}) {
		t.Errorf("got %v, %v", f, err)
	}
	if _, err := Stored(ctx, "../secret"); !errors.Is(err, files.ErrDenied) {
		t.Errorf("outside the mount: %v", err)
	}
}
