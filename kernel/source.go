//go:build !cordon

package kernel

import (
	"embed"

	"github.com/cordon/cordon/internal/guest/sdk"
)

// The compiler builds plugins against this copy, so that the two always match
// and a single file can import the SDK without a module.
//
//go:embed *.go */*.go */*/*.go
var source embed.FS

func init() { sdk.Source = &source }
