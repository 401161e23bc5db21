package main

import (
	"fmt"
	"os"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

func main() {
	const text = "# Title &copy;\n\n| a | b |\n|---|--:|\n| *x* | ~~y~~ |\n\n- [x] see https://host.invalid[^1]\n\n[^1]: A note.\n"
	fmt.Println(goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Convert([]byte(text), os.Stdout))
}
