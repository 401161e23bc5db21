package lower

import (
	"context"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/layout"
	"github.com/cordon/cordon/internal/opt"
)

// Check refuses a verified kernel that a host would find too large to compile.
// Only lowering can tell. The caller must not use k again.
func Check(ctx context.Context, k *ir.Kernel) error {
	optimized, err := opt.Consume(ctx, k, opt.All)
	if err == nil {
		k = &optimized.Kernel
		_, err = Lower(ctx, k, layout.New(k), opt.All)
	}
	if err != nil && ctx.Err() != nil {
		return &diag.Error{Code: diag.CallCanceled, Message: "the check of the package's size was canceled", Cause: ctx.Err()}
	}
	return err
}
