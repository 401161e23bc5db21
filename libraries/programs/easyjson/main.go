// Reads and writes as the code that easyjson and msgp generate does.
package main

import (
	"fmt"

	"github.com/mailru/easyjson/jlexer"
	"github.com/mailru/easyjson/jwriter"
	"github.com/tinylib/msgp/msgp"
)

func main() {
	in := jlexer.Lexer{Data: []byte(`{"name": "a\tb", "size": 2.5e3}`)}
	var out jwriter.Writer
	for in.Delim('{'); !in.IsDelim('}'); in.WantComma() {
		key := in.UnsafeFieldName(false)
		if in.WantColon(); key == "name" {
			out.String(in.String())
		} else {
			out.Float64(in.Float64())
		}
	}
	text, err := out.BuildBytes()
	fmt.Println(string(text), err, in.Error())

	packed, err := msgp.AppendIntf(nil, map[string]any{"k": []any{1, "two", 3.5}})
	value, _, _ := msgp.ReadIntfBytes(packed)
	fmt.Printf("%x %v %v %s\n", packed, value, err, msgp.UnsafeString(msgp.UnsafeBytes("view")))
}
