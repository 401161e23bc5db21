package diag

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// A Denial is the cause of a [VerifyAccess] error.
type Denial struct {
	Symbol string
	// Rule is the one that denies it, if any does. Set is the narrowest of Cordon's sets that allows it, if any does.
	Rule, Set string
	// Futile says that no rules would make it build.
	Futile bool
	// Dependency is the import path of the package that takes it, unless that is of the plugin's own module.
	Dependency string
	// Chain says, in parentheses, how the plugin comes to import that package. It may be empty.
	Chain string
}

func (d *Denial) Error() string { return d.Symbol + " is not allowed" }

// denialOf returns the cause of e, or nil if it has another.
func denialOf(e *Error) *Denial {
	d, _ := e.Cause.(*Denial) //nolint:errorlint // it is never wrapped
	return d
}

// fewItems is the most errors of one dependency that are given singly, and the most names in a summary.
const fewItems = 3

// Abridge returns l with a few errors for each dependency: one in place of its many denials, and the first of its refusals.
func Abridge(l List) List {
	denials, refusals := map[string]List{}, map[string]List{}
	modules := make([]string, len(l))
	for i, e := range l {
		if d := denialOf(e); d != nil && d.Dependency != "" {
			modules[i] = moduleOf(d.Dependency)
			denials[modules[i]] = append(denials[modules[i]], e)
		} else if host, _, _ := strings.Cut(path.Dir(e.Pos), "/"); e.Code == BuildUnsupported && len(host) > 1 && strings.Contains(host, ".") {
			modules[i] = moduleOf(path.Dir(e.Pos))
			refusals[modules[i]] = append(refusals[modules[i]], e)
		}
	}
	var short List
	for i, e := range l {
		denied, refused := denials[modules[i]], refusals[modules[i]]
		switch {
		case modules[i] == "":
			short = append(short, e)
		case e.Code == BuildUnsupported:
			if len(refused) <= fewItems+1 || slices.Contains(refused[:fewItems], e) {
				short = append(short, e)
			} else if e == refused[fewItems] {
				short = append(short, Errorf(e.Code, "%d more places in %s cannot be in a kernel", len(refused)-fewItems, modules[i]).At(e.Pos))
			}
		case len(denied) <= fewItems && refused == nil:
			short = append(short, e)
		case e == denied[0]:
			short = append(short, summarize(denied, refused != nil))
		}
	}
	return short
}

// moduleOf guesses which module a package is in, which a kernel does not record. It serves only to group errors.
func moduleOf(pkg string) string {
	parts, n := strings.Split(pkg, "/"), 2
	if slices.Contains([]string{"github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "golang.org"}, parts[0]) {
		n = 3
	}
	return strings.Join(parts[:min(n, len(parts))], "/")
}

// summarize returns one error for the denials in a module.
func summarize(group List, unbuildable bool) *Error {
	first := denialOf(group[0])
	name := first.Dependency
	var symbols, examples []string
	shown := map[string]bool{}
	for _, e := range group {
		d := denialOf(e)
		for !strings.HasPrefix(d.Dependency+"/", name+"/") && strings.Contains(name, "/") {
			name = name[:strings.LastIndexByte(name, '/')]
		}
		if !shown[d.Set] {
			shown[d.Set], examples = true, append(examples, d.Symbol)
		}
		symbols = append(symbols, d.Symbol)
	}
	// Each set that is needed has an example.
	symbols = slices.Compact(slices.Sorted(slices.Values(symbols)))
	symbols = append(examples, slices.DeleteFunc(symbols, func(s string) bool { return slices.Contains(examples, s) })...)
	e := Errorf(VerifyAccess, "the dependency %s uses what the access rules do not allow: %s%s", name, Enumerate(symbols, fewItems), chainTo(name, first.Chain))
	for _, denial := range group {
		e.Pos = cmp.Or(e.Pos, denial.Pos)
	}
	if change := Admit(group); change.Possible && !unbuildable {
		return e.Fix("have the host %s", change)
	}
	return e.Fix("no rules would admit it, since part of it cannot run in a kernel")
}

// chainTo cuts a chain of imports where it enters a module. Nothing is left if the plugin imports that itself.
func chainTo(module, chain string) string {
	const link = " imports "
	before, _, ok := strings.Cut(chain, link+module)
	if !ok || !strings.Contains(before, link) {
		return ""
	}
	return before + link + module + ")"
}

// A Widening is the least change to some access rules that would admit a plugin.
type Widening struct {
	// Sets and Rules are to be added, and Denials removed. Each is in order.
	Sets, Rules, Denials []string
	// Possible says that there is such a change.
	Possible bool
}

// Admit returns the change that would leave none of the errors in l.
func Admit(l List) Widening {
	w := Widening{Possible: true}
	for _, e := range l {
		switch d := denialOf(e); {
		case d == nil:
			w.Possible = w.Possible && e.Code == VerifyAccess && e.Remedy == "" // which only says that the list is cut
		case d.Futile:
			w.Possible = false
		case d.Rule != "":
			w.Denials = append(w.Denials, "!"+d.Rule)
		case d.Set != "":
			w.Sets = append(w.Sets, d.Set)
		default:
			w.Rules = append(w.Rules, d.Symbol)
		}
	}
	for _, list := range []*[]string{&w.Sets, &w.Rules, &w.Denials} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	if len(w.Sets) > 1 { // every other set takes in the defaults
		w.Sets = slices.DeleteFunc(w.Sets, func(set string) bool { return set == "@default" })
	}
	return w
}

// String says what to do, as in "add @os to its rules".
func (w Widening) String() string {
	var steps []string
	if added := slices.Concat(w.Sets, w.Rules); added != nil {
		steps = append(steps, "add "+Enumerate(added, len(w.Sets)+fewItems)+" to its rules")
	}
	if w.Denials != nil {
		steps = append(steps, "remove "+Enumerate(w.Denials, fewItems))
	}
	return strings.Join(steps, ", and ")
}

// Enumerate writes "a, b and c". Of a long list it gives only the first most, as in "a, b and 7 more".
func Enumerate(words []string, most int) string {
	if len(words) > most+1 {
		words = append(words[:most:most], fmt.Sprintf("%d more", len(words)-most))
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}
