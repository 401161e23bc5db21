// Package godebug stands in for the GODEBUG settings. In a kernel each has the
// value that its build gave it, unless a test sets the variable.
package godebug

import "github.com/cordon/cordon/internal/guest/rt"

// environment is the value of the variable.
var environment string

// SetEnvironment takes note of a new value of the variable.
func SetEnvironment(list string) {
	environment = list
	rt.AllowNilPanics(New("panicnil").Value() == "1")
}

// lookup returns the last value of a name in a list of key=value.
func lookup(list, name string) (value string, found bool) {
	for start, end := 0, 0; end <= len(list); end++ {
		if end < len(list) && list[end] != ',' {
			continue
		}
		if entry, n := list[start:end], len(name); len(entry) > n && entry[n] == '=' && entry[:n] == name {
			value, found = entry[n+1:], true
		}
		start = end + 1
	}
	return value, found
}

// A Setting is one setting.
type Setting struct {
	name string
	// built is its value in the build, once known is set.
	built string
	known bool
}

// New returns the setting with a name.
func New(name string) *Setting { return &Setting{name: name} }

// Name returns the name, less the mark of an undocumented setting.
func (s *Setting) Name() string {
	if s.Undocumented() {
		return s.name[1:]
	}
	return s.name
}

// Undocumented reports whether the name has that mark.
func (s *Setting) Undocumented() bool { return s.name != "" && s.name[0] == '#' }

// Value returns the setting's value. "" selects the default of the toolchain's release.
func (s *Setting) Value() string {
	if value, found := lookup(environment, s.Name()); found {
		return value
	}
	if !s.known {
		s.built, _ = lookup(rt.Godebug(), s.Name())
		s.known = true
	}
	return s.built
}

func (s *Setting) String() string { return s.Name() + "=" + s.Value() }

// IncNonDefault has nothing to count.
func (*Setting) IncNonDefault() {}
