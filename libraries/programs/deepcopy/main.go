// Copies and dumps values, unexported fields included.
package main

import (
	"fmt"

	"github.com/davecgh/go-spew/spew"
	"github.com/google/go-cmp/cmp"
	"github.com/jinzhu/copier"
	"github.com/mitchellh/copystructure"
)

type (
	secret int
	user   struct {
		Name  string
		Tags  map[string][]int
		pin   secret
		bytes [2]byte
	}
)

func (s *secret) String() string { return "hidden" }

func main() {
	u := user{"ada", map[string][]int{"a": {1}}, 4, [2]byte{1, 2}}
	var v user
	err := copier.CopyWithOption(&v, &u, copier.Option{DeepCopy: true})
	w, err2 := copystructure.Copy(u)
	u.Tags["a"][0]++
	fmt.Println(v, w, err, err2)
	fmt.Println(cmp.Equal(u, v, cmp.AllowUnexported(u)), cmp.Equal(&v, &user{"ada", v.Tags, 4, u.bytes}, cmp.AllowUnexported(u)))
	fmt.Print((&spew.ConfigState{Indent: " ", DisablePointerAddresses: true}).Sdump(u, &v))
}
