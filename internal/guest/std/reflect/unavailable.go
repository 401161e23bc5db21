package reflect

// The rest of Go's API. A build that reaches one of these functions is refused.

type SelectDir int

const (
	SelectSend SelectDir = 1 + iota
	SelectRecv
	SelectDefault
)

type SelectCase struct {
	Dir        SelectDir
	Chan, Send Value
}

func ArrayOf(int, Type) Type                     { panic(0) }
func ChanOf(ChanDir, Type) Type                  { panic(0) }
func FuncOf(in, out []Type, variadic bool) Type  { panic(0) }
func MapOf(key, elem Type) Type                  { panic(0) }
func StructOf([]StructField) Type                { panic(0) }
func MakeFunc(Type, func([]Value) []Value) Value { panic(0) }
func Select([]SelectCase) (int, Value, bool)     { panic(0) }
