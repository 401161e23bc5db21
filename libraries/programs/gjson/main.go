// Queries JSON by casting the headers of strings, and edits it in place.
package main

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const team = `{"lead": {"name": "Ada", "age": 36}, "staff": [{"name": "Bo\u00eb", "age": 51}, {"name": "Cy", "age": 19}]}`

func main() {
	for _, path := range []string{"lead.name", "staff.#(age>40).name", "staff.#.age", "staff|@reverse|0", "lead|@pretty", "none"} {
		text, bytes := gjson.Get(team, path), gjson.GetBytes([]byte(team), path)
		fmt.Println(text, text.Index, text.Indexes, text.Path(team), bytes.Raw, bytes.Str)
	}
	data := []byte(team)
	_, err := sjson.SetBytesOptions(data, "lead.name", "Eve", &sjson.Options{Optimistic: true, ReplaceInPlace: true})
	fmt.Println(string(data), err)
	fmt.Println(sjson.Delete(team, "staff.0"))

	// This fits the default fuel only if a view takes constant time.
	long, sum := []byte("["+team+strings.Repeat(","+team, 20000)+"]"), 0
	for range 20000 {
		sum += int(gjson.GetBytes(long, "0.lead.age").Int())
	}
	fmt.Println(sum)
}
