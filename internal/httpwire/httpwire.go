// Package httpwire has what crosses between package cordonhttp and the plugin's side of
// a request, internal/guest/serve. It is compiled into both. Stored packages hold these
// types and numbers, so none may change.
//
// The host calls the plugin with a [Request], and gets a [Response]. Meanwhile the plugin
// may ask to read the body, to write [Output], or for a [Pass] through the next handler. If it
// has wrapped the writer, each thing that the handler does is an [Event], which gets a
// [Reply]. If it has replaced the body, each [Demand] gets a [Chunk].
//
// Each side has its own copy of a header, and sends what has changed: see [Field].
// A zero answer from the host says that the request has ended.
package httpwire

import "net/http"

// ChunkSize bounds the bytes of a body that cross at a time.
const ChunkSize = 16 << 10

// A Line is the part of a request, besides its header, that a plugin may change.
type Line struct {
	Method, Host, RemoteAddr, RequestURI string
	// These are the URL's.
	Opaque, Path, RawPath, RawQuery string
	ForceQuery                      bool
	ContentLength                   int64
}

// LineOf returns that of a request.
func LineOf(r *http.Request) Line {
	u := r.URL
	return Line{
		Method: r.Method, Host: r.Host, RemoteAddr: r.RemoteAddr, RequestURI: r.RequestURI, ContentLength: r.ContentLength,
		Opaque: u.Opaque, Path: u.Path, RawPath: u.RawPath, RawQuery: u.RawQuery, ForceQuery: u.ForceQuery,
	}
}

// A Body says what a request's body is.
type Body uint8

// The kinds of body.
const (
	NoBody       Body = iota
	ClientBody        // what the client sends
	WithheldBody      // the same, which the plugin may not read
	PluginBody        // what the plugin feeds to a pass
)

// A Request is what the host was asked.
type Request struct {
	Line                              Line
	Scheme, Authority, Proto, Pattern string
	ProtoMajor, ProtoMinor            int
	Close                             bool
	Body                              Body
	TransferEncoding                  []string
	Header                            []Field
	// ResponseHeader is what earlier handlers have set.
	ResponseHeader []Field
	// Rest is nil for most requests.
	Rest *Rest
}

// FieldSize returns the [Size] of the header, the trailer and the form, which the client chose.
func (r *Request) FieldSize() int64 {
	size := Size(r.Header)
	if r.Rest != nil {
		size += Size(r.Rest.Trailer) + Size(r.Rest.PostForm)
	}
	return size
}

// Rest is what few requests have.
type Rest struct {
	Trailer, PathValues, PostForm []Field
	TLS                           *TLS
}

// TLS describes the client's connection. Certificates are in DER.
type TLS struct {
	Version, CipherSuite, CurveID  uint16
	DidResume, ECHAccepted         bool
	ServerName, NegotiatedProtocol string
	PeerCertificates               [][]byte
	VerifiedChains                 [][][]byte
}

// Output is what a plugin has done to the client's response since it last told the host, in order.
type Output struct {
	Header []Field
	Status int // 0 unless it called WriteHeader
	// Wrote says that it called Write, perhaps with nothing.
	Wrote bool
	Body  []byte
	// Trailer is the changes to the header that came after it was written.
	Trailer           []Field
	Flush, FullDuplex bool
}

// IsZero reports whether o has nothing to do.
func (o *Output) IsZero() bool {
	return len(o.Header)+len(o.Body)+len(o.Trailer) == 0 && o.Status == 0 && !o.Wrote && !o.Flush && !o.FullDuplex
}

// A Response ends a request.
type Response struct {
	Output Output
	// Refusal is 0, or the status for a request that the plugin had no room for.
	Refusal int
	// Abort says that the handler left by http.ErrAbortHandler, or by the next one's panic.
	Abort bool
}

// A Chunk is a piece of a request's body, and perhaps its end.
type Chunk struct {
	Data    []byte
	Outcome Outcome
	Trailer []Field // at the end of the client's
}

// A Pass is a call of the next handler.
type Pass struct {
	Number int // from 1
	Output Output
	Line   Line
	// Header is the changes to the request's.
	Header []Field
	// The forms are whole, and empty unless the plugin has parsed them.
	Form, PostForm []Field
	Body           Body
	Chunked        bool
	// Unread counts the bytes of the last chunk of the client's body that the plugin did not take.
	Unread int
	// Direct says that the handler has the client's own writer, and the plugin waits for nothing else. There is then one event.
	Direct bool
	// Writer is the whole header of the writer that the plugin gave it. Bypass is as in a [Reply].
	Writer []Field
	Bypass bool
}

// An Action is what the next handler has done.
type Action uint8

// The actions.
const (
	Lost Action = iota // the request has ended
	Returned
	Panicked
	Aborted // by http.ErrAbortHandler
	WriteHeader
	Write
	Flush
	Hijack
)

// An Event is an action, after changes to the header of the handler's writer.
type Event struct {
	Action Action
	Header []Field
	// Status is the argument of WriteHeader. After a direct pass it is the response's, or 0, and Written says the rest.
	Status  int
	Body    []byte
	Written int64
	// Hijacked says that the handler has taken the client's connection.
	Hijacked bool
}

// A Reply is what the plugin's writer made of an event.
type Reply struct {
	Pass    int
	Output  Output
	Header  []Field // changes to that writer's
	Written int
	Outcome Outcome
	// Bypass says that the writer's Write is the client's own, so the body need not cross.
	Bypass bool
}

// A Feed answers the last demand of a pass, or if it is the first, only asks for one.
type Feed struct {
	Pass  int
	Chunk Chunk
}

// A Demand is what the next handler wants of a plugin's body.
type Demand uint8

// The demands.
const (
	Nothing Demand = iota
	Read
	Close
)

// A Cancel ends the context of a pass.
type Cancel struct {
	Pass     int
	Deadline bool
}
