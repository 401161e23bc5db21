package serve

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
)

// rebuildUpload returns a body in place of one that was parsed as a form with files, and its length.
// The form itself cannot cross, and the next handler parses it again.
var rebuildUpload func(r *http.Request) (io.ReadCloser, int64, error)

// KeepUploads links that, for a plugin that names a method which parses such a form.
func KeepUploads() { rebuildUpload = encodeUpload }

// encodeUpload uses no multipart.Writer: that refuses boundaries which a reader takes, and needs random numbers.
func encodeUpload(r *http.Request) (io.ReadCloser, int64, error) {
	_, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if params["boundary"] == "" {
		return nil, 0, errors.New("http: the form cannot be passed on, since its Content-Type has lost its boundary")
	}
	u, form := upload{delimiter: "--" + params["boundary"]}, r.MultipartForm
	escaper := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", "%0D", "\n", "%0A")
	for _, name := range slices.Sorted(maps.Keys(form.Value)) {
		header := map[string][]string{"Content-Disposition": {`form-data; name="` + escaper.Replace(name) + `"`}}
		for _, value := range form.Value[name] {
			if err := u.addPart(header, strings.NewReader(value), int64(len(value))); err != nil {
				return nil, 0, err
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(form.File)) {
		for _, header := range form.File[name] {
			file, err := header.Open()
			if err == nil {
				err = u.addPart(header.Header, file, header.Size)
			}
			if err != nil {
				return nil, 0, err
			}
		}
	}
	u.addText(u.delimiter + "--\r\n")
	return io.NopCloser(io.MultiReader(u.pieces...)), u.size, nil
}

// An upload is a form that is being encoded. Its contents stay where they are.
type upload struct {
	delimiter string
	pieces    []io.Reader
	size      int64
	window    []byte // for holdsDelimiter
}

func (u *upload) addText(text string) {
	u.pieces, u.size = append(u.pieces, strings.NewReader(text)), u.size+int64(len(text))
}

func (u *upload) addPart(header map[string][]string, content io.ReaderAt, size int64) error {
	// Quoted-printable can hide one from the first parser. The second would find parts that the plugin has not seen.
	if u.holdsDelimiter(content, size) {
		return errors.New("http: the form cannot be passed on, since a part of it holds its boundary")
	}
	head := []byte(u.delimiter + "\r\n")
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			head = append(head, name+": "+value+"\r\n"...)
		}
	}
	u.addText(string(head) + "\r\n")
	u.pieces, u.size = append(u.pieces, io.NewSectionReader(content, 0, size)), u.size+size
	u.addText("\r\n")
	return nil
}

// holdsDelimiter reports whether a line of content begins with one.
func (u *upload) holdsDelimiter(content io.ReaderAt, size int64) bool {
	const step = 4 << 10
	if size < int64(len(u.delimiter)) {
		return false
	}
	if u.window == nil {
		u.window = make([]byte, step+len(u.delimiter))
	}
	line := []byte("\n" + u.delimiter)
	for at := int64(0); at < size; at += step {
		n, _ := content.ReadAt(u.window, at) // it is in memory
		if seen := u.window[:n]; at == 0 && bytes.HasPrefix(seen, line[1:]) || bytes.Contains(seen, line) {
			return true
		}
	}
	return false
}
