// Package godebug stands in for the GODEBUG settings. In a kernel each has the
// default of the toolchain's release.
package godebug

// A Setting is one setting.
type Setting struct{ name string }

// New returns the setting with a name.
func New(name string) *Setting { return &Setting{name} }

// Name returns the name, less the mark of an undocumented setting.
func (s *Setting) Name() string {
	if s.Undocumented() {
		return s.name[1:]
	}
	return s.name
}

// Undocumented reports whether the name has that mark.
func (s *Setting) Undocumented() bool { return s.name != "" && s.name[0] == '#' }

// Value returns "", which selects the default.
func (*Setting) Value() string { return "" }

func (s *Setting) String() string { return s.Name() + "=" }

// IncNonDefault has nothing to count.
func (*Setting) IncNonDefault() {}
