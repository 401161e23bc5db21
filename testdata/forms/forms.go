// Package forms has types that package encoding/json treats specially. Tests also import it, as the oracle.
package forms

import (
	"encoding/json"
	"log/slog"
	"time"
)

type (
	Left  struct{ Both, Tagged, Deep int }
	Right struct {
		Both  int
		Other int `json:"Tagged"`
	}
	Shared struct{ Twice int }
	One    struct{ Shared }
	Two    struct{ Shared }
	Bytes  json.RawMessage
)

type Doc struct {
	Left
	Right
	One
	Two
	Raw     json.RawMessage
	Maybe   *json.RawMessage           `json:",omitempty"`
	Some    json.RawMessage            `json:",omitempty"`
	Raws    map[string]json.RawMessage `json:",omitzero"`
	Bytes   Bytes
	Number  json.Number
	Numbers map[json.Number]json.Number `json:",omitempty"`
	ID      int64                       `json:"id,string"`
	Count   *uint8                      `json:",string"`
	Zero    float64                     `json:",string,omitempty"`
	Text    string                      `json:",string"`
	Quoted  json.Number                 `json:",string"`
	List    []int                       `json:",string,omitzero"`
	At      time.Time                   `json:",omitzero"`
	Since   *time.Time                  `json:",omitzero"`
	Inner   struct {
		S string
		A [2]float32
	} `json:",omitzero"`
	Level slog.Level `json:"-"`
}

func Echo(d Doc) Doc { return d }

func Length(raw json.RawMessage) int { return len(raw) }

func Raw(text string) json.RawMessage { return []byte(text) }

func Number(text string) json.Number { return json.Number(text) }

// No code calls the methods below, so the kernel has none of them.

type Price int

func (*Price) UnmarshalJSON([]byte) error { return nil }

type Set map[string]bool

func (Set) MarshalJSON() ([]byte, error) { return nil, nil }

type Day time.Time

func (*Day) UnmarshalText([]byte) error { return nil }

type Suit uint8

func (Suit) MarshalText() ([]byte, error) { return nil, nil }

type Span struct{ From, To int }

func (s Span) IsZero() bool { return s.From == s.To }

type Order struct {
	Name   string
	Prices []*Price
	Levels map[slog.Level]int
	Day    Day
	At     time.Time
	Stamp  struct{ time.Time }
}

var calls int

func Take(o Order, s Set) string { return o.Name }

func Levels() map[string][]slog.Level { calls++; return nil }

func Sets() *Set { calls++; return nil }

func Suits() []Suit { calls++; return nil }

func Spans() (s struct {
	Span Span `json:",omitzero"`
}) {
	calls++
	return s
}

func Plain() (Price, Span, int) { return 5, Span{}, calls }
