package main

import (
	"io"
	"strings"
	"testing"
)

func TestTerminalGuard(t *testing.T) {
	const harmless = "a\tb\r\n\b\u00e9\U0001F469\u200d\U0001F4BB\ufffd \x1b[1;38:5:9mred\x1b[m."
	for text, want := range map[string]string{
		harmless:                 harmless,
		"\x1b]52;c;aGk=\a.":      `\x1b]52;c;aGk=\a.`,
		"\x1b[6n\x1b\x1b[2J":     `\x1b[6n\x1b\x1b[2J`,
		"\x1b[>4;2m":             `\x1b[>4;2m`,
		"\u009b6n\x9b6n\x05\x7f": `\u009b6n\x9b6n\x05\x7f`,
		"\xe2\x1b[6n":            `\xe2\x1b[6n`,

		"\x1b[" + strings.Repeat("1", 99) + "m": `\x1b[` + strings.Repeat("1", 99) + "m",
	} {
		// Where the writes end makes no difference.
		for size := 1; size <= len(text); size++ {
			var got strings.Builder
			g := &terminalGuard{w: &got}
			for rest := text; rest != ""; rest = rest[min(size, len(rest)):] {
				if _, err := io.WriteString(g, rest[:min(size, len(rest))]); err != nil {
					t.Fatal(err)
				}
			}
			if got.String() != want {
				t.Errorf("%q in writes of %d: got %q, want %q", text, size, got.String(), want)
			}
		}
	}
}
