package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/big"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"
)

type Level int

func (l Level) MarshalText() ([]byte, error) { return []byte(strings.Repeat("*", int(l))), nil }
func (l *Level) UnmarshalText(b []byte) error {
	*l = Level(len(b))
	return nil
}

// Only the pointer has the method, and only reflection ever makes the pointer.
type Upper struct{ s string }

func (u *Upper) MarshalJSON() ([]byte, error) { return json.Marshal(strings.ToUpper(u.s)) }
func (u *Upper) UnmarshalJSON(b []byte) error { return json.Unmarshal(b, &u.s) }

type base struct {
	ID   int64 `json:"id,string"`
	Skip bool  `json:"-"`
}

type Extra struct{ Note *string }

type Record struct {
	base
	*Extra
	Name   Upper             `json:"name"`
	Levels map[Level][]Level `json:"levels,omitempty"`
	ByID   map[uint8]*Record `json:",omitempty"`
	When   time.Time         `json:"when,omitzero"`
	Addr   netip.Addr        `json:",omitzero"`
	Big    *big.Int          `json:",omitempty"`
	Raw    json.RawMessage   `json:",omitempty"`
	Data   []byte
	Pair   [2]float32
	Any    any
}

func main() {
	var r Record
	err := json.Unmarshal([]byte(`{"id": "7", "note": "é\n", "name": "x", "levels": {"**": ["*", "***"]}, "ByID": {"3": {"name": "y"}},
		"when": "2024-02-29T12:00:00+01:00", "Addr": "10.0.0.1", "Big": 123456789012345678901234567890, "Raw": [ 1 ],
		"Data": "AQID", "Pair": [0.1, 2, 3], "Any": {"k": [1e3, null, true, "<"]}}`), &r)
	out, err2 := json.MarshalIndent(&r, "", " ")
	fmt.Println(string(out), err, err2)
	fmt.Println(json.Unmarshal([]byte(`{"Pair": ["a"]}`), &r))
	r.Any = &r
	_, err = json.Marshal(r)
	fmt.Println(err)
	_, err = json.Marshal(make(chan int))
	fmt.Println(err)

	type header struct {
		Magic [3]byte
		_     uint8
		Sizes [2]int32
		Scale float64
	}
	var buf bytes.Buffer
	var h header
	fmt.Println(binary.Write(&buf, binary.BigEndian, header{Magic: [3]byte{1, 2, 3}, Sizes: [2]int32{-1, 5}, Scale: 0.5}), buf.Bytes())
	fmt.Println(binary.Read(&buf, binary.BigEndian, &h), h)

	zw := zip.NewWriter(&buf)
	w, _ := zw.Create("dir/a.txt")
	fmt.Fprint(w, strings.Repeat("squeeze ", 50))
	zw.Close()
	zr, _ := zip.NewReader(bytes.NewReader(buf.Bytes()), int64(buf.Len()))
	text, err := fs.ReadFile(zr, "dir/a.txt")
	fmt.Println(buf.Len(), len(text), err)

	req, _ := http.NewRequest(http.MethodPost, "https://example.com/a?q=1", strings.NewReader("body"))
	req.AddCookie(&http.Cookie{Name: "k", Value: "v"})
	req.SetBasicAuth("u", "p")
	fmt.Println(req.URL.Query(), req.Header, req.Cookies(), req.ContentLength, http.StatusText(418))
	resp, err := http.ReadResponse(bufio.NewReader(strings.NewReader("HTTP/1.1 200 OK\r\nSet-Cookie: a=b; Path=/\r\nContent-Length: 2\r\n\r\nhi")), req)
	fmt.Println(resp.Status, resp.Cookies(), err)
	resp.Header.Write(os.Stdout)

	rel, err := filepath.Rel("/a/b", filepath.Join("/a", "c/../d"))
	fmt.Fprintln(os.Stderr, rel, err)
}
