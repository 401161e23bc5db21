// Validation rules that find fields by their addresses.
package main

import (
	"fmt"

	validation "github.com/go-ozzo/ozzo-validation/v4"
	"github.com/go-ozzo/ozzo-validation/v4/is"
)

type address struct {
	Street string `json:"street"`
	Zip    string
}

func (a address) Validate() error {
	return validation.ValidateStruct(&a, validation.Field(&a.Street, validation.Required, validation.Length(5, 50)), validation.Field(&a.Zip, is.Digit))
}

type customer struct {
	Email string
	Age   int
	Homes []address
}

func main() {
	c := customer{"nobody", 3, []address{{"Main Street", "123"}, {"x", "a"}}}
	fmt.Println(validation.ValidateStruct(&c, validation.Field(&c.Email, is.EmailFormat), validation.Field(&c.Age, validation.Min(18)), validation.Field(&c.Homes)))
}
