package ir

// WirePath is the package path of the named struct types that stand in, at the
// boundary, for Go types whose layout the host does not know. The compiler
// generates the adapters to and from them.
const WirePath = "cordon/wire"

// The names of the wire types. Several types may share a name.
const (
	// WireMap is struct{ Keys []K; Values []V }. Keys is nil for a nil map.
	WireMap = "Map"
	// WireTime is struct{ Unix, Nano, Offset int64; Zone string }: an instant,
	// and the name and the seconds east of UTC of its zone. A kernel reads all
	// zeros, which is what the host leaves for an absent value, as Go's zero time.
	WireTime = "Time"
	// WireError is struct{ Failed bool; Code, Message string }. It can only be a
	// function's last result.
	WireError = "Error"
)

// Wire returns the name of the wire type id, or "" if it is another type.
func (k *Kernel) Wire(id TypeID) string {
	if t := &k.Types[id]; t.Named() && k.Packages[t.Pkg].Path == WirePath {
		return t.Name
	}
	return ""
}
