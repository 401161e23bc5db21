package irtext

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	tokEnd    tokenKind = iota // of the line
	tokName                    // perhaps qualified, quoted in part, or ending in ~n
	tokNumber                  // anything that begins like one
	tokString
	tokIndex // #n, which stands for a table's entry whether or not there is one
	tokPunct
)

type token struct {
	kind tokenKind
	text string
}

func (t token) String() string {
	if t.kind == tokEnd {
		return "the end of the line"
	}
	return t.text
}

// tokenPattern has a group for punctuation, and then one for each other kind.
var tokenPattern = regexp.MustCompile(`^(?:(<-chan\b|chan<-|\.\.\.|[][(){}=,;:*&@|.])` +
	`|((?:[\pL_$]|'[^']*')(?:[\pL\p{Nd}_$.]|'[^']*')*(?:~\d+)?)` +
	`|(-?\d(?:[eE][-+]|[\w.])*)` +
	`|("(?:[^"\\]|\\.)*"|` + "`[^`]*`)" +
	`|(#\d+))`)

// A line is a cursor in the tokens of one line.
type line struct {
	number int
	tokens []token
}

// A syntaxError is the panic that ends a parse.
type syntaxError struct {
	line    int
	message string
}

func (l *line) failf(format string, args ...any) {
	panic(syntaxError{l.number, fmt.Sprintf(format, args...)})
}

// scan returns the lines that have tokens.
func scan(text string) []line {
	var lines []line
	for i, rest := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		l := line{number: i + 1}
		for {
			rest = strings.TrimLeft(rest, " \t\r")
			if rest == "" || strings.HasPrefix(rest, "//") {
				break
			}
			m := tokenPattern.FindStringSubmatch(rest)
			if m == nil {
				l.failf("cannot read %.20q", rest)
			}
			kind := tokPunct
			for k := tokName; k <= tokIndex; k++ {
				if m[k+1] != "" {
					kind = k
				}
			}
			l.tokens = append(l.tokens, token{kind, m[0]})
			rest = rest[len(m[0]):]
		}
		if len(l.tokens) > 0 {
			lines = append(lines, l)
		}
	}
	return lines
}

func (l *line) ahead(n int) token {
	if n >= len(l.tokens) {
		return token{}
	}
	return l.tokens[n]
}

func (l *line) peek() token { return l.ahead(0) }

func (l *line) next() token {
	t := l.peek()
	l.tokens = l.tokens[min(1, len(l.tokens)):]
	return t
}

// accept skips the next token if it is text.
func (l *line) accept(text string) bool {
	if l.peek().text != text {
		return false
	}
	l.next()
	return true
}

func (l *line) expect(text string) {
	if !l.accept(text) {
		l.failf("found %v, and expected %s", l.peek(), text)
	}
}

func (l *line) take(kind tokenKind, what string) string {
	if l.peek().kind != kind {
		l.failf("found %v, and expected %s", l.peek(), what)
	}
	return l.next().text
}

func (l *line) finish() { l.take(tokEnd, "the end of the line") }

func (l *line) str() string { return l.unquote(l.take(tokString, "a string")) }

func (l *line) unquote(quoted string) string {
	s, err := strconv.Unquote(quoted)
	if err != nil {
		l.failf("%s is not a string", quoted)
	}
	return s
}

// integer reads a signed or unsigned number, and gives its 64 bits.
func (l *line) integer() uint64 { return l.parseInt(l.take(tokNumber, "a number")) }

func (l *line) parseInt(text string) uint64 {
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return uint64(n)
	}
	n, err := strconv.ParseUint(text, 0, 64)
	if err != nil {
		l.failf("%s is not an integer", text)
	}
	return n
}

// index reads a #n, if one is next.
func (l *line) index() (uint64, bool) {
	if l.peek().kind != tokIndex {
		return 0, false
	}
	return l.parseInt(l.next().text[1:]), true
}

// each reads items, and the separators between them, up to a closing token.
func (l *line) each(separator, closer string, item func()) {
	for !l.accept(closer) {
		item()
		if l.peek().text != closer {
			l.expect(separator)
		}
	}
}

// plain removes the quotes from a name.
func (l *line) plain(name string) string {
	parts := strings.Split(name, "'")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = l.unquote(`"` + parts[i] + `"`)
	}
	return strings.Join(parts, "")
}

// word reads a name that belongs to no package.
func (l *line) word() string { return l.plain(l.take(tokName, "a name")) }

var plainName = regexp.MustCompile(`^[\pL_$][\pL\p{Nd}_$.]*$`)

// quote writes a name as one token, of printable characters.
func quote(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	quoted := strconv.Quote(name)
	return "'" + strings.ReplaceAll(quoted[1:len(quoted)-1], "'", `\x27`) + "'"
}
