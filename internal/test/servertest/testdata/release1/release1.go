// Package release1 is the source of release1.cordon, which release 1 built and which is never built again.
package release1

import (
	"encoding/json"
	"log/slog"
	"strconv"
)

type Price int

func (p *Price) UnmarshalJSON(text []byte) error {
	units, err := strconv.Atoi(string(text))
	*p = Price(units * 100)
	return err
}

type Settings struct {
	Price Price
	Level slog.Level
	Count int `json:",string"`
	Raw   json.RawMessage
}

//cordon:settings
var Config Settings

func init() { _ = Config.Price.UnmarshalJSON([]byte("1")) }

func Describe() string {
	return strconv.Itoa(int(Config.Price)) + " " + strconv.Itoa(Config.Count) + " " + string(Config.Raw)
}
