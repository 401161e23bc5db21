// What a kernel has of packages runtime and runtime/debug.
package main

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
)

type T struct{}

func (T) Method() {}

func plain()            {}
func tabled()           {}
func name(f any) string { return runtime.FuncForPC(reflect.ValueOf(f).Pointer()).Name() }

var table = []func(){tabled}

//go:noinline
func adder(n int) func(int) int {
	return func(x int) int { fmt.Println("called"); return x + n }
}

func place(f any) string {
	fn := runtime.FuncForPC(reflect.ValueOf(f).Pointer())
	file, line := fn.FileLine(fn.Entry())
	return fmt.Sprint(path.Base(file), ":", line)
}

func values() {
	type named func(int) int
	add, text := adder(1), new(strings.Builder)
	fmt.Println(name(add), name(named(add)), name(T{}.Method), name(text.Len), name(reflect.ValueOf(T{}).Method(0).Interface()))
	fmt.Println(reflect.ValueOf(add).Pointer() == reflect.ValueOf(adder(2)).Pointer(), reflect.ValueOf(named(nil)).Pointer())
	fmt.Println(place(add), place(name), add(2))
}

func main() {
	values()
	pc, _, _, _ := runtime.Caller(0)
	fmt.Println(name(plain), name(table[0]), name(strings.ToUpper), name(T.Method), name(func() {}))
	fmt.Println(runtime.FuncForPC(pc).Name(), runtime.FuncForPC(pc-1).Name(), runtime.FuncForPC(0) == nil, runtime.FuncForPC(8) == nil)

	debug.SetGCPercent(50)
	debug.SetMemoryLimit(1 << 40)
	debug.FreeOSMemory()
	fmt.Println(debug.SetGCPercent(-5), debug.SetGCPercent(100), debug.SetMemoryLimit(-1), debug.SetMemoryLimit(-1))

	// This would use all the fuel if each chunk copied the text so far.
	fmt.Println(len(strings.Repeat("ab", 16<<20)))
}
