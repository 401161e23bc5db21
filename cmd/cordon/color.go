package main

import (
	"io"
	"os"

	"golang.org/x/term"
)

// A style is the parameters of a terminal's escape sequence for graphics.
type style string

const (
	bold   style = "1"
	red    style = "1;31"
	yellow style = "1;33"
)

// A palette says whether a stream gets colour.
type palette bool

// paletteFor gives colour to a terminal, unless the user has asked for none.
func paletteFor(w io.Writer) palette {
	f, ok := w.(*os.File)
	return palette(ok && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(f.Fd())) && enableEscapes(f))
}

// paint styles text, which must already be escaped. It starts afresh, since a plugin
// that shares the terminal may have left it in a style that hides the text.
func (p palette) paint(s style, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[0;" + string(s) + "m" + text + "\x1b[0m"
}
