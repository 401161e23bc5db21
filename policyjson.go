package cordon

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// MarshalJSON writes the policy in the form that [ParsePolicy] reads, with every limit spelled out.
func (p Policy) MarshalJSON() ([]byte, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	type grantJSON struct {
		Capability string          `json:"capability"`
		Effects    []string        `json:"effects"`
		Params     json.RawMessage `json:"params,omitempty"`
		Until      time.Time       `json:"until,omitzero"`
		MaxCalls   *int64          `json:"maxCalls,omitempty"`
		Quota      *int64          `json:"quota,omitempty"`
	}
	doc := struct {
		Grants     []grantJSON    `json:"grants"`
		AllowAsync bool           `json:"allowAsync"`
		Limits     map[string]any `json:"limits"`
	}{[]grantJSON{}, p.async, map[string]any{}}
	for _, g := range p.grants {
		doc.Grants = append(doc.Grants, grantJSON{g.capability, g.effects.Names(), g.params, g.until, g.maxCalls, g.quota})
	}
	for l, info := range limitTable {
		switch n := p.limit(limit(l)); info.unit {
		case unitBytes:
			doc.Limits[info.key] = bytesize.Format(n)
		case unitTime:
			doc.Limits[info.key] = time.Duration(n).String()
		default:
			doc.Limits[info.key] = n
		}
	}
	return json.Marshal(doc)
}

// ParsePolicy reads a policy from JSON. An unknown or repeated key is an error.
//
//	{
//	  "grants": [{"capability": "weather.*", "effects": ["HostStateRead"], "maxCalls": 10}],
//	  "limits": {"fuel": 100000, "memory": "16MiB", "wallTime": "2s"}
//	}
func ParsePolicy(data []byte) (Policy, error) {
	var p Policy
	err := p.UnmarshalJSON(data)
	return p, err
}

// UnmarshalJSON is [ParsePolicy], except that p keeps the grants and limits
// that the JSON does not mention. After an error, p is unchanged.
func (p *Policy) UnmarshalJSON(data []byte) error {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return diag.Errorf(ErrPolicyInvalid, "the policy is not UTF-8 text").Fix("save it as UTF-8")
	}
	var doc json.RawMessage
	err := json.Unmarshal(data, &doc)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
		return diag.Errorf(ErrPolicyInvalid, "the policy is not JSON: line %d: %v", line, err)
	}
	next := *p
	if err := readObject(doc, "", readers{
		"grants":     next.readGrants,
		"limits":     next.readLimits,
		"allowAsync": readInto(&next.async, "true or false"),
	}); err != nil {
		return diag.Errorf(ErrPolicyInvalid, "%v", err)
	}
	if err := next.Validate(); err != nil {
		return err
	}
	*p = next
	return nil
}

// A reader takes in the value at a path such as grants[0].effects.
type reader func(value json.RawMessage, path string) error

type readers map[string]reader

// readObject is stricter than package json, which takes a key in any case and any number of times.
func readObject(value json.RawMessage, path string, keys readers) error {
	where, prefix := "the policy", ""
	if path != "" {
		where, prefix = path, path+"."
	}
	dec := json.NewDecoder(bytes.NewReader(value))
	if open, _ := dec.Token(); open != json.Delim('{') {
		return mustBe(where, "an object", value)
	}
	seen := map[string]bool{}
	for dec.More() {
		token, _ := dec.Token()
		key, _ := token.(string)
		var member json.RawMessage
		switch err := dec.Decode(&member); {
		case err != nil:
			return err
		case keys[key] == nil:
			return fmt.Errorf("%s has the unknown key %q; the keys are %s", where, key, sortedKeys(keys))
		case seen[key]:
			return fmt.Errorf("%s has the key %q twice", where, key)
		}
		seen[key] = true
		if err := keys[key](member, prefix+key); err != nil {
			return err
		}
	}
	return nil
}

func mustBe(path, want string, value json.RawMessage) error {
	return fmt.Errorf("%s must be %s, not %.60s", path, want, strings.Join(strings.Fields(string(value)), " "))
}

func readInto(dst any, want string) reader {
	return func(value json.RawMessage, path string) error {
		if string(value) == "null" || json.Unmarshal(value, dst) != nil {
			return mustBe(path, want, value)
		}
		return nil
	}
}

