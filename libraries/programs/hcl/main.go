// HashiCorp's configuration language, decoded into structs.
package main

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsimple"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

type config struct {
	Mode     string `hcl:"mode"`
	Services []struct {
		Name  string            `hcl:"name,label"`
		Ports []int             `hcl:"ports"`
		Env   map[string]string `hcl:"env,optional"`
	} `hcl:"service,block"`
}

const source = `mode = upper("${stage}-mode")
service "web" {
  ports = [for p in [80, 443] : p + 8000]
  env   = { A = "1" }
}`

func main() {
	ctx := &hcl.EvalContext{Variables: map[string]cty.Value{"stage": cty.StringVal("prod")}, Functions: map[string]function.Function{"upper": stdlib.UpperFunc}}
	var c config
	fmt.Println(hclsimple.Decode("a.hcl", []byte(source), ctx, &c), c)
	fmt.Println(hclsimple.Decode("a.hcl", []byte("mode = nope"), ctx, &c))
}
