package httputil

import (
	"bytes"
	"io"
	"net/http"
)

// DumpRequestOut writes the request itself, since a Transport would really send it.
func DumpRequestOut(req *http.Request, body bool) (_ []byte, err error) {
	out := *req
	if length := outgoingLength(req); body {
		if req.Body, out.Body, err = drainBody(req.Body); err != nil {
			return nil, err
		}
	} else if length != 0 {
		out.Body = io.NopCloser(io.LimitReader(neverEnding('x'), length))
	}
	var wire bytes.Buffer
	if err := out.Write(&wire); err != nil {
		return nil, err
	}
	head, rest, _ := bytes.Cut(wire.Bytes(), []byte("\r\n\r\n"))
	end := "\r\n\r\n"
	if req.Header.Get("Accept-Encoding") == "" && req.Header.Get("Range") == "" && req.Method != http.MethodHead {
		end = "\r\nAccept-Encoding: gzip" + end
	}
	if !body {
		rest = nil
	}
	return bytes.Join([][]byte{head, rest}, []byte(end)), nil
}