func (p *Policy) readLimits(value json.RawMessage, path string) error {
	keys := readers{}
	for l, info := range limitTable {
		keys[info.key] = func(value json.RawMessage, path string) error {
			n, err := info.unit.read(value, path)
			*p = p.with(limit(l), n)
			return err
		}
	}
	return readObject(value, path, keys)
}

func (u unit) read(value json.RawMessage, path string) (int64, error) {
	var text string
	quoted := value[0] == '"' && json.Unmarshal(value, &text) == nil
	switch {
	case u == unitTime:
		d, err := time.ParseDuration(text)
		if err != nil {
			return 0, mustBe(path, `a duration such as "500ms" or "10s"`, value)
		}
		return int64(d), nil
	case u == unitBytes && quoted:
		n, err := bytesize.Parse(text)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", path, err)
		}
		return n, nil
	}
	if n, err := strconv.ParseInt(string(value), 10, 64); err == nil {
		return n, nil
	}
	// 1e9 and 1000.0 are whole numbers too.
	if f, err := strconv.ParseFloat(string(value), 64); err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		return int64(f), nil
	}
	return 0, mustBe(path, "a whole number below 2^63", value)
}

func (p *Policy) readGrants(value json.RawMessage, path string) error {
	var items []json.RawMessage
	if err := readInto(&items, "a list")(value, path); err != nil {
		return err
	}
	var seen []string
	for i, item := range items {
		g, err := readGrant(item, fmt.Sprintf("%s[%d]", path, i))
		if err != nil {
			return err
		}
		if slices.Contains(seen, g.capability) {
			return fmt.Errorf("%s has %q twice", path, g.capability)
		}
		seen, *p = append(seen, g.capability), p.withGrant(g)
	}
	return nil
}

func readGrant(value json.RawMessage, path string) (g grant, err error) {
	count := func(dst **int64) reader {
		return func(value json.RawMessage, path string) error {
			n, err := unitCount.read(value, path)
			*dst = &n
			return err
		}
	}
	var effects []string
	var params json.RawMessage
	if err := readObject(value, path, readers{
		"capability": readInto(&g.capability, "a string"),
		"effects":    readInto(&effects, "a list of names"),
		"params":     readInto(&params, "a value"),
		"until":      g.readUntil,
		"maxCalls":   count(&g.maxCalls),
		"quota":      count(&g.quota),
	}); err != nil {
		return g, err
	}
	if g.capability == "" {
		return g, fmt.Errorf("%s has no capability", path)
	}
	for _, name := range effects {
		effect, ok := ir.ParseEffect(name)
		if name == "*" {
			effect = AllEffects
		} else if !ok {
			return g, fmt.Errorf("%s has the unknown effect %q; the effects are %s", path, name, strings.Join(AllEffects.Names(), ", "))
		}
		g.effects |= effect
	}
	if params != nil {
		if err := checkKeys(json.NewDecoder(bytes.NewReader(params)), path+".params"); err != nil {
			return g, err
		}
	}
	g.params, err = canonicalJSON(params)
	return g, err
}

// checkKeys reads a value of any shape, and refuses a repeated key in it, of which only one would count.
func checkKeys(dec *json.Decoder, path string) error {
	dec.UseNumber()
	open, err := dec.Token()
	if _, nested := open.(json.Delim); !nested {
		return err
	}
	for seen := map[json.Token]bool{}; dec.More(); {
		if open == json.Delim('{') {
			key, _ := dec.Token()
			if seen[key] {
				return fmt.Errorf("%s has the key %q twice", path, key)
			}
			seen[key] = true
		}
		if err := checkKeys(dec, path); err != nil {
			return err
		}
	}
	_, err = dec.Token()
	return err
}

// readUntil takes a space for the T, as RFC 3339 allows.
func (g *grant) readUntil(value json.RawMessage, path string) error {
	if string(value) == "null" || g.until.UnmarshalJSON(bytes.Replace(value, []byte(" "), []byte("T"), 1)) != nil {
		return mustBe(path, `a time such as "2030-01-31T00:00:00Z"`, value)
	}
	g.until = g.until.UTC()
	return nil
}

// canonicalJSON writes a value with its keys in order, so that equal policies have one hash. Null is nil.
func canonicalJSON(v any) (json.RawMessage, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	var tree any
	if err := dec.Decode(&tree); err != nil || tree == nil {
		return nil, err
	}
	return json.Marshal(tree)
}
