package fips140

import "github.com/cordon/cordon/internal/guest/rt"

func fatal(message string) { rt.Fatal(message) }
