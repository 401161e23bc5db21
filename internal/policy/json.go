package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/bytesize"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/jsondoc"
)

// MarshalJSON writes the policy in the form that UnmarshalJSON reads, with every limit spelled out.
func (p Policy) MarshalJSON() ([]byte, error) {
	// A policy that says nothing of concurrent calls keeps the hash that audit logs have of it.
	return p.marshal(func(l Limit) bool { return l != ConcurrentCalls || p.Limit(l) != limitTable[l].standard })
}

// MarshalAsSet is MarshalJSON with only the limits that have been set.
func (p Policy) MarshalAsSet() ([]byte, error) {
	return p.marshal(func(l Limit) bool { return p.set[l] })
}

func (p Policy) marshal(spells func(Limit) bool) ([]byte, error) {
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
		doc.Grants = append(doc.Grants, grantJSON{g.Capability, g.Effects.Names(), g.Params, g.Until, g.MaxCalls, g.Quota})
	}
	for l, info := range limitTable {
		if !spells(Limit(l)) {
			continue
		}
		switch n := p.Limit(Limit(l)); info.unit {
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

// UnmarshalJSON lays JSON over p. An unknown or repeated key is an error, after which p is unchanged.
func (p *Policy) UnmarshalJSON(data []byte) error {
	doc, err := jsondoc.Read(data)
	if syntax, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
		return diag.Errorf(diag.PolicyInvalid, "the policy is not JSON: line %d: %v", syntax.Line, err).
			Fix("use double quotes, and no comments or trailing commas")
	}
	if err != nil {
		return diag.Errorf(diag.PolicyInvalid, "the policy is %v", err).Fix("save it as UTF-8")
	}
	if v := doc.Repeated(); v != nil {
		return diag.Errorf(diag.PolicyInvalid, "%s has the key %q twice: line %d", placeInPolicy(v.Parent()), v.Key, v.Line()).Fix("keep one")
	}
	next := *p
	if err := readObject(doc, readers{
		"grants":     next.readGrants,
		"limits":     next.readLimits,
		"allowAsync": readInto(&next.async, "true or false"),
	}); err != nil {
		return diag.Errorf(diag.PolicyInvalid, "%v", err)
	}
	if err := next.Validate(); err != nil {
		return err
	}
	*p = next
	return nil
}

// placeInPolicy names a value for a message, by a path such as grants[0].effects.
func placeInPolicy(v *jsondoc.Value) string {
	return cmp.Or(strings.TrimPrefix(v.Path(), "."), "the policy")
}

// A reader takes in one value of a policy.
type reader func(*jsondoc.Value) error

type readers map[string]reader

// readObject is stricter than package json, which takes a key in any case.
func readObject(object *jsondoc.Value, keys readers) error {
	if !object.IsObject() {
		return mustBe(object, "an object")
	}
	for _, member := range object.Parts {
		read := keys[member.Key]
		if read == nil {
			return fmt.Errorf("%s has the unknown key %q; the keys are %s", placeInPolicy(object), member.Key, sortedKeys(keys))
		}
		if err := read(member); err != nil {
			return err
		}
	}
	return nil
}

func mustBe(v *jsondoc.Value, want string) error {
	return fmt.Errorf("%s must be %s, not %s", placeInPolicy(v), want, v.Brief())
}

func readInto(dst any, want string) reader {
	return func(v *jsondoc.Value) error {
		if v.IsNull() || json.Unmarshal(v.Text, dst) != nil {
			return mustBe(v, want)
		}
		return nil
	}
}

func (p *Policy) readLimits(v *jsondoc.Value) error {
	keys := readers{}
	for l, info := range limitTable {
		keys[info.key] = func(v *jsondoc.Value) error {
			n, err := info.unit.read(v)
			*p = p.With(Limit(l), n)
			return err
		}
	}
	return readObject(v, keys)
}

func (u unit) read(v *jsondoc.Value) (int64, error) {
	text := v.Unquoted()
	switch {
	case u == unitTime:
		d, err := time.ParseDuration(text)
		if err != nil {
			return 0, mustBe(v, `a duration such as "500ms" or "10s"`)
		}
		return int64(d), nil
	case u == unitBytes && v.IsString():
		n, err := bytesize.Parse(text)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", placeInPolicy(v), err)
		}
		return n, nil
	}
	if n, err := strconv.ParseInt(string(v.Text), 10, 64); err == nil {
		return n, nil
	}
	// 1e9 and 1000.0 are whole numbers too.
	if f, err := strconv.ParseFloat(string(v.Text), 64); err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		return int64(f), nil
	}
	return 0, mustBe(v, "a whole number below 2^63")
}

func (p *Policy) readGrants(v *jsondoc.Value) error {
	if !v.IsList() {
		return mustBe(v, "a list")
	}
	var seen []string
	for _, item := range v.Parts {
		g, err := readGrant(item)
		if err != nil {
			return err
		}
		if slices.Contains(seen, g.Capability) {
			return fmt.Errorf("%s has %q twice", placeInPolicy(v), g.Capability)
		}
		seen, *p = append(seen, g.Capability), p.WithGrant(g)
	}
	return nil
}

func readGrant(v *jsondoc.Value) (g Grant, err error) {
	count := func(dst **int64) reader {
		return func(v *jsondoc.Value) error {
			n, err := unitCount.read(v)
			*dst = &n
			return err
		}
	}
	var effects []string
	var params json.RawMessage
	if err := readObject(v, readers{
		"capability": readInto(&g.Capability, "a string"),
		"effects":    readInto(&effects, "a list of names"),
		"params":     readInto(&params, "a value"),
		"until":      g.readUntil,
		"maxCalls":   count(&g.MaxCalls),
		"quota":      count(&g.Quota),
	}); err != nil {
		return g, err
	}
	if g.Capability == "" {
		return g, fmt.Errorf("%s has no capability", placeInPolicy(v))
	}
	for _, name := range effects {
		effect, ok := ir.ParseEffect(name)
		if name == "*" {
			effect = ir.AllEffects
		} else if !ok {
			return g, fmt.Errorf("%s has the unknown effect %q; the effects are %s", placeInPolicy(v), name, strings.Join(ir.AllEffects.Names(), ", "))
		}
		g.Effects |= effect
	}
	g.Params, err = EncodeParams(params)
	return g, err
}

// readUntil takes a space for the T, as RFC 3339 allows.
func (g *Grant) readUntil(v *jsondoc.Value) error {
	if v.IsNull() || g.Until.UnmarshalJSON(bytes.Replace(v.Text, []byte(" "), []byte("T"), 1)) != nil {
		return mustBe(v, `a time such as "2030-01-31T00:00:00Z"`)
	}
	g.Until = g.Until.UTC()
	return nil
}

// EncodeParams writes a value with its keys in order, so that equal policies have one hash. Null is nil.
func EncodeParams(v any) (json.RawMessage, error) {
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

func sortedKeys(keys readers) string { return strings.Join(slices.Sorted(maps.Keys(keys)), ", ") }
