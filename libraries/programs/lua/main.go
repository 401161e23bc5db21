package main

import (
	"fmt"

	lua "github.com/yuin/gopher-lua"
)

func main() {
	state := lua.NewState()
	defer state.Close()
	fmt.Println(state.DoString(`local t = {3, 1, 2}; table.sort(t); result = table.concat(t, ",") .. string.format(" %.1f", 7 / 2); missing = io.open("/no-such-directory/x")`))
	fmt.Println(state.GetGlobal("result"), state.GetGlobal("missing"))
}
