package cordonhttp

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/httpwire"
)

const (
	// maxHeader bounds a header that a plugin has added to, with fieldOverhead for each value.
	maxHeader, fieldOverhead = http.DefaultMaxHeaderBytes, 32
	// maxLine bounds each part of a request's line that a plugin changes.
	maxLine = 64 << 10
)

// hiddenNames are those of the headers that a plugin must not see or set.
type hiddenNames []string

func (hidden hiddenNames) has(name string) bool {
	name = strings.TrimPrefix(name, http.TrailerPrefix)
	return slices.ContainsFunc(hidden, func(h string) bool { return sameName(h, name) })
}

// sameName compares as the laxest server would.
func sameName(a, b string) bool {
	return len(a) == len(b) && strings.EqualFold(strings.ReplaceAll(a, "_", "-"), strings.ReplaceAll(b, "_", "-"))
}

// remove returns the fields that are not hidden, and leaves the list as it is.
func (hidden hiddenNames) remove(fields []httpwire.Field) []httpwire.Field {
	isHidden := func(f httpwire.Field) bool { return hidden.has(f.Name) }
	if len(hidden) == 0 || !slices.ContainsFunc(fields, isHidden) {
		return fields
	}
	return slices.DeleteFunc(slices.Clone(fields), isHidden)
}

// A headerSize bounds a header. It counts all of that only after so much has been added, so that the work is in proportion.
type headerSize struct{ added int }

func (s *headerSize) check(h http.Header, changes []httpwire.Field) error {
	for i := range changes {
		s.added += fieldOverhead + len(changes[i].Name) + len(changes[i].Value)
	}
	if s.added <= maxHeader/8 {
		return nil
	}
	s.added = 0
	size := 0
	for name, values := range h {
		size += fieldOverhead + len(name)
		for _, value := range values {
			size += fieldOverhead + len(name) + len(value)
		}
	}
	if size > maxHeader {
		return errors.New("the plugin made a header of more than 1 MiB")
	}
	return nil
}

// framingNames are those that net/http looks up as it spells them. Under another spelling they would pass its checks.
var framingNames = []string{"Content-Length", "Transfer-Encoding", "Connection", "Trailer", "Upgrade", "Host", "Te", "Expect"}

func (hidden hiddenNames) checkField(f *httpwire.Field, name string) error {
	switch {
	case f.Op > httpwire.Delete:
		return errors.New("the plugin made an unknown change to a header")
	case f.Op == httpwire.Delete:
	case !isToken(name):
		return fmt.Errorf("the plugin set a header with the invalid name %.64q", f.Name)
	case hasControl(f.Value, '\t'):
		return fmt.Errorf("the plugin set the header %.64s to a value with a control character", f.Name)
	case slices.ContainsFunc(framingNames, func(s string) bool { return s != f.Name && sameName(s, name) }):
		return fmt.Errorf("the plugin set the header %s, which concerns framing, under a name that is not canonical", f.Name)
	case f.Name == "Connection" && len(hidden) > 0:
		// A proxy drops the headers that it names.
		for named := range strings.SplitSeq(f.Value, ",") {
			if hidden.has(strings.TrimSpace(named)) {
				return errors.New("the plugin named a hidden header in Connection")
			}
		}
	}
	return nil
}

func (hidden hiddenNames) checkResponseFields(fields []httpwire.Field) error {
	for i := range fields {
		f := &fields[i]
		if err := hidden.checkField(f, strings.TrimPrefix(f.Name, http.TrailerPrefix)); err != nil {
			return err
		}
		sound := true
		switch {
		case f.Op > httpwire.Add:
		case f.Name == "Content-Length":
			_, err := strconv.ParseUint(f.Value, 10, 63)
			sound = f.Op == httpwire.Set && err == nil
		case f.Name == "Transfer-Encoding":
			sound = f.Op == httpwire.Set && (f.Value == "chunked" || f.Value == "identity")
		}
		if !sound {
			return fmt.Errorf("the plugin gave the response the %s %.32q", f.Name, f.Value)
		}
	}
	return nil
}

func (hidden hiddenNames) checkRequestFields(fields []httpwire.Field) error {
	for i := range fields {
		if err := hidden.checkField(&fields[i], fields[i].Name); err != nil {
			return err
		}
	}
	return nil
}

// checkLine looks at what a plugin has changed of a request's line.
func checkLine(was, l *httpwire.Line) error {
	parts := [...]struct {
		name, was, is string
		sound         func(string) bool
	}{
		// TRACE would echo what is hidden, and CONNECT lead anywhere.
		{"method", was.Method, l.Method, func(s string) bool {
			return isToken(s) && !strings.EqualFold(s, http.MethodTrace) && !strings.EqualFold(s, http.MethodConnect)
		}},
		{"Host", was.Host, l.Host, func(s string) bool { return isMadeOf(s, "-._~%!$&'()*+,;=:[]") }},
		{"RemoteAddr", was.RemoteAddr, l.RemoteAddr, func(s string) bool { return !hasControl(s, ' ') }},
		{"RequestURI", was.RequestURI, l.RequestURI, isWord},
		{"URL.Opaque", was.Opaque, l.Opaque, func(s string) bool { return s == "" }},
		{"URL.Path", was.Path, l.Path, func(s string) bool { return !hasControl(s, ' ') || hasControl(was.Path, ' ') }},
		{"URL.RawPath", was.RawPath, l.RawPath, func(s string) bool { return !hasControl(s, ' ') }},
		{"URL.RawQuery", was.RawQuery, l.RawQuery, func(s string) bool {
			return isWord(s) && (!strings.Contains(s, "#") || strings.Contains(was.RawQuery, "#"))
		}},
	}
	for _, p := range parts {
		if p.is != p.was && (len(p.is) > maxLine+len(p.was) || !p.sound(p.is)) {
			return fmt.Errorf("the plugin gave the request the %s %.64q", p.name, p.is)
		}
	}
	return nil
}

func isToken(s string) bool { return s != "" && isMadeOf(s, "-!#$%&'*+.^_`|~") }

// isMadeOf reports whether s has only ASCII letters and digits, and some marks.
func isMadeOf(s, marks string) bool {
	for _, c := range []byte(s) {
		if (c|0x20)-'a' > 'z'-'a' && c-'0' > 9 && strings.IndexByte(marks, c) < 0 {
			return false
		}
	}
	return true
}

func isWord(s string) bool { return !hasControl(s, '!') && !strings.Contains(s, " ") }

func hasControl(s string, except byte) bool {
	for _, c := range []byte(s) {
		if c < ' ' && c != except || c == 0x7f {
			return true
		}
	}
	return false
}
