// Package gob counts on initializers whose variables nothing reads.
package main

import (
	"bytes"
	"encoding/gob"
	"fmt"
)

type record struct {
	Name  string
	Sizes []float64
	Extra map[string]any
}

func main() {
	var wire bytes.Buffer
	err := gob.NewEncoder(&wire).Encode(record{"a", []float64{1.5}, map[string]any{"n": 1}})
	fmt.Printf("%x %v\n", wire.Bytes(), err)
	var got record
	err = gob.NewDecoder(&wire).Decode(&got)
	fmt.Println(got, err)
}
