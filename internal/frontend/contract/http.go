package contract

import (
	"go/types"

	"github.com/cordon/cordon/internal/ir"
)

// An HTTPForm says what //cordon:http stands above.
type HTTPForm int

// The forms.
const (
	HTTPValue      HTTPForm = iota // a variable that is an http.Handler
	HTTPFunc                       // func(http.ResponseWriter, *http.Request)
	HTTPMaker                      // func() http.Handler
	HTTPMiddleware                 // func(http.Handler) http.Handler
)

// IsHTTP reports whether t is the type of package net/http with a name.
func IsHTTP(t types.Type, name string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	return ok && named.Obj().Name() == name && named.Obj().Pkg() != nil && named.Obj().Pkg().Path() == "net/http"
}

// IsHandler reports whether t implements http.Handler.
func IsHandler(t types.Type) bool {
	method := types.NewMethodSet(t).Lookup(nil, "ServeHTTP")
	return method != nil && servesHTTP(method.Type().(*types.Signature))
}

func servesHTTP(sig *types.Signature) bool {
	if sig.Params().Len() != 2 || sig.Results().Len() > 0 {
		return false
	}
	request, ok := types.Unalias(sig.Params().At(1).Type()).(*types.Pointer)
	return ok && IsHTTP(request.Elem(), "Request") && IsHTTP(sig.Params().At(0).Type(), "ResponseWriter")
}

// readHTTP finds the form of a duty that is marked //cordon:http, and so its role.
func (r *reader) readHTTP(d *Duty) {
	t := d.Object.Type()
	sig, isFunc := t.Underlying().(*types.Signature)
	makes := isFunc && sig.Results().Len() == 1 && IsHandler(sig.Results().At(0).Type())
	switch {
	case isFunc && sig.Recv() != nil:
		r.Errorf(d.Pos, "//cordon:http stands above the method %s", d.Object.Name()).Fix("put it above a variable that holds the handler")
	case isFunc && sig.TypeParams().Len() > 0:
		r.Errorf(d.Pos, "%s is generic", d.Object.Name()).Fix("put //cordon:http above a function that calls it")
	case IsHandler(t), IsHandler(types.NewPointer(t)):
		d.Form = HTTPValue
	case isFunc && servesHTTP(sig):
		d.Form = HTTPFunc
	case makes && sig.Params().Len() == 0:
		d.Form = HTTPMaker
	case makes && sig.Params().Len() == 1 && IsHTTP(sig.Params().At(0).Type(), "Handler"):
		d.Form, d.Role = HTTPMiddleware, ir.RoleMiddleware
	default:
		r.Errorf(d.Pos, "%s is marked //cordon:http, but is neither a handler nor middleware", d.Object.Name()).
			Fix("make it a func(http.Handler) http.Handler, a func() http.Handler, a func(http.ResponseWriter, *http.Request), or a variable that is an http.Handler")
	}
}
