package yamlsettings

import (
	"encoding/json"

	"go.yaml.in/yaml/v4"

	"github.com/cordon/cordon"
)

const (
	// A file may expand to this many times its size, and this many bytes more.
	maxGrowth, allowance = 16, 1 << 20
	maxDepth             = 1000
)

// A converter writes a tree of YAML as JSON.
type converter struct {
	out []byte
	// budget is what is left of the bytes to write, and of the keys to look at in merges.
	budget int
	// open holds the collections that are being converted.
	open map[*yaml.Node]bool
	// alias is the outermost one that is being expanded, which is to blame if the budget runs out.
	alias *yaml.Node
}

func newConverter(size int) *converter {
	return &converter{budget: maxGrowth*size + allowance, open: map[*yaml.Node]bool{}}
}

func (c *converter) write(text string) {
	c.out = append(c.out, text...)
	c.budget -= len(text)
}

// visit calls f with the node that n is or stands for, unless that would pass a bound.
func (c *converter) visit(n *yaml.Node, f func(*yaml.Node) *cordon.Error) *cordon.Error {
	blamed := c.alias
	if blamed == nil {
		blamed = n
	}
	if n.Kind == yaml.AliasNode {
		if c.open[n.Alias] {
			return invalidAt(n, "the alias *%.60s is inside the value that it stands for", n.Value).Fix("write the value out")
		}
		if c.alias == nil {
			c.alias = n
			defer func() { c.alias = nil }()
		}
		n = n.Alias
	}
	switch c.budget--; {
	case c.budget < 0:
		return invalidAt(blamed, "aliases expand the settings to over %d times their size", maxGrowth).Fix("use fewer aliases within aliases")
	case len(c.open) >= maxDepth:
		return invalidAt(blamed, "the settings nest more than %d deep", maxDepth).Fix("flatten them")
	case n.Kind == yaml.ScalarNode:
		return f(n)
	case n.Style&yaml.TaggedStyle != 0 && n.ShortTag() != "!!map" && n.ShortTag() != "!!seq":
		return unknownTag(n)
	}
	c.open[n] = true
	defer delete(c.open, n)
	return f(n)
}

func (c *converter) value(n *yaml.Node) *cordon.Error {
	return c.visit(n, func(n *yaml.Node) *cordon.Error {
		switch n.Kind {
		case yaml.MappingNode:
			c.write("{")
			err := c.members(n, map[string]bool{})
			c.write("}")
			return err
		case yaml.SequenceNode:
			return c.list(n)
		}
		text, err := scalar(n)
		c.write(text)
		return err
	})
}

func (c *converter) list(n *yaml.Node) *cordon.Error {
	c.write("[")
	for i, item := range n.Content {
		if i > 0 {
			c.write(",")
		}
		if err := c.value(item); err != nil {
			return err
		}
	}
	c.write("]")
	return nil
}

// members writes those of a mapping whose keys are not yet written: first its own, and then those that it merges.
func (c *converter) members(n *yaml.Node, written map[string]bool) *cordon.Error {
	type spelling struct {
		text   string
		merges bool
	}
	var merged *yaml.Node
	lines := map[spelling]int{}
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		name, err := c.key(key)
		if err != nil {
			return err
		}
		s := spelling{name, key.Kind == yaml.ScalarNode && key.ShortTag() == "!!merge"}
		if line, repeated := lines[s]; repeated {
			return invalidAt(key, "the key %.60q is given twice, first on line %d", name, line).Fix("keep one")
		}
		lines[s] = key.Line
		if s.merges {
			merged = value
		}
		if s.merges || written[name] {
			continue
		}
		if len(written) > 0 {
			c.write(",")
		}
		written[name] = true
		c.write(quote(name) + ":")
		if err := c.value(value); err != nil {
			return err
		}
	}
	if merged == nil {
		return nil
	}
	return c.merge(merged, written, true)
}

func (c *converter) key(key *yaml.Node) (name string, err *cordon.Error) {
	err = c.visit(key, func(n *yaml.Node) *cordon.Error {
		if n.Kind != yaml.ScalarNode {
			return invalidAt(key, "a key is a list or a mapping").Fix("quote text that begins with { or [")
		}
		name = n.Value
		c.budget -= len(name)
		return nil
	})
	return name, err
}

// merge writes the members that the value of a merge key brings. In a list, the earlier mapping wins.
func (c *converter) merge(value *yaml.Node, written map[string]bool, mayBeList bool) *cordon.Error {
	return c.visit(value, func(n *yaml.Node) *cordon.Error {
		if n.Kind == yaml.MappingNode {
			return c.members(n, written)
		}
		if n.Kind != yaml.SequenceNode || !mayBeList {
			return invalidAt(value, "<< merges something that is not a mapping").Fix("give it a mapping's alias, or a list of them")
		}
		for _, item := range n.Content {
			if err := c.merge(item, written, false); err != nil {
				return err
			}
		}
		return nil
	})
}

func quote(s string) string {
	text, _ := json.Marshal(s) // of a string, so it cannot fail
	return string(text)
}
