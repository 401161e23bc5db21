package web

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/cordon/cordon/internal/origin"
)

// A Credential is a header that the host adds to plugins' requests to one server.
//
// It is not sent once a redirect has left that server, nor ever audited. Where a
// response repeats it, plainly or in a usual encoding, it is masked.
type Credential struct {
	// Name is what [Grant.Credentials] calls it.
	Name string
	// Host is one exact host, with https and its port unless it says otherwise:
	// api.example.com, or http://10.0.0.5:8080.
	Host string
	// Header is Authorization if it is empty. It replaces the plugin's own.
	Header string
	// Value is the whole of the header's value, such as "Bearer " and a token.
	Value string
}

type credential struct {
	origin origin.Origin
	field  field
	// spellings are those of its secret that a server might repeat.
	spellings []string
}

// WithCredential offers a credential to the plugins whose grants name it.
func WithCredential(cred Credential) Option {
	return Option{func(c *Client) error {
		parsed, err := cred.parse()
		if err == nil && c.credentials[cred.Name] != nil {
			err = errors.New("two have this name")
		}
		if err != nil {
			return fmt.Errorf("the web credential %q: %w", cred.Name, err)
		}
		c.credentials[cred.Name] = parsed
		return nil
	}}
}

func (c Credential) parse() (*credential, error) {
	p, err := origin.ParsePattern(c.Host)
	f := field{cmp.Or(c.Header, "Authorization"), strings.Trim(c.Value, " \t")}
	switch {
	case err != nil:
		return nil, err
	case p.Wildcard:
		return nil, errors.New("its Host must be one host, and not a pattern")
	case c.Name == "" || f.Value == "":
		return nil, errors.New("it needs a Name and a Value")
	}
	if concernOf(f.Name) != ordinary {
		return nil, fmt.Errorf("the header %.64s cannot carry it", f.Name)
	}
	p.Scheme = cmp.Or(p.Scheme, "https")
	p.Port = cmp.Or(p.Port, origin.DefaultPort(p.Scheme))

	return &credential{p.Origin, f, spellingsOf(f.Value)}, checkField(f, false)
}
