//go:build go1.27

// What Go 1.27 added to the library, under the default rules.
package main

import (
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"
	"uuid"
)

type celsius float64

func (c celsius) MarshalJSONTo(enc *jsontext.Encoder) error {
	return enc.WriteToken(jsontext.String(fmt.Sprint(float64(c), "C")))
}

type failing struct{}

func (failing) MarshalJSON() ([]byte, error) { return nil, errors.New("no") }

type reading struct {
	ID    uuid.UUID `json:"id"`
	Heat  celsius   `json:"heat,omitzero"`
	At    time.Time `json:"at,omitzero"`
	Bytes [3]byte
	Raw   jsontext.Value `json:",omitempty"`
}

func show(text []byte, err error) { fmt.Println(string(text), err) }

func maps() {
	// Sorting these needs room for keys and values of types whose slices the source never names.
	show(json.Marshal(map[int][]string{10: {"a"}, 9: nil, -1: {"b", "c"}}))
	show(json.Marshal(map[netip.Addr]map[uint8][][]int{netip.IPv6Loopback(): {2: {{1}}, 1: {}}, netip.IPv4Unspecified(): nil}))
	show(jsonv2.Marshal(map[float64]celsius{2.5: 1, 1.5: 2}, jsonv2.Deterministic(true)))

	// A map that is not empty needs a set, to tell a repeated key from an old one.
	for _, text := range []string{`{"1":5,"2":6}`, `{"1":5,"2":6,"1":7}`, `{"0":1,"-0":2}`} {
		m := map[int]int{1: 0}
		fmt.Println(jsonv2.Unmarshal([]byte(text), &m) == nil, m)
	}
	named := map[any]int{"a": 0}
	fmt.Println(errors.Is(jsonv2.Unmarshal([]byte(`{"a":1,"b":2,"a":3}`), &named), jsontext.ErrDuplicateName), named)
}

func main() {
	maps()
	r := reading{ID: uuid.MustParse("{F81D4FAE-7DEC-11D0-A765-00A0C91E6BF6}"), Heat: 21.5, At: time.Unix(1e9, 0).UTC(), Raw: []byte(`[ 1 ]`)}
	show(json.Marshal(r))
	show(jsonv2.Marshal(r, jsontext.WithIndent(" ")))
	show(jsonv2.Marshal([]any{true, 1}, jsonv2.WithMarshalers(jsonv2.MarshalFunc(func(bool) ([]byte, error) { return []byte(`"yes"`), nil }))))
	show(json.Marshal([]failing{{}}))
	show(json.Marshal(make(chan int)))
	fmt.Println(json.Unmarshal([]byte(`{"id":"00000000-0000-0000-0000-000000000001","heat":"x"}`), &r), r.ID)
	fmt.Println(json.Unmarshal([]byte(`{"heat":}`), &r))

	var number any
	decoder := json.NewDecoder(strings.NewReader("1e400"))
	decoder.UseNumber()
	err := decoder.Decode(&number)
	fmt.Printf("%v %T %[2]v\n", err, number)

	fmt.Println(strconv.FormatFloat(0x1p-12, 'g', -1, 32), float32(0.1), 1e23)
	println(float32(0x1p-12))
}
