package service

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"html/template"
)

var invoicePage = template.Must(template.New("invoice").Funcs(template.FuncMap{"money": money}).Parse(`
{{define "line"}}<tr><td><a href="/products?name={{.Name}}">{{.Name}}</a><td>{{.Quantity}}<td>{{money .Total}}{{if gt .Quantity 10}} <em>bulk</em>{{end}}{{end}}
<h1>Invoice {{printf "%06d" .Number}} for {{.Customer}}</h1>
<table>{{range .Lines}}{{template "line" .}}{{end}}</table>
{{with .Note}}<p title="{{.}}">{{.}}</p>{{else}}<p>No note</p>{{end}}
`))

type invoice struct {
	Number         int
	Customer, Note string
	Lines          []line
}

type line struct {
	Name            string
	Quantity, Cents int
}

func (l line) Total() int { return l.Quantity * l.Cents }

func money(cents int) string { return fmt.Sprintf("$%d.%02d", cents/100, cents%100) }

// Template renders n invoices with html/template, and returns their total length plus a hash of the last.
func Template(n int) int {
	data := invoice{Customer: "Babbage & Sons", Note: `Leave at the "blue" door <rear>`, Lines: []line{
		{"bolt M4", 12, 25}, {"nut M4", 24, 12}, {`spanner 3/8"`, 1, 1750}, {"oil & rag", 2, 499}, {"gear", 40, 310},
	}}
	var page bytes.Buffer
	sum := 0
	for data.Number = range n {
		page.Reset()
		if err := invoicePage.Execute(&page, data); err != nil {
			panic(err)
		}
		sum += page.Len()
	}
	last := fnv.New32a()
	last.Write(page.Bytes())
	return sum + int(last.Sum32())
}
