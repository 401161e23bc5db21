// Package compattest keeps the promises under Compatibility in docs/reference.md.
//
// Each directory of testdata has what users of one version wrote and stored:
// sources, generated glue, packages, a recording, a policy, rules and settings.
// Nothing in one is ever changed or built again. A new format gets a new directory.
package compattest
