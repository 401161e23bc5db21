// Templates call the methods of the plugin's types and of the library's.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	html "html/template"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"text/template"
	"time"
)

type (
	cart struct {
		Items []item
		Tags  tags
		At    time.Time
		time.Duration
	}
	item       struct{ Price int }
	tags       map[string]int
	level      int
	box[T any] struct{ value T }
)

func (c cart) Count() int              { return len(c.Items) }
func (c *cart) First() *item           { return &c.Items[0] }
func (c cart) Fail() (int, error)      { return 0, errors.New("no stock") }
func (c cart) Join(s ...string) string { return strings.Join(s, "+") }
func (c cart) Level() level            { return 2 }
func (i *item) Times(n int) int        { return i.Price * n }
func (t tags) Count() int              { return len(t) }
func (l level) String() string         { return "level" + fmt.Sprint(int(l)) }
func (b box[T]) Get() T                { return b.value }

type result struct{}

func (result) Name() string { return "result" }

func show(text string, data any) {
	funcs := template.FuncMap{"make": func() result { return result{} }}
	err := template.Must(template.New("").Funcs(funcs).Parse(text)).Execute(os.Stdout, data)
	fmt.Println(" |", err)
}

func main() {
	c := cart{[]item{{3}, {4}}, tags{"Count": 9, "b": 1}, time.Unix(86400, 0).UTC(), time.Hour}
	show(`{{.Count}} {{.Tags.Count}} {{.Tags.b}} {{.Join "a" "b"}} {{.Level}} {{.Minutes}}`, c)
	show(`{{.First.Times 2}} {{range .Items}}{{.Times 10}} {{end}}`, &c)
	show(`{{.First}}`, c)
	show(`{{.Fail}}`, c)
	show(`{{.Missing}}`, c)
	show(`{{.At.Format "2006-01-02"}} {{.At.Month.String}} {{(.At.Add .Duration).Hour}} {{.At.Location.String}}`, c)
	show(`{{.Get.Year}} {{make.Name}}`, box[time.Time]{c.At})
	show(`{{.Count}}`, struct{ tags }{c.Tags})

	address, _ := url.Parse("http://a.example:80/c?q=1")
	show(`{{.U.Hostname}} {{.U.Query.Get "q"}} {{.D.Seconds}}`, map[string]any{"U": address, "D": time.Minute})
	show(`{{.A.Error}} {{.B.Unwrap.Error}} {{.M.IsDir}}`, map[string]any{
		"A": errors.New("plain"), "B": &fs.PathError{Err: fs.ErrClosed}, "M": fs.ModeDir,
	})

	var decoded any
	decoder := json.NewDecoder(strings.NewReader(`{"N": 12}`))
	decoder.UseNumber()
	fmt.Println(decoder.Decode(&decoded))
	show(`{{.N.Int64}}`, decoded)

	fmt.Println(html.Must(html.New("").Parse(`<b>{{.Join "<" ">"}} {{.At.Year}}</b>`)).Execute(os.Stdout, c))
}
