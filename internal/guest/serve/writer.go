package serve

import (
	"bufio"
	"context"
	"errors"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/cordon/cordon/internal/httpwire"
)

// bufferSize is how much of a body waits for more, as it would in net/http.
const bufferSize = 4 << 10

// A writer is the client's response. What is done to it goes to the host with the next thing that must.
type writer struct {
	x *exchange
	// header is nil until it is asked for, and unseen has the host's changes until then.
	header http.Header
	unseen []httpwire.Field
	mirror httpwire.Mirror

	pending httpwire.Output
	// status is 0 until the header is written, and fresh says that the host has yet to hear of that.
	status          int
	fresh           bool
	length, written int64 // the first is -1 unless it was declared
	err             error
	// dropped counts the bytes that could not be written, since the budget was last looked at.
	dropped int
	// hijackable says that the next handler is asking for the connection.
	hijackable bool
}

func (w *writer) Header() http.Header {
	if w.header == nil {
		w.mirror.Known = w.x.request.ResponseHeader
		w.header = httpwire.Build(w.mirror.Known)
		w.mirror.Receive(w.header, w.unseen)
	}
	return w.header
}

// receive takes over what a direct pass did.
func (w *writer) receive(e *httpwire.Event) {
	if w.header == nil {
		w.unseen = append(w.unseen, e.Header...)
	} else {
		w.mirror.Receive(w.header, e.Header)
	}
	if w.status == 0 {
		w.status, w.length = e.Status, -1
	}
	w.written += e.Written
	if e.Hijacked {
		w.err = http.ErrHijacked
	}
}

func (w *writer) changes() []httpwire.Field {
	if w.header == nil {
		return nil
	}
	return w.mirror.Send(w.header)
}

// take returns what the host has yet to hear of.
func (w *writer) take() httpwire.Output {
	out := w.pending
	if w.fresh {
		out.Trailer = w.changes()
	} else {
		out.Header = w.changes()
	}
	w.pending, w.fresh = httpwire.Output{}, false
	return out
}

// send returns once the host has written all that is pending.
func (w *writer) send() error {
	x := w.x
	outcome, room := hostWrite(x.id, x.alone(), w.take())
	err := outcome.Err()
	if err == nil && room.Spent {
		err = x.breakOff()
	}
	if err != nil && !errors.Is(err, http.ErrNotSupported) {
		w.err = err
	}
	return err
}

func (w *writer) WriteHeader(status int) {
	switch {
	case w.status != 0 || w.err != nil:
	case status < 100 || status > 999:
		panic("invalid WriteHeader code " + strconv.Itoa(status))
	case httpwire.Interim(status):
		w.pending.Status = status
		_ = w.send() // the next write reports it
	default:
		w.pending.Status = status
		w.commit(status)
	}
}

func (w *writer) commit(status int) {
	if w.status != 0 {
		return
	}
	w.status, w.fresh, w.length = status, true, -1
	if values := w.Header()["Content-Length"]; len(values) > 0 {
		if n, err := strconv.ParseInt(values[0], 10, 64); err == nil && n >= 0 {
			w.length = n
		}
	}
	w.pending.Header = w.changes()
}

func (w *writer) Write(p []byte) (int, error) {
	n, err := w.write(p)
	if w.err != nil && !w.x.ended {
		w.drop(len(p) - n)
	}
	return n, err
}

// drop unwinds a handler that writes on in vain, before it meets a limit. Few look at
// the error, and a client that leaves takes away the budget that the rest would have earned.
func (w *writer) drop(bytes int) {
	const least = 1 << 10 // a small write that was flushed would have earned too
	before := w.dropped
	if w.dropped += max(bytes, least); before == 0 || w.dropped < httpwire.ChunkSize {
		return // the first error is the handler's to see
	}
	w.dropped = 1
	if _, room := hostRoom(w.x.id, false, struct{}{}); room.Spent {
		w.x.fail(w.x.breakOff())
	}
}

func (w *writer) write(p []byte) (n int, err error) {
	switch w.commit(http.StatusOK); {
	case w.x.ended:
		return 0, httpwire.ErrEnded
	case w.err != nil:
		return 0, w.err
	case len(p) > 0 && !httpwire.BodyAllowed(w.status):
		return 0, http.ErrBodyNotAllowed
	}
	w.pending.Wrote = true
	w.written += int64(len(p))
	if len(p) > 0 && w.length >= 0 && w.written > w.length {
		return 0, http.ErrContentLength
	}
	for len(w.pending.Body)+len(p)-n > bufferSize {
		part := p[n:min(len(p), n+httpwire.ChunkSize-len(w.pending.Body))]
		if len(w.pending.Body) == 0 {
			w.pending.Body = part // the host copies it
		} else {
			w.pending.Body = append(w.pending.Body, part...)
		}
		if err := w.send(); err != nil {
			return n, err
		}
		n += len(part)
	}
	w.pending.Body = append(w.pending.Body, p[n:]...)
	return len(p), nil
}

func (w *writer) WriteString(s string) (int, error) { return w.Write([]byte(s)) }

func (w *writer) Flush() { _ = w.FlushError() }

func (w *writer) FlushError() error {
	if w.commit(http.StatusOK); w.err != nil {
		return w.err
	}
	w.pending.Flush = true
	return w.send()
}

func (w *writer) EnableFullDuplex() error {
	w.pending.FullDuplex = true
	return w.send()
}

// CloseNotify is for the wrappers that still ask for it.
func (w *writer) CloseNotify() <-chan bool {
	left := make(chan bool, 1)
	context.AfterFunc(&w.x.ctx, func() { left <- true })
	return left
}

// RequestTooLarge is how http.MaxBytesReader has the connection closed.
func (w *writer) RequestTooLarge() {
	if w.status == 0 && w.x.request.ProtoMajor == 1 {
		w.Header().Set("Connection", "close")
	}
}

// Hijack only consents to the next handler's. A plugin with the connection could frame what it liked.
func (w *writer) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	if !w.hijackable || w.x.request.ProtoMajor > 1 {
		return nil, nil, http.ErrNotSupported
	}
	w.hijackable = false // the next event says whether the host had a connection to give
	var c absentConn
	return c, bufio.NewReadWriter(bufio.NewReaderSize(c, 0), bufio.NewWriterSize(c, 1)), nil
}

// An absentConn stands for the connection that the next handler has.
type absentConn struct{}

func (absentConn) Read([]byte) (int, error)         { return 0, http.ErrHijacked }
func (absentConn) Write([]byte) (int, error)        { return 0, http.ErrHijacked }
func (absentConn) Close() error                     { return nil }
func (absentConn) LocalAddr() net.Addr              { return absentConn{} }
func (absentConn) RemoteAddr() net.Addr             { return absentConn{} }
func (absentConn) SetDeadline(time.Time) error      { return nil }
func (absentConn) SetReadDeadline(time.Time) error  { return nil }
func (absentConn) SetWriteDeadline(time.Time) error { return nil }
func (absentConn) Network() string                  { return "hijacked" }
func (absentConn) String() string                   { return "hijacked" }
