// Package doctest follows a tutorial as its reader would, so that the page cannot go stale.
//
// [Follow] takes the fenced blocks of a Markdown page in order. What follows the
// opening fence says what to do with each:
//
//	go file=a/b.go    writes a file, in any language, relative to the current directory
//	go append=a/b.go  adds to a file
//	console           runs each line that begins with "$ " in bash
//	sh untested       nothing; a block with none of these marks is an error
//
// The lines beneath a command are all that it prints, on both streams. There, "..." stands
// for any text within a line, or alone on a line for any number of lines, and the width of
// white space does not count. A command must succeed, unless it ends in "# exits N".
// Only the current directory carries over to the next command.
package doctest

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A step writes a file or runs a command.
type step struct {
	line int

	file   string
	append bool

	command string
	status  int

	// text is the file's content, or what the command prints.
	text string
}

var exits = regexp.MustCompile(`# exits (\d+)$`)

func parse(page string) (steps []step, err error) {
	lines := strings.Split(strings.ReplaceAll(page, "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		info, opens := strings.CutPrefix(strings.TrimLeft(lines[i], " "), "```")
		if !opens {
			continue
		}
		start := i + 1
		for i++; i < len(lines) && lines[i] != "```"; {
			i++
		}
		if i == len(lines) {
			return nil, fmt.Errorf("%d: the block is indented or has no end", start)
		}
		body := lines[start:i]
		_, mark, _ := strings.Cut(info, " ")
		switch verb, file, _ := strings.Cut(mark, "="); {
		case mark == "untested":
		case file != "" && (verb == "file" || verb == "append"):
			steps = append(steps, step{line: start, file: file, append: verb == "append", text: strings.Join(body, "\n") + "\n"})
		case info == "console" && len(body) > 0 && strings.HasPrefix(body[0], "$ "):
			steps = append(steps, session(start+1, body)...)
		default:
			return nil, fmt.Errorf("%d: the block is no console session, and has no mark file=, append= or untested", start)
		}
	}
	return steps, nil
}

// session returns the commands of a console block, whose first line is one.
func session(first int, lines []string) (steps []step) {
	for i, line := range lines {
		command, ok := strings.CutPrefix(line, "$ ")
		if !ok {
			steps[len(steps)-1].text += line + "\n"
			continue
		}
		s := step{line: first + i, command: command}
		if m := exits.FindStringSubmatch(command); m != nil {
			s.status, _ = strconv.Atoi(m[1])
		}
		steps = append(steps, s)
	}
	return steps
}

// matches reports whether a command's output is what the page shows.
func matches(shown, output string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(squeeze(shown)) {
		if line == "...\n" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, `.*`))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(squeeze(output))
}

// squeeze drops empty lines, and leaves one space between words.
func squeeze(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			b.WriteString(strings.Join(words, " ") + "\n")
		}
	}
	return b.String()
}
