package fips140

// A kernel is never in FIPS 140 mode.
func init() {}

// Only Go's own tests read the indicator. Keeping it would link every self-test, since those set it.
func getIndicator() uint8 { return indicatorUnset }
func setIndicator(uint8)  {}
