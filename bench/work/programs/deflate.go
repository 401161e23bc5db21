package programs

import (
	"bytes"
	"compress/flate"
	"io"
)

// Deflate compresses n lines of a log and inflates them again, and returns their compressed size.
func Deflate(n int) int {
	text := accessLog(n)
	var packed bytes.Buffer
	w, err := flate.NewWriter(&packed, flate.DefaultCompression)
	if err != nil {
		panic(err)
	}
	if _, err := io.WriteString(w, text); err != nil {
		panic(err)
	}
	if err := w.Close(); err != nil {
		panic(err)
	}
	size := packed.Len()
	r := flate.NewReader(&packed)
	defer r.Close()
	back, err := io.ReadAll(r)
	if err != nil {
		panic(err)
	}
	if string(back) != text {
		panic("the text changed")
	}
	return size
}
