package main

import (
	"bytes"
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"maps"
	"math"
	"math/bits"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unique"
)

// The patched leaves of the library, on seeded input. It needs no capability but the console.
func main() {
	r := rand.New(rand.NewChaCha8([32]byte{1, 2, 3}))
	sum := uint64(0)
	note := func(ns ...int) {
		for _, n := range ns {
			sum = sum*1000003 + uint64(n)
		}
	}
	text := func() []byte {
		b := make([]byte, r.IntN(40))
		for i := range b {
			b[i] = "aaaaaab\x00\x80\xff"[r.IntN(1+r.IntN(10))]
		}
		return b
	}
	for range 3000 {
		a, b := text(), text()
		note(bytes.Compare(a, b), strings.Compare(string(a), string(b)), bytes.IndexByte(a, 0x80), strings.IndexByte(string(a), 0))
		note(bytes.Index(a, b[:len(b)/8]), strings.LastIndex(string(a), string(b[:len(b)/8])), bytes.Count(a, []byte("b")))
		if bytes.Equal(a, b) || bytes.HasPrefix(a, b) {
			note(1)
		}
		x := r.Uint64() >> r.IntN(65) << r.IntN(30)
		note(bits.Len64(x), bits.Len8(uint8(x)), bits.LeadingZeros32(uint32(x)), bits.TrailingZeros16(uint16(x)), bits.TrailingZeros(uint(x)))
		note(bits.OnesCount32(uint32(x)), int(bits.RotateLeft32(uint32(x), r.IntN(200)-100)), int(bits.RotateLeft64(x, -3)))
		f := (r.Float64() - 0.5) * 1e4
		note(int(math.Float64bits(math.Sqrt(math.Abs(f)))), int(math.Floor(f)), int(math.Ceil(f)), int(math.Trunc(f)), int(math.Round(f)))
		g, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'g', 10, 64), 32)
		note(int(math.Float32bits(float32(g))))
	}
	println(sum)

	s := []int{0, 1, 2, 3, 4, 5, 0, 0, 0}[:6]
	for _, n := range slices.Insert(s, 1, s[2:5]...) {
		print(n)
	}
	m := map[string]int{"a": 1}
	twin := maps.Clone(m)
	twin["a"]++
	println(m["a"], twin["a"], maps.Clone(map[int]int(nil)) == nil)
	println(errors.Join(errors.New("a"), nil, errors.New("b")).Error())
	println(unique.Make("a") == unique.Make(strings.Clone("a")), netip.MustParseAddr("fe80::1%eth0").Zone())

	data := bytes.Repeat([]byte("cordon"), 100)
	a, b, c, d := md5.Sum(data), sha1.Sum(data), sha256.Sum256(data), sha512.Sum512(data)
	mac := hmac.New(sha256.New, a[:])
	mac.Write(data)
	println(hex.EncodeToString(mac.Sum(slices.Concat(a[:], b[:], c[:], d[:]))), crc32.ChecksumIEEE(data))
	println(subtle.XORBytes(c[:], a[:], b[:]), c[3], subtle.ConstantTimeCompare(a[:], a[:]))

	defer func() { println(recover().(error).Error()) }()
	bits.Div64(1, 0, 1)
}
