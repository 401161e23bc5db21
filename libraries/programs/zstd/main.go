package main

import (
	"bytes"
	"fmt"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
)

func main() {
	text := bytes.Repeat([]byte("the quick brown fox jumps over the lazy dog. "), 2000)
	w, _ := zstd.NewWriter(nil, zstd.WithWindowSize(1<<17))
	r, _ := zstd.NewReader(nil)
	packed := w.EncodeAll(text, nil)
	back, err := r.DecodeAll(packed, nil)
	fmt.Println(len(packed), bytes.Equal(back, text), err)
	back, err = s2.Decode(nil, s2.Encode(nil, text))
	fmt.Println(bytes.Equal(back, text), err)
}
