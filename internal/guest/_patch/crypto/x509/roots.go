package x509

func loadSystemRoots() (*CertPool, error) { return NewCertPool(), nil }
