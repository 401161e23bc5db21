package contract

import (
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strings"
	"unicode"
)

const prefix = "//cordon:"

// A directive is one //cordon: comment.
type directive struct {
	pos  token.Pos
	name string
	args []string
	// meant is set for a comment that only looks like a directive: it is the right text.
	meant string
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
	"service":    {onInterface, "an interface type", 0, 1, "[provided]"},
	"provide":    {onVar, "a package-level variable whose type is a service", 0, 0, ""},
	"client":     {onInterface, "an interface type", 0, 1, "[EXTENSION]"},
	"extension":  {onStruct, "a struct type", 1, 1, "NAME"},
	"expose":     {onStruct | onOtherType, "a type that is not an interface", 0, 0, ""},
	"namespace":  {onPackage | onInterface, "a package clause or a service interface", 1, 1, "NAME"},
	"concurrent": {onPackage, "the package clause of a plugin", 0, 0, ""},
	"capability": {onMethod, aboveMethod, 2, 12, "NAME EFFECT..."},
	"id":         {onMethod | onStruct, aboveMethod + ", or an event", 1, 1, "BINDING.ID"},
	"version":    {onMethod | onInterface, "a service interface or one of its methods", 1, 1, "MAJOR.MINOR"},
	"async":      {onMethod, aboveMethod, 0, 0, ""},
	"audit":      {onMethod, aboveMethod, 1, 1, strings.Join(auditLevels, "|")},
	"safety":     {onMethod, aboveMethod, 1, 1, strings.Join(safetyClasses, "|")},
	"cost":       {onMethod, aboveMethod, 1, 4, "[fixed=N] [in=N] [out=N] [calls=N]"},
	"resource":   {onMethod, aboveMethod, 1, 1, "KIND:{PARAMETER}"},
	"event":      {onStruct, "a struct type", 1, 2, "CAPABILITY [ANSWER]"},
	"chain":      {onStruct, "a struct type", 1, 1, "CAPABILITY"},
	"on":         {onFunc, "a function or a method", 0, 1, "[priority=N]"},
	"start":      {onFunc, "a function or a method", 0, 0, ""},
	"stop":       {onFunc, "a function or a method", 0, 0, ""},
	"every":      {onFunc, "a function or a method", 1, 1, "DURATION"},
	"cron":       {onFunc, "a function or a method", 1, 8, `"MINUTE HOUR DAY MONTH WEEKDAY" [ZONE]`},
	"alarm":      {onFunc, "a function or a method", 0, 0, ""},
	"http":       {onFunc | onVar, "a function, or a package-level variable that is an http.Handler", 0, 0, ""},
	"settings":   {onVar, "a package-level variable, whose value gives the defaults", 0, 0, ""},
}

var (
	names         = slices.Sorted(maps.Keys(forms))
	auditLevels   = []string{"none", "summary", "call", "resource"}
	safetyClasses = []string{"readonly", "sideeffect", "dangerous"}
)

// directives holds those of one declaration, by name.
type directives map[string]*directive

// scan returns the directives of a file, and reports those that are malformed.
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
	text, ok := strings.CutPrefix(c.Text, prefix)
	if !ok || text != strings.TrimLeftFunc(text, unicode.IsSpace) {
		d, sure := lookAlike(c)
		if sure {
			r.reportLookAlike(c, d)
			return nil
		}
		return d
	}
	words := append(wordsOf(text), "")
	d := &directive{pos: c.Pos(), name: words[0], args: words[1:max(1, len(words)-1)]}
	f, ok := forms[d.name]
	switch {
	case !ok:
		err, meant := r.Errorf(d.pos, "unknown directive //cordon:%s", d.name), ""
		if name := suggest(err, d.name, names); name != "" {
			meant = prefix + name + text[len(d.name):]
		}
		r.malformed(c, err, meant)
	case len(d.args) < f.min:
		r.malformed(c, r.usage(d, "//cordon:%s lacks an argument", d.name), "")
	case len(d.args) > f.max:
		r.malformed(c, r.usage(d, "//cordon:%s does not take %q", d.name, d.args[f.max]), "")
	default:
		return d
	}
	return nil
}

// wordsOf splits what follows the prefix, up to any remark.
func wordsOf(text string) []string {
	words := strings.Fields(text)
	if i := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "//") }); i >= 0 {
		return words[:i]
	}
	return words
}

// malformed records that a comment is no usable directive.
func (r *reader) malformed(c *ast.Comment, err Mistake, meant string) {
	r.typos = append(r.typos, Typo{c, err.err, meant})
}

func (r *reader) reportLookAlike(c *ast.Comment, d *directive) {
	err := r.Errorf(c.Pos(), "this comment is not a directive")
	err.Fix("write exactly %s", strings.Join(append([]string{prefix + d.name}, d.args...), " "))
	if strings.Contains(c.Text, "\n") {
		r.malformed(c, err, "") // the comment holds more than the directive
	} else {
		r.malformed(c, err, d.meant)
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
		if d.meant != "" {
			// Beside the real thing, it is prose about it.
			if !slices.ContainsFunc(doc.List, func(c *ast.Comment) bool { return strings.HasPrefix(c.Text, prefix+d.name) }) {
				r.reportLookAlike(c, d)
			}
			continue
		}
		if ds[d.name] != nil {
			r.Errorf(d.pos, "//cordon:%s is given twice", d.name).Fix("keep one")
			continue
		}
		ds[d.name] = d
	}
	return ds
}

func (r *reader) usage(d *directive, format string, args ...any) Mistake {
	err := r.Errorf(d.pos, format, args...)
	err.Fix("write %s", strings.TrimSpace(prefix+d.name+" "+forms[d.name].usage))
	return err
}
