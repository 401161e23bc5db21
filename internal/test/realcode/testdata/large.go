package main

import (
	"crypto/sha512"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
)

func main() {
	var v map[string]float32
	err := json.Unmarshal([]byte(`{"a": 1.5}`), &v)
	text, _ := json.Marshal(v)
	x := float64(v["a"])
	fmt.Println(err, regexp.MustCompile(`\d+`).FindAll(text, -1), sha512.Sum512(text))
	fmt.Println(new(big.Int).Exp(big.NewInt(3), big.NewInt(99), nil), math.Pow(x, x), math.Ceil(x), min(x, 2), max(v["a"], 1))
}
