package contract

import (
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strings"
)

// A directive is one //cordon: comment.
type directive struct {
	pos  token.Pos
	name string
	args []string
}

// A place is a set of the kinds of declaration that can carry directives.
type place uint8

const (
	onPackage place = 1 << iota
	onInterface
	onStruct
	onOtherType
	onMethod
	onFunc
	onVar
)

// A form says where a directive may stand and what follows it.
type form struct {
	place    place
	where    string
	min, max int
	usage    string
}

const aboveMethod = "a method of a service interface"

var forms = map[string]form{
	"service":    {onInterface, "an interface type", 0, 0, ""},
	"client":     {onInterface, "an interface type", 0, 1, "[EXTENSION]"},
	"extension":  {onStruct, "a struct type", 1, 1, "NAME"},
	"expose":     {onStruct | onOtherType, "a type that is not an interface", 0, 0, ""},
	"namespace":  {onPackage | onInterface, "a package clause or a service interface", 1, 1, "NAME"},
	"capability": {onMethod, aboveMethod, 2, 12, "NAME EFFECT..."},
	"id":         {onMethod | onStruct, aboveMethod + ", or an event", 1, 1, "BINDING.ID"},
	"version":    {onMethod | onInterface, "a service interface or one of its methods", 1, 1, "MAJOR.MINOR"},
	"async":      {onMethod, aboveMethod, 0, 0, ""},
	"audit":      {onMethod, aboveMethod, 1, 1, strings.Join(auditLevels, "|")},
	"safety":     {onMethod, aboveMethod, 1, 1, strings.Join(safetyClasses, "|")},
	"cost":       {onMethod, aboveMethod, 1, 4, "[fixed=N] [in=N] [out=N] [calls=N]"},
	"resource":   {onMethod, aboveMethod, 1, 1, "KIND:{PARAMETER}"},
	"event":      {onStruct, "a struct type", 1, 2, "CAPABILITY [ANSWER]"},
	"on":         {onFunc, "a function or a method", 0, 1, "[priority=N]"},
	"start":      {onFunc, "a function or a method", 0, 0, ""},
	"stop":       {onFunc, "a function or a method", 0, 0, ""},
	"settings":   {onVar, "a package-level variable, whose value gives the defaults", 0, 0, ""},
}

var (
	auditLevels   = []string{"none", "summary", "call", "resource"}
	safetyClasses = []string{"readonly", "sideeffect", "dangerous"}
)

// directives holds those of one declaration, by name.
type directives map[string]*directive

// scan returns the well-formed directives of a file, and reports the others.
func (r *reader) scan(file *ast.File) map[*ast.Comment]*directive {
	found := map[*ast.Comment]*directive{}
	for _, group := range file.Comments {
		for _, c := range group.List {
			if d := r.parse(c); d != nil {
				found[c] = d
			}
		}
	}
	return found
}

func (r *reader) parse(c *ast.Comment) *directive {
	text, ok := strings.CutPrefix(c.Text, "//cordon:")
	if !ok || text != strings.TrimLeft(text, " \t") {
		r.lookAlike(c)
		return nil
	}
	text, _, _ = strings.Cut(text, " //")
	words := strings.Fields(text)
	if len(words) == 0 {
		words = []string{""}
	}
	d := &directive{pos: c.Pos(), name: words[0], args: words[1:]}
	f, ok := forms[d.name]
	switch {
	case !ok:
		suggest(r.Errorf(d.pos, "unknown directive //cordon:%s", d.name), d.name, slices.Sorted(maps.Keys(forms)))
	case len(d.args) < f.min:
		r.usage(d, "//cordon:%s lacks an argument", d.name)
	case len(d.args) > f.max:
		r.usage(d, "//cordon:%s does not take %q", d.name, d.args[f.max])
	default:
		return d
	}
	// Later complaints about the declaration would only be echoes of this one.
	r.malformed = true
	return nil
}

// lookAlike reports a comment that was surely meant as a directive, but is not one to Go's tools.
func (r *reader) lookAlike(c *ast.Comment) {
	text := strings.TrimSuffix(c.Text[len("//"):], "*/")
	prefix, rest, ok := strings.Cut(text, ":")
	if !ok || distance(strings.ToLower(strings.TrimSpace(prefix)), "cordon") > 1 {
		return
	}
	words := strings.Fields(rest)
	if len(words) == 0 {
		return
	}
	// With a space on both sides of the prefix it may well be prose.
	if prefix[0] == ' ' && rest[0] == ' ' && len(words) > 1 {
		return
	}
	if _, ok := forms[words[0]]; ok {
		r.Errorf(c.Pos(), "this comment is not a directive").Fix("write exactly //cordon:%s", strings.Join(words, " "))
		r.malformed = true
	}
}

// take removes from pending the directives in a declaration's comment.
func (r *reader) take(pending map[*ast.Comment]*directive, doc *ast.CommentGroup, at place) directives {
	ds := directives{}
	if doc == nil {
		return ds
	}
	for _, c := range doc.List {
		d := pending[c]
		if d == nil || forms[d.name].place&at == 0 {
			continue
		}
		delete(pending, c)
		if ds[d.name] != nil {
			r.Errorf(d.pos, "//cordon:%s is given twice", d.name).Fix("keep one")
			continue
		}
		ds[d.name] = d
	}
	return ds
}

func (r *reader) usage(d *directive, format string, args ...any) {
	r.Errorf(d.pos, format, args...).Fix("write %s", strings.TrimSpace("//cordon:"+d.name+" "+forms[d.name].usage))
}

// suggest gives err a remedy for a word that is not among the choices.
func suggest(err Mistake, word string, choices []string) {
	best, least := "", min(3, len(word)/2+1)
	for _, choice := range choices {
		if d := distance(strings.ToLower(word), strings.ToLower(choice)); d < least {
			best, least = choice, d
		}
	}
	if best != "" {
		err.Fix("did you mean %s?", best)
	} else {
		err.Fix("use one of %s", strings.Join(choices, ", "))
	}
}

// distance counts the insertions, deletions, changes and swaps of bytes that
// turn a into b. It gives up on words whose lengths are far apart.
func distance(a, b string) int {
	if gap := max(len(a)-len(b), len(b)-len(a)); gap > 3 {
		return gap
	}
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			change := d[i-1][j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			d[i][j] = min(change, d[i-1][j]+1, d[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}
