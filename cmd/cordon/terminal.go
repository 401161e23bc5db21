package main

import (
	"io"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/cordon/cordon/internal/diag"
)

// A terminalGuard keeps a plugin from giving orders to a terminal, which may set the
// clipboard or type a reply into the shell. Text, colours and moves within a line pass.
type terminalGuard struct {
	w io.Writer
	// held is the start of a character or a colour that the next write may complete.
	held []byte
}

var (
	wholeColor   = regexp.MustCompile(`^\x1b\[[0-9;:]{0,64}m`)
	partialColor = regexp.MustCompile(`^\x1b(\[[0-9;:]{0,64})?$`)
)

func (g *terminalGuard) Write(p []byte) (int, error) {
	text := append(g.held, p...)
	out := make([]byte, 0, len(text))
	for len(text) > 0 && utf8.FullRune(text) && (text[0] != '\x1b' || !partialColor.Match(text)) {
		r, n := utf8.DecodeRune(text)
		safe := !unicode.IsControl(r) && (r != utf8.RuneError || n > 1)
		switch r {
		case '\t', '\n', '\r', '\b':
			safe = true
		case '\x1b':
			if color := wholeColor.Find(text); color != nil {
				safe, n = true, len(color)
			}
		}
		if safe {
			out = append(out, text[:n]...)
		} else {
			out = append(out, diag.Escape(string(text[:n]))...)
		}
		text = text[n:]
	}
	g.held = append([]byte(nil), text...)
	if _, err := g.w.Write(out); err != nil {
		return 0, err
	}
	return len(p), nil
}

// console returns where a plugin's output goes. A file or a pipe gets it byte for byte.
func (a *app) console() (stdout, stderr io.Writer) {
	stdout, stderr = a.stdout, a.stderr
	if isTerminal(a.stdout) {
		stdout = &terminalGuard{w: stdout}
	}
	if isTerminal(a.stderr.w) {
		stderr = &terminalGuard{w: stderr}
	}
	return stdout, stderr
}
