package fips140

func Enabled() bool               { return false }
func Enforced() bool              { return false }
func WithoutEnforcement(f func()) { f() }
