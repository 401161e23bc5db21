//nolint:unused // only the translator names these types
package rt

// Reflection reaches into maps, channels, slices and functions through hidden
// methods. The translator gives a map type those of mapAccess for its key and
// element, and so on, and links each only if the function that invokes it is reached.
// A Ref that is passed in has the element's or the key's own type.

type (
	mapAccess[K comparable, V any] map[K]V
	chanAccess[T any]              chan T
	sliceAccess[T any]             []T
)

// Len returns the length of a map or a channel.
func Len(x any) int { return x.(interface{ length() int }).length() }

func (m mapAccess[K, V]) length() int { return len(m) }
func (c chanAccess[T]) length() int   { return len(c) }

// Make sets dst's target to a new map or channel. like has the same type.
func Make(like any, dst Ref, size int) { like.(interface{ create(Ref, int) }).create(dst, size) }

func (mapAccess[K, V]) create(dst Ref, size int) { *RefCast[map[K]V](dst) = make(map[K]V, size) }
func (chanAccess[T]) create(dst Ref, size int)   { *RefCast[chan T](dst) = make(chan T, size) }

// MapNext advances a range over m, and copies the entry. At the end the Refs are zero.
func MapNext(m any, it *MapIter) (key, value Ref) {
	return m.(interface{ advance(*MapIter) (Ref, Ref) }).advance(it)
}

func (m mapAccess[K, V]) advance(it *MapIter) (key, value Ref) {
	if ok, k, v := nextEntry(m, it); ok {
		return RefTo(&k), RefTo(&v)
	}
	return key, value
}

// nextEntry is [Map.Next].
//
//cordon:intrinsic next
func nextEntry[K comparable, V any](m map[K]V, it *MapIter) (ok bool, k K, v V) { kernelOnly(); return }

// MapGet returns a copy of m[key], or the zero Ref.
func MapGet(m any, key Ref) Ref { return m.(interface{ get(Ref) Ref }).get(key) }

func (m mapAccess[K, V]) get(key Ref) (value Ref) {
	if v, ok := m[*RefCast[K](key)]; ok {
		return RefTo(&v)
	}
	return value
}

// MapSet sets m[key], or deletes it if value is the zero Ref.
func MapSet(m any, key, value Ref) { m.(interface{ set(Ref, Ref) }).set(key, value) }

func (m mapAccess[K, V]) set(key, value Ref) {
	if k, v := RefCast[K](key), RefCast[V](value); v != nil {
		m[*k] = *v
	} else {
		delete(m, *k)
	}
}

// MapClear is clear(m).
func MapClear(m any) { m.(interface{ empty() }).empty() }

func (m mapAccess[K, V]) empty() { clear(m) }

// ChanCap is cap(c).
func ChanCap(c any) int { return c.(interface{ capacity() int }).capacity() }

func (c chanAccess[T]) capacity() int { return cap(c) }

// ChanClose is close(c).
func ChanClose(c any) { c.(interface{ shut() }).shut() }

func (c chanAccess[T]) shut() { close(c) }

// ChanSend sends on c, if it may wait or need not.
func ChanSend(c any, value Ref, wait bool) (sent bool) {
	return c.(interface{ send(Ref, bool) bool }).send(value, wait)
}

func (c chanAccess[T]) send(value Ref, wait bool) bool {
	v := *RefCast[T](value)
	if wait {
		c <- v
		return true
	}
	select {
	case c <- v:
		return true
	default:
		return false
	}
}

// ChanRecv receives from c. If it must wait and may not, it gives the zero Ref.
func ChanRecv(c any, wait bool) (value Ref, ok bool) {
	return c.(interface{ receive(bool) (Ref, bool) }).receive(wait)
}

func (c chanAccess[T]) receive(wait bool) (value Ref, ok bool) {
	var v T
	if wait {
		v, ok = <-c
		return RefTo(&v), ok
	}
	select {
	case v, ok = <-c:
		return RefTo(&v), ok
	default:
		return value, false
	}
}

// AddSend adds the case c <- value to s.
func AddSend(c any, s *Select, value Ref) { c.(interface{ addSend(*Select, Ref) }).addSend(s, value) }

func (c chanAccess[T]) addSend(s *Select, value Ref) { sendCase(c, s, *RefCast[T](value)) }

// AddReceive adds the case <-c to s. Once that is chosen, the result gives what it received.
func AddReceive(c any, s *Select) func() Ref {
	return c.(interface{ addReceive(*Select) func() Ref }).addReceive(s)
}

func (c chanAccess[T]) addReceive(s *Select) func() Ref {
	value := recvCase(c, s)
	return func() Ref { return RefTo(value) }
}

// sendCase is [Chan.SendCase].
//
//cordon:intrinsic sendcase
func sendCase[T any](c chan T, s *Select, v T) { kernelOnly() }

// recvCase is [Chan.RecvCase], and points to the case's value.
//
//cordon:intrinsic recvcase
func recvCase[T any](c chan T, s *Select) (_ *T) { kernelOnly(); return }

// Swapper returns a function that swaps two elements of a slice.
func Swapper(s any) func(i, j int) {
	if s, ok := s.(interface{ swapper() func(i, j int) }); ok {
		return s.swapper()
	}
	return MadeSwapper(s)
}

func (s sliceAccess[T]) swapper() func(i, j int) {
	return func(i, j int) { s[i], s[j] = s[j], s[i] }
}

// Call calls the function f, and fills results. The translator derives apply for each type of function.
func Call(f any, args, results []Ref) {
	f.(interface{ apply(args, results []Ref) }).apply(args, results)
}

// A Body is what a function that reflection makes does with its arguments. It fills results.
type Body = func(args, results []Ref)

// Wrap returns a function of like's type that runs body, or nil if that type lacks the hidden method.
func Wrap(like any, body Body) any {
	if f, ok := like.(interface{ wrap(Body) any }); ok {
		return f.wrap(body)
	}
	return nil
}

// WrapYield is Wrap for the types that an iterator can take. The others then need no wrapper.
func WrapYield(like any, body Body) any {
	if f, ok := like.(interface{ wrapYield(Body) any }); ok {
		return f.wrapYield(body)
	}
	return nil
}

// Method returns x's exported method of a name, as a method expression and as a
// method value. Both are nil if the translator has withheld the method, as it does
// with those of the library that the access rules deny. The first is also nil if no code can want it.
func Method(x any, name string) (expression, value any) {
	if m, ok := x.(interface{ method(string) (any, any) }); ok {
		return m.method(name)
	}
	return nil, nil
}
