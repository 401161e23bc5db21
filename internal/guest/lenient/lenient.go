// Package lenient lays settings over a plugin's defaults, by the rules that Traefik's plugins expect. It runs in the kernel.
//
// The host sends a [Document]. For each type in the plugin's configuration the compiler writes a [Decoder],
// which calls the function here for that kind of type, so no kernel needs reflection or a parser of JSON.
package lenient

import "strconv"

// A Document is the argument of the export that has the role config. Hosts match
// it and [Value] by structure, so neither may ever change.
type Document struct {
	// Name is the plugin's on the host.
	Name     string
	Settings Value
}

// A Value is one value of the settings.
type Value struct {
	// Kind is null, bool, number, string, list or object.
	Kind string
	// Key is its name, if it is a member of an object.
	Key string
	// Text is a bool or a number as JSON had it, or what a string stands for.
	Text string
	// Parts are the members of an object or the items of a list, in order.
	Parts []Value
}

const (
	kindNull   = "null"
	kindBool   = "bool"
	kindNumber = "number"
	kindString = "string"
	kindList   = "list"
	kindObject = "object"
)

// A Decoder lays v, which is never null, over what to points to.
type Decoder[T any] func(v *Value, to *T) *Problem

// Decode lays the settings over a configuration. An error begins with the path of the value at fault.
func Decode[T any](d *Document, config *T, decode Decoder[T]) error {
	if len(d.Settings.Parts) == 0 {
		return nil
	}
	if p := decode(&d.Settings, config); p != nil {
		return p.within("settings")
	}
	return nil
}

// A Problem says what is wrong with a value. It gains its path on the way out.
type Problem struct{ path, text string }

func (p *Problem) Error() string { return p.path + " " + p.text }

func (p *Problem) within(step string) *Problem {
	p.path = step + p.path
	return p
}

func (p *Problem) inMember(v *Value) *Problem { return p.within("." + clip(v.Key)) }

func (p *Problem) inItem(i int) *Problem { return p.within("[" + strconv.Itoa(i) + "]") }

// Unsettable stands for the decoder of a type that settings cannot give a value of.
func Unsettable(typeName string) *Problem {
	return &Problem{text: "cannot be set, since the plugin declares it as " + typeName + "; leave it out"}
}

func (v *Value) mustBe(what string) *Problem {
	got := clip(v.Text)
	switch v.Kind {
	case kindString:
		got = strconv.Quote(got)
	case kindList:
		got = "a list"
	case kindObject:
		got = "an object"
	}
	return &Problem{text: "must be " + what + ", not " + got}
}

func (v *Value) nests() bool { return v.Kind == kindList || v.Kind == kindObject }

// clip shortens a text for a message.
func clip(s string) string {
	for i := range s {
		if i >= 60 {
			return s[:i] + "..."
		}
	}
	return s
}
