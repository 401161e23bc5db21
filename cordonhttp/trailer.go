package cordonhttp

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"sync"
)

// A trailedBody gives the request of a pass the client's trailer as it ends, as a server would.
type trailedBody struct {
	io.ReadCloser
	client  *clientBody
	request *http.Request
	once    sync.Once
}

func (b *trailedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		b.once.Do(func() { b.client.copyTrailer(b.request) })
	}
	return n, err
}

func (b *clientBody) copyTrailer(to *http.Request) {
	switch trailer := b.trailer.Load(); {
	case trailer == nil || len(*trailer) == 0:
	case to.Trailer == nil:
		to.Trailer = trailer.Clone()
	default:
		maps.Copy(to.Trailer, trailer.Clone())
	}
}
