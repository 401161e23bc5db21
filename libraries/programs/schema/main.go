// Form values to a struct, and back.
package main

import (
	"fmt"
	"net/url"
	"time"

	"github.com/gorilla/schema"
)

type form struct {
	Name   string `schema:"name,required"`
	Age    *int   `schema:"age"`
	Tags   []string
	When   time.Time `schema:"when"`
	Phones []struct{ Label, Number string }
}

func main() {
	values, _ := url.ParseQuery("name=Ada&age=36&Tags=a&Tags=b&when=2020-01-02T03:04:05Z&Phones.1.Label=home")
	var f form
	fmt.Println(schema.NewDecoder().Decode(&f, values), f.Name, *f.Age, f.Tags, f.When, f.Phones)
	fmt.Println(schema.NewDecoder().Decode(new(form), url.Values{"name": {"x"}, "age": {"old"}}))
	out := url.Values{}
	fmt.Println(schema.NewEncoder().Encode(struct{ A []int }{[]int{1, 2}}, out), out.Encode())
}
