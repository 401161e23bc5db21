// Package plugin keeps a copy of a forecast, with the web and files bindings.
package plugin

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/cordon/cordon/kernel/files"
	"github.com/cordon/cordon/kernel/web"
)

// A Forecast is what the server gives.
type Forecast struct {
	City    string `json:"city"`
	Celsius int    `json:"celsius"`
}

// Refresh fetches a forecast and stores it.
func Refresh(ctx context.Context, url string) error {
	var f Forecast
	if err := web.GetJSON(ctx, url, &f); err != nil {
		return explain(err)
	}
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return files.Mount(ctx, "data").WriteFile("forecast.json", data)
}

// Stored reads a forecast from the plugin's data.
func Stored(ctx context.Context, name string) (f Forecast, err error) {
	data, err := files.Mount(ctx, "data").ReadFile(name)
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	return f, err
}

func explain(err error) error {
	if status, ok := errors.AsType[*web.StatusError](err); ok && status.StatusCode == 404 {
		return errors.New("there is no such forecast")
	}
	return err
}
