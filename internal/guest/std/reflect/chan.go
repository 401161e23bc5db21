package reflect

import "github.com/cordon/cordon/internal/guest/rt"

// MakeChan is make(typ, buffer).
func MakeChan(typ Type, buffer int) Value {
	switch {
	case typ.Kind() != Chan:
		panic("reflect.MakeChan of non-chan type")
	case buffer < 0:
		panic("reflect.MakeChan: negative buffer size")
	case typ.ChanDir() != BothDir:
		panic("reflect.MakeChan: unidirectional channel type")
	}
	c := Zero(typ)
	rt.Make(c.access(), c.ref, buffer)
	return c
}

// channel returns v, and panics unless it is a channel that goes in a direction.
func (v Value) channel(dir ChanDir, method, complaint string) any {
	v.need(1<<Chan, method)
	v.use(method)
	if v.t.ChanDir()&dir == 0 {
		panic("reflect: " + complaint + " channel")
	}
	return v.access()
}

// Close is close(v).
func (v Value) Close() { rt.ChanClose(v.channel(SendDir, "Close", "close of receive-only")) }

// Send is v <- x.
func (v Value) Send(x Value) { v.send(x, true, "Send") }

// TrySend sends x if that need not wait.
func (v Value) TrySend(x Value) bool { return v.send(x, false, "TrySend") }

func (v Value) send(x Value, wait bool, method string) bool {
	c := v.channel(SendDir, method, "send on recv-only")
	x.use(method)
	return rt.ChanSend(c, x.as(v.t.load().elem, "reflect.Value.Send"), wait)
}

// Recv is <-v.
func (v Value) Recv() (x Value, ok bool) { return v.recv(true, "Recv") }

// TryRecv receives if that need not wait, and otherwise returns the zero Value.
func (v Value) TryRecv() (x Value, ok bool) { return v.recv(false, "TryRecv") }

func (v Value) recv(wait bool, method string) (Value, bool) {
	r, ok := rt.ChanRecv(v.channel(RecvDir, method, "recv on send-only"), wait)
	return entry(r, 0), ok
}
