// Package inspect explains a verified kernel to people: [Why] it needs its
// capabilities, and what takes its [Space].
//
// The kernel may be forged. The work and the answers are bounded, and names in
// them are cut short but not escaped.
package inspect

import (
	"fmt"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

const maxName = 160

func clip(name string) string { return diag.Clip(name, maxName) }

// qualified spells a symbol as a Go traceback would.
func qualified(k *ir.Kernel, pkg ir.PkgID, name string) string {
	switch p := &k.Packages[pkg]; {
	case pkg == ir.NoPkg:
		return clip(name)
	case p.Name == "main":
		return "main." + clip(name)
	default:
		return clip(p.Path) + "." + clip(name)
	}
}

func position(k *ir.Kernel, pos ir.Pos) string {
	if pos.Line == 0 || pos.File == 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d", clip(k.Files[pos.File]), pos.Line)
}

// walkData visits a static value and all that are within it, each with its type.
func walkData(k *ir.Kernel, d *ir.Data, id ir.TypeID, visit func(*ir.Data, ir.TypeID)) {
	visit(d, id)
	if d.Form == ir.FormBox {
		walkData(k, &d.Elems[0], ir.TypeID(d.Bits), visit)
		return
	}
	for i := range d.Elems {
		walkData(k, &d.Elems[i], k.Under(id).Part(i), visit)
	}
}
