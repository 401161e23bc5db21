package rt

// Crash follows the guard around Init and around each export. It reports the
// unwinding that nothing recovered, and does not return.
func Crash() {
	u := land(3)
	if u.exit {
		// As in Go, the others run on until they finish or block.
		Park("main called runtime.Goexit")
	}
	crash(u)
}

// crash aborts with what Go prints for u, less the first "panic: ".
func crash(u *unwinding) {
	var message string
	if !try(func() { message = u.history() }) {
		Abort(AbortFatal, "panic while printing panic value", u.trace)
	}
	Abort(AbortPanic, message, u.trace)
}

// history describes u, after the panics that were in progress when it began.
func (u *unwinding) history() string {
	var text string
	for ; u != nil; u = u.earlier {
		if u.exit {
			continue
		}
		again := false
		for u.earlier != nil && identical(u.earlier.value, u.value) {
			u, again = u.earlier, true
		}
		line := describe(u.value)
		switch {
		case u.recovered && again:
			line += " [recovered, repanicked]"
		case u.recovered:
			line += " [recovered]"
		}
		if text != "" {
			line += "\n\tpanic: " + text
		}
		text = line
	}
	return text
}

// identical reports whether x and y are copies of one interface value.
func identical(x, y any) bool {
	if TypeOf(x) != TypeOf(y) {
		return false
	}
	if t, ok := x.(texter); ok {
		return t.text() == y.(texter).text()
	}
	return Addr(x) == Addr(y)
}

// Describe formats a panic's value as Go does, even if its own method panics.
func Describe(v any) (text string) {
	defer func() {
		if recover() != nil {
			text = "(" + TypeName(TypeOf(v)) + ")"
		}
	}()
	return describe(v)
}

// describe formats a panic's value as Go does.
func describe(v any) string {
	switch v := v.(type) {
	case nil:
		return "nil"
	case error:
		return indent(v.Error())
	case interface{ String() string }:
		return indent(v.String())
	}
	handle := TypeOf(v)
	name := TypeName(handle)
	t, basic := v.(texter)
	if !basic {
		return "(" + name + ") " + FormatPointer(Addr(v))
	}
	text := indent(t.text())
	switch kind := handle & kindMask; {
	case !qualified(name):
		return text
	case kind == kindString:
		return name + `("` + text + `")`
	case kind == kindComplex64 || kind == kindComplex128:
		return name + text
	default:
		return name + "(" + text + ")"
	}
}

func qualified(name string) bool {
	for i := range len(name) {
		if name[i] == '.' {
			return true
		}
	}
	return false
}

// indent puts a tab after each newline.
func indent(s string) string {
	b := make([]byte, 0, len(s))
	for i := range len(s) {
		b = append(b, s[i])
		if s[i] == '\n' {
			b = append(b, '\t')
		}
	}
	return string(b)
}

// Trace returns up to limit sites of the running goroutine, from the caller of
// Trace outward. In a call that a panic deferred to, they go on with those that
// led to the panic, as in Go, where these frames would still be on the stack.
func Trace(limit int) []uintptr {
	sites := make([]uintptr, limit)
	return latest.extend(sites[:callers(1, sites)], limit)
}

// extend continues a stack that passes through a call deferred to u, which may
// be nil, with the sites that led to u.
func (u *unwinding) extend(sites []uintptr, limit int) []uintptr {
	if u == nil || u.exit {
		return sites
	}
	for i, site := range sites {
		if inFunction(site, "callUnwinding") {
			sites = append(sites[:i+1], u.trace...)
			return sites[:min(len(sites), limit)]
		}
	}
	return sites
}
