package wire

import (
	"encoding/hex"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"
)

type (
	stamp time.Time
	octet byte
	tree  struct{ Kids []tree }
	ring  struct{ Next *ring }

	everything struct {
		Bool    bool
		Small   int8
		Large   uint64
		Float   float32
		Complex complex128
		Text    string
		Bytes   []byte
		Octets  []octet
		Array   [2]int16
		Map     map[[1]string]*int
		Lists   [][]struct{}
		When    stamp
		Tree    tree
		hidden  int
	}
)

var full = everything{
	Bool: true, Small: -128, Large: math.MaxUint64, Float: 0.1, Complex: complex(math.Inf(-1), 2), Text: "\xff", Bytes: []byte{}, Octets: []octet{0, 255},
	Array: [2]int16{-1, 300}, Map: map[[1]string]*int{{"k"}: new(0)}, Lists: [][]struct{}{nil, {}, {{}, {}}},
	When: stamp(time.Unix(-1e12, 5).In(time.FixedZone("X", -90))), Tree: tree{[]tree{{}, {[]tree{}}}},
}

func TestRoundTrip(t *testing.T) {
	for _, want := range []everything{{}, full, {Map: map[[1]string]*int{{""}: nil}}, {Map: map[[1]string]*int{}}} {
		sent := want
		sent.hidden = 1
		data, err := Encode(sent, 1000)
		var got everything
		if err != nil || Decode(data, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v and %v, want %#v", got, err, want)
		}
		for n := range data {
			if Decode(data[:n], new(everything)) == nil {
				t.Errorf("%d of its %d bytes decode", n, len(data))
			}
		}
	}
}

// Streams hold these bytes and this digest, so neither may ever change.
func TestEncodingIsFixed(t *testing.T) {
	const wantShape = "70eef9ae080855a6"
	const wantData = "000001d804010180808080808080f8ff01808080808080808040808080809ab3e6dc3fffffffffffffffffff01" +
		"0400010300000200016b01000300ffff0101ff000300000001ffbfa8ca9a3a0ab3010158"
	shape, _ := Shape(reflect.TypeFor[everything]())
	data, _ := Encode(full, 1000)
	if shape != wantShape || hex.EncodeToString(data) != wantData {
		t.Errorf("got %s and %x", shape, data)
	}
}

func TestShapes(t *testing.T) {
	shape := func(v any) string {
		s, err := Shape(reflect.TypeOf(v))
		if err != nil {
			return err.Error()
		}
		return s
	}
	type name string
	base := shape(struct{ A, B string }{})
	if base != shape(struct {
		B name
		c int
		A string
	}{c: 1}) {
		t.Error("order, the names of types or unexported fields make a difference")
	}
	for _, other := range []any{struct{ A, C string }{}, struct{ A string }{}, struct{ A, B []byte }{}} {
		if shape(other) == base {
			t.Errorf("%T has the same shape", other)
		}
	}
	for says, v := range map[string]any{"not data": struct{ F []any }{}, "no exported field": struct{ N big.Int }{}, "would be lost": struct {
		tree
		A int
	}{}} {
		if got := shape(v); !strings.Contains(got, says) {
			t.Errorf("%T: got %s", v, got)
		}
	}
}

func TestBounds(t *testing.T) {
	cycle := new(ring)
	cycle.Next = cycle
	if _, err := Encode(*cycle, 1<<20); err == nil || !strings.Contains(err.Error(), "cyclic") {
		t.Errorf("a cycle: %v", err)
	}
	var doubled tree
	for range 100 {
		doubled = tree{[]tree{doubled, doubled}}
	}
	if _, err := Encode(doubled, 1<<10); err == nil || !strings.Contains(err.Error(), "more than 1024 bytes") {
		t.Errorf("a value that shares its parts: %v", err)
	}
	if Decode([]byte(strings.Repeat("\x00\x01", 5000)+"\x00\x00"), new(ring)) == nil {
		t.Error("a value 5,000 deep decodes")
	}
}

func FuzzDecode(f *testing.F) {
	seed, _ := Encode(full, 1000)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		var v everything
		if Decode(data, &v) != nil {
			return
		}
		again, err := Encode(v, 1<<30)
		if err != nil || Decode(again, new(everything)) != nil {
			t.Errorf("what was decoded does not cross again: %v", err)
		}
	})
}
