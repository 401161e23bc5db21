// Package small is a plugin that imports fmt and strings.
package small

import (
	"fmt"
	"strings"
)

// Greet returns the length of a greeting.
func Greet(n int) int {
	return len(fmt.Sprintf("hello %s #%d", strings.ToUpper("world"), n))
}
