package serve

import (
	"bytes"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"slices"
)

// rebuildUpload returns a body in place of one that was parsed as a form with files, and its length.
// The form itself cannot cross, and the next handler parses it again.
var rebuildUpload func(r *http.Request) (io.ReadCloser, int64)

// KeepUploads links that, for a plugin that names a method which parses such a form.
func KeepUploads() {
	rebuildUpload = func(r *http.Request) (io.ReadCloser, int64) {
		var text bytes.Buffer
		w, form := multipart.NewWriter(&text), r.MultipartForm
		_, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		must(w.SetBoundary(params["boundary"]))
		for _, name := range slices.Sorted(maps.Keys(form.Value)) {
			for _, value := range form.Value[name] {
				must(w.WriteField(name, value))
			}
		}
		// The files stay where they are.
		var parts []io.Reader
		var size int64
		cut := func() {
			size += int64(text.Len())
			parts = append(parts, bytes.NewReader(bytes.Clone(text.Bytes())))
			text.Reset()
		}
		for _, name := range slices.Sorted(maps.Keys(form.File)) {
			for _, header := range form.File[name] {
				_, err := w.CreatePart(header.Header)
				must(err)
				file, err := header.Open()
				must(err)
				cut()
				parts, size = append(parts, file), size+header.Size
			}
		}
		must(w.Close())
		cut()
		return io.NopCloser(io.MultiReader(parts...)), size
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
