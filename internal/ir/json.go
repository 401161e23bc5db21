package ir

// JSONPath is the package path of the types by which a kernel tells a host about
// JSON and text methods, which only the kernel can run. They are ordinary structs
// to the verifier, and confer nothing: a false one misleads only about the kernel's own values.
const JSONPath = "cordon/json"

// The names of the types in [JSONPath].
const (
	// JSONValue is struct{ Path, Text string }: JSON for an UnmarshalJSON method, and its place in the settings.
	JSONValue = "Value"
	// JSONString is the same for an UnmarshalText method. Its Text is that of a string, unquoted.
	JSONString = "String"
	// JSONMethods is a struct of which no value exists. Each field points to a type
	// that crosses, and its tag lists that type's JSON and text methods, with spaces between.
	JSONMethods = "Methods"
)

// JSON returns the name of type id if it is in [JSONPath], or "".
func (k *Kernel) JSON(id TypeID) string {
	if t := &k.Types[id]; t.Named() && k.Packages[t.Pkg].Path == JSONPath {
		return t.Name
	}
	return ""
}
