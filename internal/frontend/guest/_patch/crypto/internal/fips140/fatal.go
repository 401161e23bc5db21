package fips140

import "github.com/cordon/cordon/internal/frontend/guest/rt"

func fatal(message string) { rt.Fatal(message) }
