// Observed is a new user's first program with otelcordon.
package main

import (
	"fmt"

	"github.com/cordon/cordon/otelcordon"
)

func main() {
	_, err := otelcordon.NewObserver()
	fmt.Println(err)
}
