package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/andybalholm/brotli"
)

func main() {
	text := strings.Repeat("the quick brown fox jumps over the lazy dog. ", 200)
	for _, level := range []int{1, 5} {
		var packed bytes.Buffer
		w := brotli.NewWriterOptions(&packed, brotli.WriterOptions{Quality: level, LGWin: 16})
		io.WriteString(w, text)
		fmt.Println(w.Close(), packed.Len(), crc32.ChecksumIEEE(packed.Bytes()))
		back, err := io.ReadAll(brotli.NewReader(&packed))
		fmt.Println(string(back) == text, err)
	}
}
