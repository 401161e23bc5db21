// Package priced holds types with JSON and text methods, for a plugin and for native Go to read alike.
package priced

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/big"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

// A Price is cents, and is written in whole units.
type Price int

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Price) UnmarshalJSON(text []byte) error {
	// Null and quotes leave a trace, so that a test sees whether they arrived.
	units, err := strconv.ParseFloat(strings.NewReplacer("null", "-1", `"`, "9").Replace(string(text)), 64)
	if err != nil {
		return errors.New("a price is a number")
	}
	*p = Price(units * 100)
	return nil
}

// A Code is in capitals.
type Code string

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Code) UnmarshalText(text []byte) error {
	*c = Code("<" + strings.ToUpper(string(text)) + ">")
	return nil
}

// A Day is a time without the hour.
type Day time.Time

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Day) UnmarshalText(text []byte) error {
	t, err := time.Parse(time.DateOnly, string(text))
	*d = Day(t)
	return err
}

// MarshalText implements [encoding.TextMarshaler].
func (d Day) MarshalText() ([]byte, error) { return []byte(time.Time(d).Format(time.DateOnly)), nil }

// A Quota reads itself over what it holds.
type Quota struct {
	Names []string
	Costs map[string]int
	Most  big.Int
	Reads int
}

// UnmarshalJSON implements [json.Unmarshaler].
func (q *Quota) UnmarshalJSON(text []byte) error {
	type plain Quota
	q.Reads++
	return json.Unmarshal(text, (*plain)(q))
}

// Wrapped has the method of what it embeds.
type Wrapped struct{ Price }

// Base and Extra are embedded.
type (
	Base  struct{ Fee, Tip Price }
	Extra struct{ Toll, Duty Price }
)

// A Tree is recursive.
type Tree struct {
	*Extra
	Cost Price `json:"cost,string"`
	Code Code
	Kids []Tree
}

// Settings has a method at every kind of place.
type Settings struct {
	Base
	*Extra
	Price    Price
	Maybe    *Price
	List     []Price
	Pair     [2]Code
	Optional []*Price
	ByCode   map[Code]Price
	ByPrice  map[Price]int
	ByAddr   map[netip.Addr][]slog.Level
	ByTime   map[time.Time]bool
	Level    slog.Level
	Addr     netip.Addr `json:",string"` //nolint:staticcheck // an option that must be ignored
	Big      big.Int
	Ratio    *big.Rat
	Raw      json.RawMessage
	Number   json.Number
	Day      Day
	Quota    Quota
	Wrapped  Wrapped
	Tree     Tree
	ID       int64         `json:"id,string"`
	Flag     *bool         `json:",string"`
	Text     string        `json:",string"`
	Counts   []int         `json:",string"` //nolint:staticcheck // an option that must be ignored
	Wait     time.Duration `json:",string"`
	Timeouts map[Code]time.Duration
}

// Defaults returns settings that share nothing with any others.
func Defaults() Settings {
	s := Settings{
		Base: Base{1, 2}, Extra: &Extra{3, 4}, Price: 5, Level: slog.LevelWarn, Raw: json.RawMessage(`"the default"`),
		Quota: Quota{Names: []string{"a", "b"}, Costs: map[string]int{"a": 1}},
	}
	s.Big.Lsh(big.NewInt(7), 200)
	s.Quota.Most.Lsh(big.NewInt(9), 200)
	return s
}

// Describe spells all of the settings.
func (s *Settings) Describe() string {
	text, err := json.Marshal(s)
	return fmt.Sprint(string(text), string(s.Raw), err)
}
