package reflect

import (
	"iter"

	"github.com/cordon/cordon/internal/guest/rt"
)

type signature struct {
	in, out  []*rtype
	variadic bool
}

func (t *rtype) signature(method string) *signature {
	if t.sig == nil {
		t.askSignature(method)
	}
	return t.sig
}

func (t *rtype) askSignature(method string) {
	t.need(1<<Func, method+" of non-func")
	t.sig = &signature{variadic: t.count(rt.QueryVariadic) != 0}
	for i := range t.count(rt.QueryNumParam) {
		t.sig.in = append(t.sig.in, t.related(rt.QueryParam, i))
	}
	for i := range t.count(rt.QueryNumResult) {
		t.sig.out = append(t.sig.out, t.related(rt.QueryResult, i))
	}
}

func (t *rtype) NumIn() int           { return len(t.signature("NumIn").in) }
func (t *rtype) In(i int) Type        { return t.signature("In").in[i] }
func (t *rtype) Ins() iter.Seq[Type]  { return each(len(t.signature("Ins").in), t.In) }
func (t *rtype) NumOut() int          { return len(t.signature("NumOut").out) }
func (t *rtype) Out(i int) Type       { return t.signature("Out").out[i] }
func (t *rtype) Outs() iter.Seq[Type] { return each(len(t.signature("Outs").out), t.Out) }
func (t *rtype) IsVariadic() bool     { return t.signature("IsVariadic").variadic }

// Call is v(in...), with each argument given singly.
func (v Value) Call(in []Value) []Value {
	sig := v.need(1<<Func, "Call").signature("Call")
	if last := len(sig.in) - 1; sig.variadic && len(in) >= last {
		rest := Zero(sig.in[last])
		for _, x := range in[last:] {
			if elem := rest.t.load().elem; !x.argument("Call").t.assignable(elem) {
				panic("reflect: cannot use " + x.t.String() + " as type " + elem.String() + " in Call")
			}
		}
		if n := len(in) - last; n > 0 {
			rt.RefMake(rest.ref, n, n)
		}
		for i, x := range in[last:] {
			x.store(rt.RefIndex(rest.ref, i), rest.t.elem)
		}
		in = append(in[:last:last], rest)
	}
	return v.call(in, "Call")
}

// CallSlice is v(in...), with the last argument as a slice.
func (v Value) CallSlice(in []Value) []Value {
	if !v.need(1<<Func, "CallSlice").IsVariadic() {
		panic("reflect: CallSlice of non-variadic function")
	}
	return v.call(in, "CallSlice")
}

func (v Value) argument(method string) Value {
	if !v.IsValid() {
		panic("reflect: " + method + " using zero Value argument")
	}
	v.use(method)
	return v
}

func (v Value) call(in []Value, method string) []Value {
	v.use(method)
	sig := v.t.signature(method)
	switch {
	case v.IsNil():
		panic("reflect.Value.Call: call of nil function")
	case len(in) < len(sig.in):
		panic("reflect: " + method + " with too few input arguments")
	case len(in) > len(sig.in):
		panic("reflect: " + method + " with too many input arguments")
	}
	refs := make([]rt.Ref, len(in)+len(sig.out))
	args, results := refs[:len(in):len(in)], refs[len(in):]
	for i, x := range in {
		if !x.argument(method).t.assignable(sig.in[i]) {
			panic("reflect: " + method + " using " + x.t.String() + " as type " + sig.in[i].String())
		}
		args[i] = x.as(sig.in[i], method)
	}
	switch made := rt.RefCast[*madeFunc](v.ref); {
	case made == nil:
		rt.Call(v.box(), args, results)
	case (*made).body == nil:
		return (*made).promoted.call(append([]Value{Value{t: sig.in[0], ref: args[0]}.promoting()}, in[1:]...), method)
	default:
		(*made).body(args, results)
	}
	out := make([]Value, len(results))
	for i, r := range results {
		out[i] = Value{t: sig.out[i], ref: r}
	}
	return out
}

// A Method describes a method.
type Method struct {
	Name    string
	PkgPath string
	Type    Type
	// Func is the zero Value for a method of an interface.
	Func  Value
	Index int
}

// IsExported reports whether the method's name is exported.
func (m Method) IsExported() bool { return m.PkgPath == "" }

type method struct {
	name, pkg string
	t         *rtype // without the receiver
}

