package irtext

import (
	"reflect"
	"strings"
)

// forge changes one part of the finished kernel, to say what no other syntax can:
//
//	forge Types[T].Methods[0].Selector = 9
//	forge Funcs[f].Code.len = 1000
//
// Setting a list's len cuts it short, or repeats its last entry.
func (p *parser) forge(*decl) {
	v := reflect.ValueOf(p.k).Elem()
	for {
		var field string
		for field = range strings.SplitSeq(p.word(), ".") {
			if field == "len" && v.Kind() == reflect.Slice {
				p.expect("=")
				p.resize(v, p.integer())
				return
			}
			if v.Kind() != reflect.Struct || !v.FieldByName(field).IsValid() {
				p.failf("%v has no field %s", v.Type(), field)
			}
			v = v.FieldByName(field)
		}
		if !p.accept("[") {
			break
		}
		i := p.subscript(field)
		p.expect("]")
		if v.Kind() != reflect.Slice || i >= uint64(v.Len()) {
			p.failf("%s has no entry %d", field, i)
		}
		v = v.Index(int(i))
		if !p.accept(".") {
			break
		}
	}
	p.expect("=")
	switch {
	case v.Kind() == reflect.String:
		s := p.str()
		if p.accept("*") {
			s = strings.Repeat(s, p.length(p.integer()))
		}
		v.SetString(s)
	case v.Kind() == reflect.Bool:
		v.SetBool(p.bits(0) != 0)
	case v.CanInt():
		v.SetInt(int64(p.subscript(v.Type().Name())))
	case v.CanUint():
		v.SetUint(p.subscript(v.Type().Name()))
	default:
		p.failf("a whole %v cannot be set", v.Type())
	}
}

// subscript reads a number, or the name of an entry in the table that a field or an index type implies.
func (p *parser) subscript(of string) uint64 {
	switch {
	case p.peek().kind == tokNumber:
		return p.integer()
	case strings.HasPrefix(of, "Type"):
		return uint64(p.typ())
	case strings.HasPrefix(of, "Selector"):
		return uint64(p.selector())
	}
	return p.ref(strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(of, "s"), "ID")))
}

func (p *parser) length(n uint64) int {
	const longest = 1 << 24
	if n > longest {
		p.failf("%d is too long", n)
	}
	return int(n)
}

func (p *parser) resize(list reflect.Value, length uint64) {
	n := p.length(length)
	resized := reflect.MakeSlice(list.Type(), n, n)
	copied := reflect.Copy(resized, list)
	for last := copied - 1; last >= 0 && copied < n; {
		copied += reflect.Copy(resized.Slice(copied, n), resized.Slice(last, copied))
	}
	list.Set(resized)
}
