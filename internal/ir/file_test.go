package ir_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
)

const sample = `
kernel "example.com/weather"
package weather "example.com/weather"

type Reading struct{ City string "json:\"city\""; celsius float32; Next *Reading }
type table struct{ count int }
type Stringer interface{ String() string }
method (*Reading) String() string = describe

global last Reading = {"Vienna", -1.5, &last}
global shown Stringer = box *Reading: &last
global cache map(table)[string]chan<- [4]int8
global extremes [2]int = {-1, 0x7fffffffffffffff}

extern host.weather.current func(string) int, version 1.2, capability weather.read, effects HostStateRead
extern host.alerts.send func(string), capability alerts.send, effects Network|Audit, async
extern host.weather.past func(string) int, capability weather.read, effects HostStateRead

func describe(r *Reading) string @"reading.go":40 {
	p *string = fieldaddr 0 r @41
	city = load p
	return city @"other.go":3
}

func Score(city string) int @"score.go":7 {
	celsius = extern host.weather.current city
	_ = extern host.weather.past city
	limit = const -25
	ok = le limit celsius
	if ok
		text = string "warm"
		_ = start host.alerts.send text
	end
	return celsius
}

export Score of 'weather-score' on Scorer = Score
export Plain = Score
`

func parse(t testing.TB, text string) *ir.Kernel {
	t.Helper()
	k, err := irtext.Parse("test.ir", text)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func encode(k *ir.Kernel) []byte { return ir.Encode(k, ir.DeriveManifest(k)) }

func wantProblem(t *testing.T, data []byte, want ir.Problem, text string) {
	t.Helper()
	_, _, err := ir.Decode(data)
	var got *ir.FormatError
	if !errors.As(err, &got) || got.Problem != want || !strings.Contains(got.Message, text) {
		t.Errorf("%.40q: got %#v, want problem %d with %q", data, err, want, text)
	}
}

func TestDecodeInvertsEncode(t *testing.T) {
	k := parse(t, sample)
	got, m, err := ir.Decode(encode(k))
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, k) || !reflect.DeepEqual(m, ir.DeriveManifest(k)) {
		t.Errorf("got\n%s\nwant\n%s", irtext.Print(got), irtext.Print(k))
	}
}

func TestRegisterNumbersDoNotMatter(t *testing.T) {
	k := parse(t, sample)
	want := encode(k)
	f := &k.Funcs[1]
	f.Regs = append(f.Regs, ir.TOpaque) // never defined
	slices.Reverse(f.Regs[1:])
	for _, in := range f.Code {
		for _, regs := range [][]ir.Reg{in.Args, in.Defs} {
			for i, r := range regs {
				if r > 0 {
					regs[i] = ir.Reg(len(f.Regs)) - r
				}
			}
		}
	}
	if !bytes.Equal(encode(k), want) {
		t.Error("the bytes differ")
	}
}

func TestManifest(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"", `{"name":"main","exports":[],"bindings":[],"capabilities":[],"effects":[]}`},
		{sample, `{"name":"example.com/weather","exports":[` +
			`{"name":"Plain","signature":"func(string) int"},` +
			`{"extension":"weather-score","receiver":"Scorer","name":"Score","signature":"func(string) int"}],"bindings":[` +
			`{"id":"host.alerts.send","version":"1.0","signature":"func(string)","capability":"alerts.send","effects":["Network","Audit"],"async":true},` +
			`{"id":"host.weather.current","version":"1.2","signature":"func(string) int","capability":"weather.read","effects":["HostStateRead"]},` +
			`{"id":"host.weather.past","version":"1.0","signature":"func(string) int","capability":"weather.read","effects":["HostStateRead"]}],` +
			`"capabilities":["alerts.send","weather.read"],"effects":["Network","HostStateRead","Audit"]}`},
	} {
		if got, err := json.Marshal(ir.DeriveManifest(parse(t, test.text))); err != nil || string(got) != test.want {
			t.Errorf("got %s, %v\nwant %s", got, err, test.want)
		}
	}
}

func TestBadFrames(t *testing.T) {
	good := encode(parse(t, sample))
	wantProblem(t, nil, ir.Empty, "empty")
	for n := 1; n < len(good); n++ {
		wantProblem(t, good[:n], ir.Truncated, "truncated")
	}
	const header = 14
	for i := header; i < len(good); i++ {
		data := bytes.Clone(good)
		data[i] ^= 1 << (i % 8)
		wantProblem(t, data, ir.Damaged, "checksum")
	}
	wantProblem(t, append(bytes.Clone(good), '\n'), ir.Damaged, "should have")
	wantProblem(t, bytes.ReplaceAll(good, []byte("\n"), []byte("\r\n")), ir.Damaged, "line endings")
	wantProblem(t, ir.Frame(0, nil), ir.Damaged, "version 0")
	wantProblem(t, ir.Frame(7, []byte("anything")), ir.Newer, "version 7")
	wantProblem(t, ir.Frame(7, nil)[:header], ir.Newer, "or else it is damaged")
	for data, want := range map[string]string{
		"\x00asm\x01\x00\x00\x00":           "WebAssembly",
		"\x7fELF\x02":                       "ELF",
		"PK\x03\x04":                        "zip",
		"\ufeff// Hi.\r\npackage hello\r\n": "Go source",
		"package main":                      "Go source",
		` {"name": 1}`:                      "JSON",
		"<!doctype html>":                   "HTML",
		"hello":                             "text",
		"\x01\x00\xff":                      "not a Cordon package",
	} {
		wantProblem(t, []byte(data), ir.Foreign, want)
	}
}

