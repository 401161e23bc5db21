package yamlsettings_test

import (
	"fmt"

	"github.com/cordon/cordon/yamlsettings"
)

func ExampleToJSON() {
	settings, err := yamlsettings.ToJSON("geo.yaml", []byte(`
countries: [AT, NO]
version: 1.10
`))
	fmt.Println(string(settings), err)

	_, err = yamlsettings.ToJSON("geo.yaml", []byte("limit: 1\nlimit: 2\n"))
	fmt.Println(err)
	// Output:
	// {"countries":["AT","NO"],"version":1.10} <nil>
	// geo.yaml:2:1: settings.invalid: the key "limit" is given twice, first on line 1; keep one
}
