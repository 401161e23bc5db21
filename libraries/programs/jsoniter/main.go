// Encodes and decodes by field offsets.
package main

import (
	"fmt"
	"strings"
	"time"

	json "github.com/json-iterator/go"
)

type (
	Stamp struct {
		When time.Time `json:"when"`
	}
	level int
	item  struct {
		SKU   string   `json:"sku"`
		Price *float64 `json:"price,omitempty"`
		Level level
	}
	order struct {
		*Stamp
		ID     uint16 `json:"id,string"`
		Paid   bool
		Items  []item
		ByName map[string]*item
		Counts map[int][2]int8
		Raw    []byte
		Extra  any
		Next   *order
		Text   fmt.Stringer `json:",omitempty"`
	}
)

func (l level) MarshalText() ([]byte, error) { return []byte(strings.Repeat("*", int(l))), nil }

func (l *level) UnmarshalText(text []byte) error {
	*l = level(len(text))
	return nil
}

func main() {
	price := 1.25
	o := order{
		&Stamp{time.Unix(1e9, 0).UTC()}, 7, true, []item{{"a", &price, 2}, {SKU: "b<"}}, map[string]*item{"c": {SKU: "c"}},
		map[int][2]int8{1: {2, 3}}, []byte("raw"), []any{1, "x", map[string]any{"y": nil}}, &order{}, nil,
	}
	text, err := json.Marshal(o)
	fmt.Println(string(text), err)
	var back order
	err = json.Unmarshal(text, &back)
	again, _ := json.Marshal(&back)
	fmt.Println(string(again) == string(text), err, back.When, back.Extra, *back.Items[0].Price)
	var loose any
	fmt.Println(json.Unmarshal(text, &loose), loose, json.Unmarshal([]byte(`{"Paid": 1}`), &back) != nil)
}
