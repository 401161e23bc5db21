package bindings_test

import (
	"encoding/json"
	"fmt"

	"github.com/cordon/cordon/bindings"
)

// A binding of your own can take sizes and durations as the standard ones do.
func Example() {
	var params struct {
		MaxUpload bindings.Size     `json:"maxUpload"`
		Timeout   bindings.Duration `json:"timeout"`
	}
	err := json.Unmarshal([]byte(`{"maxUpload": "4MiB", "timeout": "1m30s"}`), &params)
	fmt.Println(int64(params.MaxUpload), params.Timeout, err)
	// Output: 4194304 1m30s <nil>
}
