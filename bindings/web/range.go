package web

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// A secret cannot be masked in pieces of a document. So where there is one, the
// host gets the whole, masks that, and cuts the range out of it.

// withholdRange takes a request for a range of bytes out of a GET, and returns it or nil.
func withholdRange(req *http.Request) http.Header {
	if req.Method != http.MethodGet || !strings.HasPrefix(req.Header.Get("Range"), "bytes=") {
		return nil
	}
	withheld := http.Header{"Range": req.Header["Range"], "If-Range": req.Header["If-Range"]}
	req.Header.Del("Range")
	req.Header.Del("If-Range")
	return withheld
}

// cutRange answers a request for one range from a whole response. One for several
// gets the whole, as HTTP allows, since the parts could outgrow it.
func cutRange(resp *response, withheld http.Header) {
	if resp.StatusCode != http.StatusOK || strings.Contains(withheld.Get("Range"), ",") {
		return
	}
	w := &rangeWriter{header: http.Header{}}
	for _, f := range resp.Header {
		w.header.Add(f.Name, f.Value)
	}
	modified, _ := time.Parse(http.TimeFormat, w.header.Get("Last-Modified")) // or it is zero, for none
	http.ServeContent(w, &http.Request{Method: http.MethodGet, Header: withheld}, "", modified, bytes.NewReader(resp.Body))

	resp.StatusCode, resp.Status = w.status, fmt.Sprint(w.status, " ", http.StatusText(w.status))
	resp.Body, resp.ContentLength = w.Bytes(), int64(w.Len())
	resp.Header = nil
	for _, name := range slices.Sorted(maps.Keys(w.header)) {
		for _, value := range w.header[name] {
			resp.Header = append(resp.Header, field{name, value})
		}
	}
}

// A rangeWriter keeps what http.ServeContent answers.
type rangeWriter struct {
	bytes.Buffer
	header http.Header
	status int
}

func (w *rangeWriter) Header() http.Header    { return w.header }
func (w *rangeWriter) WriteHeader(status int) { w.status = status }
