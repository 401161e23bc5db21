// Methods of the library's types, found and called by name.
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func call(x any, name string, args ...any) (out any) {
	defer func() {
		if r := recover(); r != nil {
			fmt.Println(name, "panics:", r)
		}
	}()
	var in []reflect.Value
	for _, a := range args {
		in = append(in, reflect.ValueOf(a))
	}
	v := reflect.ValueOf(x)
	out = v.MethodByName(name).Call(in)[0].Interface()
	fmt.Println(v.Type(), v.NumMethod(), name, out)
	return out
}

func main() {
	call(call(time.Unix(0, 0).UTC(), "Weekday"), "String")
	call(big.NewInt(5), "Lsh", big.NewInt(1), uint(70))
	call(regexp.MustCompile("a+"), "FindString", "baab")
	call(bytes.NewBufferString("abc"), "Len")
	call(errors.New("plain"), "Error")
	call(call(fmt.Errorf("w: %w", errors.New("inner")), "Unwrap"), "Error")
	call(errors.Join(errors.New("a")), "Unwrap")
	_, err := strconv.Atoi("x")
	call(err, "Unwrap")
	_, err = url.Parse(":")
	call(err, "Timeout")
	call(sha256.New(), "Size")
	call(sha256.New(), "MarshalBinary")
	call(context.WithValue(context.Background(), 1, 2), "Value", 1)
	call(context.Background(), "String")
	d := json.NewDecoder(strings.NewReader("12"))
	d.UseNumber()
	var n any
	_ = d.Decode(&n)
	call(n, "Int64")
	call(reflect.TypeOf(1), "Name")
	call(reflect.ValueOf(1), "Int")

	// Only the first is wanted as a function of its receiver.
	weekday, _ := reflect.TypeFor[time.Time]().MethodByName("Weekday")
	add, _ := reflect.TypeFor[time.Time]().MethodByName("Add")
	fmt.Println(weekday.Func.Interface().(func(time.Time) time.Weekday)(time.Time{}), add.Type, add.Type == reflect.TypeOf(time.Time.Add))
}
