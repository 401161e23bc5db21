// Package yamlsettings turns a plugin's settings from YAML into the JSON that
// [cordon.WithSettings] and [cordon.Server.Configure] take. It is a package of
// its own so that only the hosts that want YAML link a parser for it.
//
// The text may be untrusted: time and memory stay in proportion to its size.
package yamlsettings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/jsondoc"
)

// ToJSON returns the JSON object that a file of YAML or JSON stands for.
// An error is a [*cordon.Error] with the code [cordon.ErrSettingsInvalid], whose position begins with name.
//
// Values have their meaning in YAML 1.2, so NO and on are strings, and none loses how it was written:
//
//   - A number that JSON can spell keeps its digits, as 1.10 does.
//   - Any other, such as 007, 0x1F or +1, becomes a string. That suits a string field and,
//     in a plugin that follows Traefik's convention, a numeric one too.
//   - Timestamps and all keys are strings.
//
// Aliases and merge keys are expanded, and a file of comments alone is {}. It refuses a repeated key,
// a second document, a tag of an application's own, and aliases that multiply the file's size.
func ToJSON(name string, text []byte) ([]byte, error) {
	result, err := toJSON(text)
	if err != nil {
		err.Pos = strings.Trim(name+":"+err.Pos, ":")
		return nil, err
	}
	return result, nil
}

const needMapping = "write lines of the form name: value"

func toJSON(text []byte) ([]byte, *cordon.Error) {
	if len(bytes.Trim(text, "\uFEFF \t\r\n")) == 0 {
		// More likely a file that was cut short than a wish for the defaults.
		return nil, invalid("the settings are empty").Fix("write {} for the defaults")
	}
	// The YAML parser refuses some JSON, such as a surrogate pair.
	if doc, err := jsondoc.Read(text); err == nil && doc.IsObject() {
		if v := doc.Repeated(); v != nil {
			return nil, invalid("the key %.60q is given twice", v.Key).At(fmt.Sprint(v.Line())).Fix("keep one")
		}
		return bytes.Clone(bytes.TrimPrefix(text, []byte("\uFEFF"))), nil
	}
	root, err := parse(text)
	switch {
	case err != nil:
		return nil, err
	case root == nil:
		return []byte("{}"), nil
	case root.Kind != yaml.MappingNode:
		return nil, invalidAt(root, "the settings are not a mapping").Fix(needMapping)
	}
	c := newConverter(len(text))
	err = c.value(root)
	return c.out, err
}

// version12 matches a directive that the parser refuses, though it reads the same syntax under that of 1.1.
var version12 = regexp.MustCompile(`^(\x{FEFF}?(?:\s|#.*\n)*%YAML[ \t]+1\.)2\b`)

// parse returns the content of the one document that has any, or nil.
func parse(text []byte) (root *yaml.Node, _ *cordon.Error) {
	loader, err := yaml.NewLoader(bytes.NewReader(version12.ReplaceAll(text, []byte("${1}1"))))
	for err == nil {
		var doc yaml.Node
		if err = loader.Load(&doc); err != nil {
			break
		}
		switch content := doc.Content[0]; {
		case content.Kind == yaml.ScalarNode && content.Value == "" && content.Style == 0:
		case root != nil:
			return nil, invalidAt(&doc, "the settings have a second document").Fix("keep one, or remove the --- between them")
		default:
			root = content
		}
	}
	if errors.Is(err, io.EOF) {
		return root, nil
	}
	return nil, syntaxError(text, err)
}

func syntaxError(text []byte, err error) *cordon.Error {
	e := invalid("the settings are not YAML: %v", err).Fix("indent evenly with spaces, and quote a value that has punctuation")
	e.Cause = err
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return e
	}
	e.Message = "the settings are not YAML: " + load.Message
	if load.ContextMsg != "" && load.ContextMark.Line > 0 {
		e.Message += fmt.Sprintf(", %s that begins on line %d", load.ContextMsg, load.ContextMark.Line)
	}
	if load.Stage == yaml.ReaderStage {
		// The reader knows only how many bytes it has passed.
		line := 1 + bytes.Count(text[:min(load.Mark.Index, len(text))], []byte("\n"))
		return e.At(fmt.Sprint(line)).Fix("save them as UTF-8, with no control characters")
	}
	if load.Mark.Line > 0 {
		e.Pos = fmt.Sprintf("%d:%d", load.Mark.Line, load.Mark.Column)
	}
	return e
}

func invalid(format string, args ...any) *cordon.Error {
	return &cordon.Error{Code: cordon.ErrSettingsInvalid, Message: fmt.Sprintf(format, args...)}
}

func invalidAt(n *yaml.Node, format string, args ...any) *cordon.Error {
	return invalid(format, args...).At(fmt.Sprintf("%d:%d", n.Line, n.Column))
}
