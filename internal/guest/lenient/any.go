package lenient

import "time"

// Any sets an empty interface. One that has a default keeps that type. Otherwise it gets what
// Traefik makes of a file: a map[string]any, an []any, or for any scalar its text.
func Any[T any](v *Value, to *T) (p *Problem) {
	var x any
	switch old := any(*to).(type) {
	case nil:
		x, p = untyped(v)
	case string:
		x, p = over(v, old, String)
	case bool:
		x, p = over(v, old, Bool)
	case int:
		x, p = over(v, old, Int)
	case int64:
		x, p = over(v, old, Int)
	case float64:
		x, p = over(v, old, Float)
	case time.Duration:
		x, p = over(v, old, Duration)
	case []string:
		p = Slice(v, &old, String[string])
		x = old
	case []any:
		p = Slice(v, &old, Any[any])
		x = old
	case map[string]string:
		p = Map(v, &old, String[string], String[string])
		x = old
	case map[string]any:
		p = Map(v, &old, String[string], Any[any])
		x = old
	default:
		return Unsettable("an interface with a default of some type of its own")
	}
	*to = x.(T)
	return p
}

func over[T any](v *Value, x T, decode Decoder[T]) (any, *Problem) {
	p := decode(v, &x)
	return x, p
}

func untyped(v *Value) (any, *Problem) {
	switch v.Kind {
	case kindObject:
		var m map[string]any
		p := Map(v, &m, String[string], Any[any])
		return m, p
	case kindList:
		list := make([]any, len(v.Parts))
		zero := itemType(v.Parts)
		for i := range list {
			list[i] = zero
		}
		return list, layItems(v.Parts, list, Any[any])
	}
	return v.Text, nil
}

// itemType returns the zero of the type that Traefik keeps for a list of bools alone, or of numbers alone, or else nil.
func itemType(items []Value) (zero any) {
	for i := range items {
		switch item := &items[i]; {
		case item.Kind != items[0].Kind:
			return nil
		case item.Kind == kindBool:
			zero = false
		case item.Kind != kindNumber:
			return nil
		case Int(&Value{Kind: kindString, Text: item.Text}, new(int64)) != nil:
			zero = 0.0
		case zero == nil:
			zero = int64(0)
		}
	}
	return zero
}
