// Package bindings holds what the standard bindings share. Each of them is a
// package beneath this one: web, files, clock, random and log.
//
// A host registers those that it wants with cordon.WithBindings, and a policy
// grants them with cordon.GrantParams and the package's Grant type. They use
// nothing of Cordon's that other bindings cannot.
package bindings

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/cordon/cordon/internal/bytesize"
)

// A Size is a number of bytes. In JSON it is a number, or a string such as "4MiB".
type Size int64

// String gives s in the largest binary unit that divides it.
func (s Size) String() string { return bytesize.Format(int64(s)) }

// UnmarshalJSON reads either form, and refuses a negative size.
func (s *Size) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	n, err := bytesize.Parse(text)
	*s = Size(n)
	return err
}

// A Duration is a length of time. In JSON it is a string such as "2s".
type Duration time.Duration

// String is [time.Duration.String].
func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText writes the form that UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText refuses a negative duration.
func (d *Duration) UnmarshalText(text []byte) error {
	n, err := time.ParseDuration(string(text))
	if err != nil || n < 0 {
		return fmt.Errorf("%q is not a duration such as 250ms or 2s", text)
	}
	*d = Duration(n)
	return nil
}
