package main

import (
	"fmt"
	"os"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

func main() {
	const text = `{{ .name | upper | repeat 2 }} {{ list 3 1 2 | sortAlpha | join "," }} {{ dict "a" 1 | toJson }} {{ "x" | sha256sum | trunc 8 }} {{ semverCompare ">1.2" "1.3.0" }} {{ addf 1.5 2 }}` + "\n"
	fmt.Println(template.Must(template.New("").Funcs(sprig.TxtFuncMap()).Parse(text)).Execute(os.Stdout, map[string]any{"name": "ada"}))
}
