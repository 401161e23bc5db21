package main

import (
	"fmt"

	"github.com/gobwas/glob"
)

func main() {
	for _, pattern := range []string{"*.github.com", "api.**", "?at", "[!a-c]at", "{cat,bat,[fr]at}", "[a-"} {
		g, err := glob.Compile(pattern, '.')
		if err != nil {
			fmt.Println(pattern, err)
			continue
		}
		for _, s := range []string{"api.github.com", "a.b.github.com", "cat", "rat", "ät"} {
			fmt.Print(g.Match(s), " ")
		}
		fmt.Println(pattern)
	}
}
