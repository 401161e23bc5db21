// Package sdk carries the source of package kernel to the compiler. Only
// kernel can embed its own files, and this way it need not export them.
package sdk

import "io/fs"

// Source is the kernel directory. It is set when package kernel is initialized.
var Source fs.FS
