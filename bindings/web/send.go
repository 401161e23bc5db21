package web

import (
	"maps"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cordon/cordon/bindings/internal/report"
)

// send gives a hop to the transport, and audits each time that it is sent again.
//
// net/http repeats a GET, HEAD or OPTIONS when a kept connection turns out to be
// dead, and any request whose stream an HTTP/2 server has turned away.
func (x *exchange) send(req *http.Request) (*http.Response, error) {
	// It would repeat any request with such a key too, though the server may ignore
	// the key. It looks only for these spellings, and to the server case means nothing.
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values, ok := req.Header[name]; ok {
			delete(req.Header, name)
			req.Header[strings.ToLower(name)] = values
		}
	}
	var sent atomic.Bool
	trace := &httptrace.ClientTrace{
		WroteHeaders: func() { sent.Store(true) },
		// The transport calls this on the sender's goroutine, before each attempt.
		GotConn: func(httptrace.GotConnInfo) {
			if sent.Swap(false) {
				x.auditLost()
			}
		},
	}
	return x.transport.RoundTrip(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
}

// auditLost closes the event of an attempt that got no answer, and opens the next one's.
func (x *exchange) auditLost() {
	lost := x.event
	x.event.Start, x.event.Fields = time.Now(), maps.Clone(lost.Fields)
	report.Done(x.call, lost, report.Errorf(codeFailed, "the server gave no answer, so the request is sent again"))
}
