package main

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/cordon/cordon/internal/diag"
)

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// plainText returns w, with a plugin's control characters escaped if it is a terminal.
func plainText(w io.Writer) io.Writer {
	if isTerminal(w) {
		return escaper{w}
	}
	return w
}

// An escaper lets through only text, tabs and newlines.
type escaper struct{ w io.Writer }

func (e escaper) Write(p []byte) (int, error) {
	var b strings.Builder
	for text := string(p); text != ""; {
		i := strings.IndexAny(text, "\t\n")
		if i < 0 {
			b.WriteString(diag.Escape(text))
			break
		}
		b.WriteString(diag.Escape(text[:i]) + text[i:i+1])
		text = text[i+1:]
	}
	_, err := io.WriteString(e.w, b.String())
	return len(p), err
}
