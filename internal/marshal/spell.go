package marshal

import (
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/ir"
)

// maxSpelling is about the longest spelling of a type or a signature.
const maxSpelling = 512

// TypeString spells a type as its author wrote it, with wire types put back.
func TypeString(k *ir.Kernel, id ir.TypeID) string {
	s := speller{k: k}
	s.typ(id)
	return s.String()
}

// Signature spells the parameters and results of a signature, as in func(int) error.
func Signature(k *ir.Kernel, sig ir.TypeID) string {
	s, t := speller{k: k}, k.Under(sig)
	s.put("func(")
	s.list(t.Params)
	s.put(")")
	switch len(t.Results) {
	case 0:
	case 1:
		s.put(" ")
		s.list(t.Results)
	default:
		s.put(" (")
		s.list(t.Results)
		s.put(")")
	}
	return s.String()
}

type speller struct {
	strings.Builder
	k *ir.Kernel
}

func (s *speller) full() bool { return s.Len() > maxSpelling }

func (s *speller) put(text string) {
	if s.full() {
		return
	}
	s.WriteString(text[:min(len(text), maxSpelling+1-s.Len())])
	if s.full() {
		s.WriteString("...")
	}
}

func (s *speller) list(ids []ir.TypeID) {
	for i := 0; i < len(ids) && !s.full(); i++ {
		if i > 0 {
			s.put(", ")
		}
		s.typ(ids[i])
	}
}

func (s *speller) typ(id ir.TypeID) {
	if s.full() {
		return
	}
	key, elem, isMap := mapParts(s.k, id)
	switch t, wire := &s.k.Types[id], s.k.Wire(id); {
	case wire == ir.WireError:
		s.put("error")
	case wire == ir.WireTime:
		s.put("time.Time")
	case wire == ir.WireMap && isMap:
		s.put("map[")
		s.typ(key)
		s.put("]")
		s.typ(elem)
	case t.Named():
		s.put(s.k.TypeString(id))
	case t.Kind == ir.Pointer:
		s.put("*")
		s.typ(t.Elem)
	case t.Kind == ir.Slice:
		s.put("[]")
		s.typ(t.Elem)
	case t.Kind == ir.Array:
		s.put("[" + strconv.FormatUint(t.Len, 10) + "]")
		s.typ(t.Elem)
	default:
		s.put(s.k.TypeString(id))
	}
}
