package stub

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/jsondoc"
)

// commentKey may be given any number of times, beside bindings and in answers.
const commentKey = "//"

// A node is a JSON value, and the name of its file. The zero node is one that is not given.
type node struct {
	*jsondoc.Value
	file string
}

func errorAt(file string, line int, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.CommandStub, format, args...).At(fmt.Sprintf("%s:%d", file, line))
}

func (n node) errorf(format string, args ...any) *diag.Error {
	return errorAt(n.file, n.Line(), format, args...)
}

func (n node) given() bool { return n.Value != nil }

// parts returns the members or items.
func (n node) parts() []node {
	if !n.given() {
		return nil
	}
	parts := make([]node, len(n.Parts))
	for i, v := range n.Parts {
		parts[i] = node{v, n.file}
	}
	return parts
}

// parse reads JSON, and refuses a key that an object has twice.
func parse(file string, data []byte) (node, *diag.Error) {
	doc, err := jsondoc.Read(data)
	if syntax, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
		return node{}, errorAt(file, syntax.Line, "the file is not JSON: %v", err).
			Fix(`use double quotes and no comma after the last item, and write a comment as "//": "text"`)
	}
	if err != nil {
		return node{}, diag.Errorf(diag.CommandStub, "the file is %v", err).At(file).Fix("save it as UTF-8")
	}
	if v := doc.Repeated(commentKey); v != nil {
		return node{}, errorAt(file, v.Line(), "the key %q appears twice", diag.Clip(v.Key, 200)).
			Fix("keep one; several answers for a binding go in one list")
	}
	return node{doc, file}, nil
}

// members stores an object's members by their keys, and refuses any other key.
func (n node) members(what string, keys []string, into ...*node) *diag.Error {
	for _, m := range n.parts() {
		if i := slices.Index(keys, m.Key); i >= 0 {
			*into[i] = m
		} else if m.Key != commentKey {
			return m.errorf("%s has the unknown key %q", what, diag.Clip(m.Key, 200)).Fix("its keys are %s", strings.Join(keys, ", "))
		}
	}
	return nil
}
