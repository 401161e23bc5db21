package sandbox

import "github.com/cordon/cordon/internal/jsondoc"

// A document is the argument of an export with the role config. Stored packages
// have their own copy of it and of node, so neither may ever change.
type document struct {
	Name     string // the plugin's
	Settings node
}

// A node is a JSON value in a form that a kernel can read without a parser.
type node struct {
	Kind  string // null, bool, number, string, list or object
	Key   string // if it is a member of an object
	Text  string // a bool or a number as it was written, or what a string stands for
	Parts []node // in order
}

func newNode(v *jsondoc.Value) node {
	n := node{Key: v.Key}
	switch {
	case v.IsObject():
		n.Kind = "object"
	case v.IsList():
		n.Kind = "list"
	case v.IsNull():
		n.Kind = "null"
	case v.IsString():
		n.Kind, n.Text = "string", v.Unquoted()
	case v.IsNumber():
		n.Kind, n.Text = "number", string(v.Text)
	default:
		n.Kind, n.Text = "bool", string(v.Text)
	}
	for _, part := range v.Parts {
		n.Parts = append(n.Parts, newNode(part))
	}
	return n
}
