package rand

import "github.com/cordon/cordon/internal/guest/rt"

func fatal(message string) { rt.Fatal(message) }
