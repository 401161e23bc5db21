package main

import (
	"encoding/json"
	"fmt"
)

// Each level holds frames of functions that are large, but mostly for other kinds of value.
func main() {
	var arrays, maps any = 1, 1
	for range 10000 {
		arrays = [1]any{arrays}
	}
	for range 5000 {
		maps = map[string]any{"k": maps}
	}
	text, err := json.Marshal(maps)
	println(len(fmt.Sprint(arrays)), len(fmt.Sprint(maps)), len(text), err == nil)
}