// methodList returns all the methods of an interface, and the exported ones of any other type.
func (t *rtype) methodList() []method {
	if t.methods == nil {
		t.askMethods()
	}
	return t.methods
}

func (t *rtype) askMethods() {
	t.methods = []method{}
	for i := range t.count(rt.QueryNumMethod) {
		handle, name := rt.TypeInfo(t.handle, rt.QueryMethod, i)
		if pkg := t.text(rt.QueryMethodPkg, i); pkg == "" || t.kind == Interface {
			t.methods = append(t.methods, method{name, pkg, typeAt(uint32(handle))})
		}
	}
}

func (t *rtype) methodIndex(name string) (int, bool) {
	methods := t.methodList()
	for i := range methods {
		if methods[i].name == name {
			return i, true
		}
	}
	return 0, false
}

func (t *rtype) NumMethod() int            { return len(t.methodList()) }
func (t *rtype) Methods() iter.Seq[Method] { return each(t.NumMethod(), t.Method) }

func (t *rtype) MethodByName(name string) (Method, bool) {
	if i, ok := t.methodIndex(name); ok {
		return t.Method(i), true
	}
	return Method{}, false
}

func (t *rtype) Method(i int) Method {
	if uint(i) >= uint(t.NumMethod()) {
		if t.kind == Interface {
			return Method{}
		}
		panic("reflect: Method index out of range")
	}
	m := t.methods[i]
	found := Method{Name: m.name, PkgPath: m.pkg, Type: m.t, Index: i}
	if t.kind == Interface {
		return found
	}
	expression, _ := rt.Method(Zero(t).promoting().box(), m.name)
	if expression != nil && !t.promotes {
		found.Func, found.Type = ValueOf(expression), TypeOf(expression)
		return found
	}
	sig := m.t.signature("Method")
	typ := funcOf(append([]*rtype{t}, sig.in...), sig.out, sig.variadic)
	found.Type = typ
	if expression == nil {
		found.Func = withhold(typ, t, m.name)
	} else {
		found.Func = (&madeFunc{promoted: ValueOf(expression)}).as(typ)
	}
	return found
}

// promoting returns what v has its methods from: v, unless its type was made with an embedded field.
func (v Value) promoting() Value {
	for v.t.promotes {
		v = v.Field(0)
	}
	return v
}

// withhold returns a stand-in of type t for a method of recv that the kernel lacks. Using it panics.
func withhold(t, recv *rtype, name string) Value {
	message := "reflect: the method " + name + " of " + recv.String() + " was left out of this kernel, because the access rules of its build " +
		"deny it, it cannot run in a kernel, or the plugin never handles that type; call it from a function of the plugin's"
	return Value{t, rt.RefTo(&message), withheld}
}

// checkPresent panics if v stands in for a method.
func (v Value) checkPresent() {
	if v.flag&withheld != 0 {
		refuseWithheld(v.ref)
	}
}

func refuseWithheld(message rt.Ref) { panic(*rt.RefCast[string](message)) }

// NumMethod counts v's methods.
func (v Value) NumMethod() int { return v.need(anyKind, "NumMethod").NumMethod() }

// Method returns a method value.
func (v Value) Method(i int) Value {
	if uint(i) >= uint(v.need(anyKind, "Method").NumMethod()) {
		panic("reflect: Method index out of range")
	}
	receiver, name := v.promoting().box(), v.t.methods[i].name
	if receiver == nil {
		panic("reflect: Method on nil interface value")
	}
	_, bound := rt.Method(receiver, name)
	m := ValueOf(bound)
	if method := v.t.methods[i]; method.pkg != "" {
		m = Value{method.t, rt.RefTo(new("reflect: Call of unexported method")), withheld}
	} else if bound == nil {
		m = withhold(v.t.methods[i].t, ValueOf(receiver).t, name)
	}
	m.flag |= v.flag.inherited()
	return m
}

// MethodByName returns a method value, or the zero Value.
func (v Value) MethodByName(name string) Value {
	if i, ok := v.need(anyKind, "MethodByName").methodIndex(name); ok {
		return v.Method(i)
	}
	return Value{}
}

// Methods yields v's methods with their method values.
func (v Value) Methods() iter.Seq2[Method, Value] {
	return func(yield func(Method, Value) bool) {
		for i := 0; i < v.NumMethod() && yield(v.t.Method(i), v.Method(i)); i++ {
		}
	}
}
