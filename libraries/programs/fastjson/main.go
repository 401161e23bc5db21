// Parses, edits and prints JSON whose strings are views of the parser's buffer.
package main

import (
	"fmt"
	"strings"

	"github.com/buger/jsonparser"
	"github.com/valyala/bytebufferpool"
	"github.com/valyala/fastjson"
	"github.com/valyala/fasttemplate"
)

const order = `{"id": 17, "note": "caf\u00e9 \"to go\"", "items": [{"sku": "a", "price": 1.25}, {"sku": "b", "price": 3}]}`

func main() {
	var p fastjson.Parser
	v, err := p.Parse(order)
	v.Set("id", fastjson.MustParse(`"x\n"`))
	fmt.Println(string(v.GetStringBytes("note")), v.GetFloat64("items", "0", "price"), v, err)
	long, err := p.Parse("[" + strings.Repeat(order+",", 2000) + "0]")
	fmt.Println(len(long.GetArray()), err, fastjson.Validate(order[1:]))

	note, err := jsonparser.GetString([]byte(order), "note")
	fmt.Println(note, err)
	_, err = jsonparser.ArrayEach([]byte(order), func(item []byte, _ jsonparser.ValueType, _ int, _ error) {
		fmt.Println(jsonparser.GetUnsafeString(item, "sku"))
		fmt.Println(jsonparser.GetFloat(item, "price"))
	}, "items")
	fmt.Println(err, string(jsonparser.Delete([]byte(order), "items")))

	buf := bytebufferpool.Get()
	defer bytebufferpool.Put(buf)
	_, err = fasttemplate.New("Dear {{name}}, {{n}} items.", "{{", "}}").Execute(buf, map[string]any{"name": "Ada", "n": []byte("2")})
	fmt.Println(buf.String(), err)
}
