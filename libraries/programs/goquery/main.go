package main

import (
	"fmt"
	"strings"

	"github.com/PuerkitoBio/goquery"
)

func main() {
	doc, err := goquery.NewDocumentFromReader(strings.NewReader(`<ul><li class=a><a href=/1>One &amp; all</a><li><a href=/2>Two</a><li class=a>Three</ul>`))
	fmt.Println(err)
	for i, item := range doc.Find("li.a, li:nth-child(2) > a").EachIter() {
		fmt.Println(i, item.Text(), item.AttrOr("href", "-"))
	}
	doc.Find("a").SetAttr("rel", "nofollow").Last().Remove()
	fmt.Println(doc.Html())
}
