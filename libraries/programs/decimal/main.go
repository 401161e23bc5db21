package main

import (
	"encoding/json"
	"fmt"

	"github.com/shopspring/decimal"
)

func main() {
	var order struct{ Price, Rate decimal.Decimal }
	err := json.Unmarshal([]byte(`{"Price": "136.02", "Rate": 0.08875}`), &order)
	total := order.Price.Mul(decimal.NewFromInt(3)).Mul(order.Rate.Add(decimal.NewFromFloat(1)))
	fmt.Println(total, total.RoundBank(2), total.Div(decimal.NewFromInt(7)), total.StringFixed(1), total.InexactFloat64(), err)
	ln, err := total.Ln(30)
	text, _ := json.Marshal(order)
	fmt.Println(ln, total.Pow(decimal.NewFromInt(20)), string(text), err)
}
