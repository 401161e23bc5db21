package http

// dropWarning stands for log.Printf. A warning about a cookie is not worth a capability.
func dropWarning(string, ...any) {}
