package sandbox

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"unsafe"
)

// A resourceTemplate is a parsed [Binding.Resource].
type resourceTemplate []resourcePart

// A resourcePart is some text, then a value in the frame unless typ is nil.
type resourcePart struct {
	text   string
	typ    reflect.Type
	offset uintptr
}

func parseResource(s string, params []reflect.StructField) (t resourceTemplate, err error) {
	for s != "" {
		text, rest, opened := strings.Cut(s, "{")
		path, rest, closed := strings.Cut(rest, "}")
		if opened != closed || strings.Contains(text, "}") {
			return nil, errors.New("has a brace without its partner")
		}
		part := resourcePart{text: text}
		if opened {
			if part.typ, part.offset, err = locate(path, params); err != nil {
				return nil, err
			}
		}
		t, s = append(t, part), rest
	}
	return t, nil
}

// locate finds the value that a path such as 1.Name stands for.
func locate(path string, params []reflect.StructField) (reflect.Type, uintptr, error) {
	steps := strings.Split(path, ".")
	i, err := strconv.Atoi(steps[0])
	if err != nil || i < 0 || i >= len(params) {
		return nil, 0, fmt.Errorf("has {%s}, but there are %d parameters, numbered from 0", path, len(params))
	}
	t, offset := params[i].Type, params[i].Offset
	for _, name := range steps[1:] {
		var f reflect.StructField
		if t.Kind() == reflect.Struct {
			f, _ = t.FieldByName(name)
		}
		if len(f.Index) != 1 || !f.IsExported() {
			return nil, 0, fmt.Errorf("has {%s}, but %s has no exported field %s", path, t, name)
		}
		t, offset = f.Type, offset+f.Offset
	}
	if k := t.Kind(); k > reflect.Float64 && k != reflect.String && (k != reflect.Array || t.Elem().Kind() != reflect.Uint8) {
		return nil, 0, fmt.Errorf("has {%s}, which is a %s; name a string, a number or an array of bytes", path, t)
	}
	return t, offset, nil
}

// expand fills in the template from a frame's arguments.
func (t resourceTemplate) expand(in unsafe.Pointer) string {
	if len(t) == 0 {
		return ""
	}
	b := make([]byte, 0, 128)
	for _, part := range t {
		b = append(b, part.text...)
		if part.typ == nil {
			continue
		}
		p := unsafe.Add(in, part.offset)
		if part.typ.Kind() == reflect.String {
			b = append(b, *(*string)(p)...)
			continue
		}
		switch v := reflect.NewAt(part.typ, p).Elem(); {
		case v.CanInt():
			b = strconv.AppendInt(b, v.Int(), 10)
		case v.CanUint():
			b = strconv.AppendUint(b, v.Uint(), 10)
		case v.CanFloat():
			b = strconv.AppendFloat(b, v.Float(), 'g', -1, part.typ.Bits())
		case v.Kind() == reflect.Bool:
			b = strconv.AppendBool(b, v.Bool())
		case v.Len() == 16:
			id := v.Bytes()
			b = append(b, fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])...)
		default:
			b = append(b, fmt.Sprintf("%x", v.Bytes())...)
		}
	}
	return string(b)
}

// quoted returns the bytes of the strings that the template takes from the arguments.
func (t resourceTemplate) quoted(in unsafe.Pointer) (bytes int64) {
	for _, part := range t {
		if part.typ != nil && part.typ.Kind() == reflect.String {
			bytes += int64(len(*(*string)(unsafe.Add(in, part.offset))))
		}
	}
	return bytes
}
