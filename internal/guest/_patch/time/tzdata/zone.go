package tzdata

// Package time asks for zones itself, so importing this package has nothing to do.
func init() {}

// Zone returns the description of a time zone.
func Zone(name string) (data string, ok bool) {
	data, err := loadFromEmbeddedTZData(name)
	return data, err == nil
}
