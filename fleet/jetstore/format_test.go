package jetstore

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
)

var dumpTo = flag.String("dump", "", "write a stream of the present format to this new `file`")

// A dump is a stream, with its messages in order.
type dump struct {
	Config   jetstream.StreamConfig
	Messages []dumped
}

type dumped struct {
	Subject string
	Data    []byte
}

// fixtureUpdates made the fixture. They leave three levels of pages, a value in parts, changes in a head and a space that is empty again.
func fixtureUpdates(yield func(space string, c changes) bool) {
	deep := numbered(300, 20)
	for i := range 12 {
		deep[fmt.Sprint(strings.Repeat("long", 500), i)] = []byte("v")
	}
	deep["large"] = bytes.Repeat([]byte("0123456789"), 20_000)
	_ = yield("deep", deep) &&
		yield("deep", changes{"key/000001": nil, "key/000002": []byte("new"), "empty": {}}) &&
		yield("\x00.*\xff", changes{"\x00\xff": {0, 255}}) &&
		yield("emptied", changes{"k": {1}}) &&
		yield("emptied", changes{"k": nil})
}

func readDump(t testing.TB) (d dump) {
	text := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("testdata/format1.json.gz")))))))
	check(t, json.Unmarshal(text, &d))
	return d
}

// The fixture is never made again: every release must open it.
func TestFormat1(t *testing.T) {
	nc, ctx, d := connect(t, servers(t, 1).URL()), t.Context(), readDump(t)
	js := must(jetstream.New(nc))
	must(js.CreateStream(ctx, d.Config))
	for _, m := range d.Messages {
		must(js.Publish(ctx, m.Subject, m.Data))
	}
	want := map[string]changes{}
	for space, c := range fixtureUpdates {
		if want[space] == nil {
			want[space] = changes{}
		}
		maps.Copy(want[space], c)
		maps.DeleteFunc(want[space], func(_ string, value []byte) bool { return value == nil })
	}

	db := openOn(t, nc)
	if got := must(db.Spaces(ctx)); !slices.Equal(slices.Sorted(slices.Values(got)), []string{"\x00.*\xff", "deep"}) {
		t.Errorf("the spaces are %q", got)
	}
	for space, want := range want {
		for range 2 { // the second time, after it has been written to
			if got := must(contents(ctx, openOn(t, nc), space)); !maps.EqualFunc(got, want, bytes.Equal) {
				t.Errorf("%q has %d keys, want %d and their values", space, len(got), len(want))
			}
			want["later"] = make([]byte, 2*inlineBytes)
			check(t, put(ctx, db, space, changes{"later": want["later"]}))
		}
	}
	if h := (source{db, idOf("deep")}).knownHead(); h.height < 2 {
		t.Errorf("the tree's height is %d", h.height)
	}
}

// The fixture's heads have no garbage, one receipt and none dropped. This has every field, spelled from the package's comment.
func TestFormat1OfAHead(t *testing.T) {
	const body = "\x01p" + "\x07\xac\x02\x01" + "\x09\x20checksum" + // name; version, next ID, height; top
		"\x02\x01a\x00\x01v\x01b\x02" + "\x05" + // changes; hidden
		"\x02\x01\x02\x01\x03" + "\x02\x0b\x0c\x06\x0d\x0e\x07" + "\x04" // garbage; receipts; dropped
	sum := sha256.Sum256([]byte(body))
	data := append([]byte(body), sum[:8]...)
	want := &head{
		seq: 1, bytes: len(data), name: "p", version: 7, nextID: 300, height: 1, top: ref{9, 32, checksum([]byte("checksum"))},
		changes: []entry{{key: "a", value: []byte("v")}, {key: "b"}}, hidden: 5,
		garbage: []span{{1, 2}, {4, 3}}, receipts: []receipt{{11, 12, 6}, {13, 14, 7}}, forgotten: 4,
	}
	if got, err := decodeHead(message{Seq: 1, Data: data}); !reflect.DeepEqual(got, want) || !bytes.Equal(encodeHead(want), data) {
		t.Errorf("it reads %+v (%v), and writes %q", got, err, encodeHead(want))
	}
}

func TestDump(t *testing.T) {
	if *dumpTo == "" {
		t.Skip("it makes the fixture of a new format, with -dump")
	}
	db, ctx := openOn(t, connect(t, servers(t, 1).URL())), t.Context()
	for space, c := range fixtureUpdates {
		check(t, put(ctx, db, space, c))
	}
	stream := streamOf(t, db)
	d := dump{Config: streamConfig(db.link.stream, 1)}
	for state, seq := stream.CachedInfo().State, stream.CachedInfo().State.FirstSeq; seq <= state.LastSeq; seq++ {
		if m, err := stream.GetMsg(ctx, seq); err == nil {
			d.Messages = append(d.Messages, dumped{m.Subject, m.Data})
		}
	}
	f := must(os.OpenFile(*dumpTo, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644))
	z := gzip.NewWriter(f)
	check(t, json.NewEncoder(z).Encode(d))
	check(t, z.Close())
	check(t, f.Close())
}

// FuzzDecode checks that no message makes a decoder panic, and that what one accepts can be written again.
func FuzzDecode(f *testing.F) {
	for _, m := range readDump(f).Messages {
		if strings.Contains(m.Subject, ".head.") {
			f.Add(m.Data[:len(m.Data)-len(checksum{})])
		} else if len(m.Data) < pageBytes {
			f.Add(m.Data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if entries, err := decodePage(data); err == nil {
			once := appendEntries(nil, entries)
			if !bytes.Equal(once, appendEntries(nil, must(decodePage(once)))) {
				t.Error("a page changes")
			}
		}
		sum := sumOf(data)
		if h, err := decodeHead(message{Seq: 1, Data: slices.Concat(data, sum[:])}); err == nil {
			once := encodeHead(h)
			if !bytes.Equal(once, encodeHead(must(decodeHead(message{Seq: 1, Data: once})))) {
				t.Error("a head changes")
			}
		}
	})
}
