package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/jsondoc"
	"github.com/cordon/cordon/internal/policy"
)

// Terms are what a source says of one plugin. The public type describes the fields.
type Terms struct {
	Policy    *policy.Policy      `json:"-"`
	Scopes    []string            `json:"scopes,omitzero"`
	AllScopes bool                `json:"allScopes,omitzero"`
	Rank      *int                `json:"rank,omitzero"`
	Required  bool                `json:"required,omitzero"`
	Provides  map[string][]string `json:"provides,omitzero"`
}

// Encode writes the JSON that [ParseTerms] reads. Equal terms have equal text.
func (t Terms) Encode() (_ []byte, err error) {
	doc := struct {
		Policy json.RawMessage `json:"policy,omitzero"`
		Terms
	}{Terms: t}
	if t.Policy != nil {
		if doc.Policy, err = t.Policy.MarshalAsSet(); err != nil {
			return nil, err
		}
	}
	return json.Marshal(doc)
}

// ParseTerms reads JSON. An unknown or repeated key is an error.
func ParseTerms(data []byte) (t Terms, _ error) {
	doc, err := jsondoc.Read(data)
	if syntax, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
		return t, diag.Errorf(diag.PolicyInvalid, "the terms are not JSON: line %d: %v", syntax.Line, err).Fix("use double quotes, and no comments or trailing commas")
	}
	switch {
	case err != nil:
		return t, diag.Errorf(diag.PolicyInvalid, "the terms are %v", err).Fix("save them as UTF-8")
	case !doc.IsObject():
		return t, diag.Errorf(diag.PolicyInvalid, "the terms must be an object, not %s", doc.Brief())
	case doc.Repeated() != nil:
		return t, diag.Errorf(diag.PolicyInvalid, "the terms have the key %q twice: line %d", doc.Repeated().Key, doc.Repeated().Line()).Fix("keep one")
	}
	for _, v := range doc.Parts {
		if err := t.read(v); err != nil {
			return Terms{}, err
		}
	}
	_, err = t.place(Placement{})
	return t, err
}

func (t *Terms) read(v *jsondoc.Value) error {
	into := func(field any, want string) error {
		if v.IsNull() || json.Unmarshal(v.Text, field) != nil {
			return diag.Errorf(diag.PolicyInvalid, "%s in the terms must be %s, not %s: line %d", v.Key, want, v.Brief(), v.Line())
		}
		return nil
	}
	switch v.Key {
	case "policy":
		t.Policy = new(policy.Policy)
		return t.Policy.UnmarshalJSON(v.Text)
	case "scopes":
		return into(&t.Scopes, "a list of names")
	case "allScopes":
		return into(&t.AllScopes, "true or false")
	case "rank":
		return into(&t.Rank, "a whole number")
	case "required":
		return into(&t.Required, "true or false")
	case "provides":
		return into(&t.Provides, `an object such as {"economy.Bank": []}`)
	}
	return diag.Errorf(diag.PolicyInvalid, "the terms have the unknown key %.60q: line %d", v.Key, v.Line()).
		Fix("use allScopes, policy, provides, rank, required or scopes")
}

// A standing is all that terms decide.
type standing struct {
	policy policy.Policy
	Placement
}

// apply is the option that gives it to a plugin.
func (s standing) apply(c *Config) error {
	c.Policy, c.Placement = s.policy, s.Placement
	return nil
}

// over lays the terms over a configuration, which is the most that they can give. It keeps nothing of t's.
// After an error, the result says only which chains must not go on without the plugin.
func (t Terms) over(base *Config) (s standing, err error) {
	if s.Placement, err = t.place(base.Placement); err != nil {
		s.Placement = base.Placement
		s.Required = base.Required || t.Required
		if t.Scopes != nil || t.AllScopes {
			s.Scopes, s.AllScopes = slices.Sorted(slices.Values(t.Scopes)), t.AllScopes
			if base.confined() {
				s.keepScopes(&base.Placement)
			}
		}
	}
	s.policy = base.Policy
	if t.Policy == nil {
		return s, err
	}
	ceiling := cmp.Or(base.Ceiling, &policy.Ceiling{Policy: base.Policy})
	fitted, refusal := ceiling.Fit(*t.Policy, base.Policy)
	if s.policy = fitted; refusal != nil {
		s.policy = ceiling.Policy
	}
	return s, cmp.Or(err, refusal)
}

func (t Terms) place(base Placement) (p Placement, err error) {
	exceeds := func(what string) error {
		return diag.Errorf(diag.PolicyCeiling, "the terms give %s than the host's options for their source", what).Fix("ask for less, or change those options")
	}
	c := Config{Placement: base}
	c.Required = c.Required || t.Required
	var opts []Option
	if t.Scopes != nil {
		opts = append(opts, WithScopes(t.Scopes))
	}
	if t.Provides != nil {
		c.Provides = nil
	}
	for service, scopes := range t.Provides {
		opts = append(opts, WithProvides(service, scopes))
	}
	if c, err = c.with(opts); err != nil {
		return p, diag.Recode(err, diag.PolicyInvalid, "in the terms, ")
	}
	p = c.Placement
	p.AllScopes = p.AllScopes || t.AllScopes
	if t.Rank != nil {
		p.Rank = *t.Rank
	}
	switch {
	case t.AllScopes && t.Scopes != nil:
		return p, diag.Errorf(diag.PolicyInvalid, "the terms have both scopes and allScopes").Fix("keep one")
	case base.Ranked && p.Rank > base.Rank:
		return p, exceeds("a higher rank")
	case base.confined() && (p.AllScopes || !within(p.Scopes, base.Scopes)):
		return p, exceeds("more scopes")
	}
	for _, service := range slices.Sorted(maps.Keys(t.Provides)) {
		if _, allowed := base.Provides[service]; base.Provides != nil && !allowed || !within(p.reach(service), base.reach(service)) {
			return p, exceeds("more of " + service + " to provide")
		}
	}
	return p, nil
}

// within reports whether some scopes are all among others, which are in order.
func within(scopes, others []string) bool {
	return slices.Contains(others, everywhere) || !slices.ContainsFunc(scopes, func(scope string) bool {
		_, found := slices.BinarySearch(others, scope)
		return !found
	})
}
