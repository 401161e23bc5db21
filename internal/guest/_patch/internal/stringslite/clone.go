package stringslite

func Clone(s string) string { return string([]byte(s)) }
