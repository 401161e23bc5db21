package syscall

import (
	"internal/godebug"
	"internal/stringslite"
)

// The environment starts empty, and is the instance's own.
var environment []string

// findEnv returns the index of a variable in environment, or -1.
func findEnv(key string) int {
	for i, entry := range environment {
		if name, _, _ := stringslite.Cut(entry, "="); name == key {
			return i
		}
	}
	return -1
}

func Getenv(key string) (string, bool) {
	if i := findEnv(key); i >= 0 {
		return environment[i][len(key)+1:], true
	}
	return "", false
}

func Setenv(key, value string) error {
	if key == "" || stringslite.IndexByte(key, '=') >= 0 || stringslite.IndexByte(key+value, 0) >= 0 {
		return EINVAL
	}
	Unsetenv(key)
	environment = append(environment, key+"="+value)
	noteChange()
	return nil
}

func Unsetenv(key string) error {
	if i := findEnv(key); i >= 0 {
		environment = append(environment[:i], environment[i+1:]...)
		noteChange()
	}
	return nil
}

func Clearenv() {
	environment = nil
	noteChange()
}

func noteChange() {
	settings, _ := Getenv("GODEBUG")
	godebug.SetEnvironment(settings)
}

func Environ() []string { return append([]string{}, environment...) }
