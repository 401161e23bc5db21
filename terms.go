package cordon

import (
	"slices"

	"github.com/cordon/cordon/internal/policy"
	"github.com/cordon/cordon/internal/server"
)

// Terms are what the operator of a [Source] says of one plugin. A field that is zero leaves
// the plugin what the options of [Server.Follow] and the server's defaults give it.
//
// What those options set is also the most that terms can give. Terms that ask for another grant,
// a higher limit or rank, more scopes or another service are refused with [ErrPolicyCeiling].
type Terms struct {
	// Policy has all of the plugin's grants. They keep the bounds and parameters that the host's
	// have, and the limits that it does not set are the host's. See [WithPolicyCeiling].
	Policy *Policy
	// These are as [WithScopes], [WithAllScopes], [WithRank] and [WithRequired].
	Scopes    []string
	AllScopes bool
	Rank      *int
	Required  bool
	// Provides has the arguments of [WithProvides]: the scopes, by service.
	Provides map[string][]string
}

func (t *Terms) inner() *server.Terms {
	if t == nil {
		return nil
	}
	return &server.Terms{Policy: (*policy.Policy)(t.Policy), Scopes: t.Scopes, AllScopes: t.AllScopes, Rank: t.Rank, Required: t.Required, Provides: t.Provides}
}

// ParseTerms reads terms from JSON. An unknown or repeated key is an error.
//
//	{
//	  "policy": {"grants": [{"capability": "world.*", "effects": ["HostStateRead"]}]},
//	  "scopes": ["lobby"], "rank": 10, "required": true, "provides": {"economy.Bank": []}
//	}
func ParseTerms(data []byte) (Terms, error) {
	t, err := server.ParseTerms(data)
	if err != nil {
		return Terms{}, publish(err)
	}
	return Terms{(*Policy)(t.Policy), t.Scopes, t.AllScopes, t.Rank, t.Required, t.Provides}, nil
}

// UnmarshalJSON is [ParseTerms]. After an error, t is unchanged.
func (t *Terms) UnmarshalJSON(data []byte) error {
	parsed, err := ParseTerms(data)
	if err == nil {
		*t = parsed
	}
	return err
}

// MarshalJSON writes the terms in the form that [ParseTerms] reads.
func (t Terms) MarshalJSON() ([]byte, error) {
	text, err := t.inner().Encode()
	return text, publish(err)
}

// WithPolicyCeiling is the most that [Terms] may give a plugin of [Server.Follow]. Without it that is
// the policy which the plugin would otherwise have, so whoever can write to a source can only narrow it.
//
// Terms cannot change a grant's parameters, since nothing says which allow more, unless open has its
// capability, which may end in a wildcard.
func WithPolicyCeiling(ceiling Policy, open ...string) InstallOption {
	most := &policy.Ceiling{Policy: ceiling.inner(), Open: slices.Clone(open)}
	return InstallOption{func(c *server.Config) error {
		c.Ceiling = most
		return most.Validate()
	}}
}
