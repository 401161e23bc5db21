// Package index lists what an access rule can match, for a host that has no Go toolchain.
//
// There is a file for each Go release that can build plugins, with what the earlier
// ones lack. A line is a prefix and then the names that follow it after a dot, or
// after a ">" the types that it stands for or embeds. The package's test writes the files.
package index

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
)

//go:embed *.txt
var files embed.FS

// An Index is the symbols that plugin code can take from the library and the SDK, and their externs.
type Index struct {
	// Symbols are in order. An extern's has the prefix "extern:".
	Symbols []string
	// Declarers has, for an alias or a struct, the types under whose names the verifier sees it or its promoted members.
	Declarers map[string][]string
}

// Load returns the index for all releases.
func Load() *Index {
	x := &Index{Declarers: map[string][]string{}}
	names, _ := fs.Glob(files, "*.txt") // they are embedded
	for _, name := range names {
		text, _ := files.ReadFile(name)
		x.add(string(text))
	}
	slices.Sort(x.Symbols)
	return x
}

func (x *Index) add(text string) {
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		for _, word := range words[1:] {
			if declarer, ok := strings.CutPrefix(word, ">"); ok {
				x.Declarers[words[0]] = append(x.Declarers[words[0]], declarer)
			} else {
				x.Symbols = append(x.Symbols, words[0]+"."+word)
			}
		}
	}
}
