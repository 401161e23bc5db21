package yamlsettings

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/cordon/cordon"
)

var (
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)
	// The numbers of YAML 1.2's core schema.
	yamlInt   = regexp.MustCompile(`^([-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+)$`)
	yamlFloat = regexp.MustCompile(`^([-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// scalar returns a scalar's JSON. It goes by the text, since the parser's own resolution keeps some of YAML 1.1.
func scalar(n *yaml.Node) (string, *cordon.Error) {
	text := plain(n.Value)
	if n.Style&yaml.TaggedStyle == 0 {
		if n.Style != 0 {
			return quote(n.Value), nil
		}
		return text, nil
	}
	var fits bool
	switch n.ShortTag() {
	case "!!str", "!!timestamp":
		return quote(n.Value), nil
	case "!!binary":
		return quote(strings.Join(strings.Fields(n.Value), "")), nil // JSON has bytes in base64 too
	case "!!null":
		fits = text == "null"
	case "!!bool":
		fits = text == "true" || text == "false"
	case "!!int":
		fits = yamlInt.MatchString(n.Value)
	case "!!float":
		fits = yamlFloat.MatchString(n.Value)
	default:
		return "", unknownTag(n)
	}
	if !fits {
		return "", invalidAt(n, "%.60q does not suit its tag %s", n.Value, n.ShortTag()).Fix("correct it, or remove the tag")
	}
	return text, nil
}

// plain returns the JSON of a scalar that has no quotes and no tag.
func plain(text string) string {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return "null"
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return strings.ToLower(text)
	}
	if jsonNumber.MatchString(text) {
		return text
	}
	return quote(text)
}

func unknownTag(n *yaml.Node) *cordon.Error {
	return invalidAt(n, "the tag %.60s has no meaning in settings", n.ShortTag()).Fix("write the value itself, in quotes if it begins with !")
}
