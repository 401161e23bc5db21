package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/pierrec/lz4/v4"
)

func main() {
	text := strings.Repeat("the quick brown fox jumps over the lazy dog. ", 2000)
	var packed bytes.Buffer
	w := lz4.NewWriter(&packed)
	fmt.Println(w.Apply(lz4.BlockSizeOption(lz4.Block64Kb)))
	io.WriteString(w, text)
	fmt.Println(w.Close(), packed.Len(), crc32.ChecksumIEEE(packed.Bytes()))
	back, err := io.ReadAll(lz4.NewReader(&packed))
	fmt.Println(string(back) == text, err)
}
