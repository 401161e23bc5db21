package fips140

// A kernel is never in FIPS 140 mode.
func init() {}

var indicator uint8

func getIndicator() uint8  { return indicator }
func setIndicator(v uint8) { indicator = v }