func body(t testing.TB, k *ir.Kernel) []byte {
	t.Helper()
	b, err := ir.Unframe(ir.Encode(k, &ir.Manifest{}))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// TestBadBodies gives the decoder bodies with right checksums, as a forger would.
func TestBadBodies(t *testing.T) {
	frame := func(b []byte) []byte { return ir.Frame(ir.FormatVersion, b) }
	good := body(t, parse(t, sample))
	for n := range good {
		wantProblem(t, frame(good[:n]), ir.Damaged, "malformed")
	}
	wantProblem(t, frame(append(good, 0)), ir.Damaged, "goes on")
	wantProblem(t, frame([]byte{1}), ir.Damaged, "repeats one that does not exist")
	wantProblem(t, frame([]byte{100}), ir.Damaged, "string is longer")
	wantProblem(t, frame(bytes.Repeat([]byte{0xff}, 11)), ir.Damaged, "64 bits")
	wantProblem(t, frame(binary.AppendUvarint([]byte{0}, 1<<40)), ir.Damaged, "list is longer")

	unknown := body(t, parse(t, "func f() @0 {\nraise\n}"))
	unknown[len(unknown)-1] = byte(ir.NumOps)
	wantProblem(t, frame(unknown), ir.Damaged, "unknown operation")

	for text, want := range map[string]string{
		"forge Externs.len = 4097": "4096 externs",
		"global g int = " + strings.Repeat("{", 1001) + strings.Repeat("}", 1001): "1000 levels",
		"type #20 = func(int)\nforge Types[20].Params.len = 2097153":              "2097152 fields",
	} {
		wantProblem(t, frame(body(t, parse(t, text))), ir.TooLarge, want)
	}
}

// TestNestedClaims checks that lists inside lists cannot each claim the whole file.
func TestNestedClaims(t *testing.T) {
	const size = 50_000
	b := body(t, parse(t, `global g int = "mark"`))
	b = b[:bytes.Index(b, []byte("mark"))-2]
	for range 900 {
		b = binary.AppendUvarint(b, size<<3|uint64(ir.FormElems))
	}
	data := ir.Frame(ir.FormatVersion, append(b, make([]byte, size)...))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	wantProblem(t, data, ir.Damaged, "list is longer")
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 100*uint64(len(data)) {
		t.Errorf("decoding %d bytes allocated %d", len(data), used)
	}
}

// large returns a kernel of 1,000 functions and 50,000 instructions.
func large(t testing.TB) *ir.Kernel {
	text := "type T struct{ A int; B int }\nfunc f(p *T, n int) int @1 {\n"
	for i := range 10 {
		text += fmt.Sprintf("a%d *int = fieldaddr 1 p @%d\nb%[1]d = load a%[1]d\nc%[1]d = const 7\nd%[1]d = add b%[1]d c%[1]d\n_ = call f p d%[1]d\n", i, i+2)
	}
	return parse(t, text+"}\nforge Funcs.len = 1000")
}

func TestCompactAndCheap(t *testing.T) {
	data := encode(large(t))
	if perInstr := float64(len(data)) / 50_000; perInstr > 3.5 {
		t.Errorf("%.1f bytes an instruction", perInstr)
	}
	if allocs := testing.AllocsPerRun(1, func() { _, _, _ = ir.Decode(data) }); allocs > 200 {
		t.Errorf("%v allocations", allocs)
	}
}

func BenchmarkDecode(b *testing.B) {
	data := encode(large(b))
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		if _, _, err := ir.Decode(data); err != nil {
			b.Fatal(err)
		}
	}
}

// FuzzDecode tries its input both as a file and as a body, which needs no checksum.
func FuzzDecode(f *testing.F) {
	f.Add(encode(parse(f, sample)))
	f.Add(body(f, parse(f, sample)))
	f.Add(body(f, parse(f, "")))
	f.Add(body(f, parse(f, "kernel \"twice\"\nglobal twice string = \"twice\""))) // which repeats an earlier table's text
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, data := range [][]byte{input, ir.Frame(ir.FormatVersion, input)} {
			k, m, err := ir.Decode(data)
			if err != nil {
				if format := new(ir.FormatError); !errors.As(err, &format) {
					t.Fatalf("untyped error %v", err)
				}
				continue
			}
			checkBodies(t, data, k)
			if _, _, err := ir.Decode(ir.Encode(k, m)); err != nil {
				t.Fatalf("what was decoded does not encode: %v", err)
			}
		}
	})
}

// checkBodies checks that what is compiled is what was verified: that a file's functions decode again to want's.
func checkBodies(t *testing.T, data []byte, want *ir.Kernel) {
	t.Helper()
	f, err := ir.DecodeFile(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	f.Kernel.DropCode()
	if got, err := f.WithBodies(t.Context()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the functions do not decode again to the same: %v", err)
	}
}
