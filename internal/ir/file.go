package ir

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"regexp"
	"unicode/utf8"
)

// FormatVersion is the version of the file format that Encode writes. Each version
// only adds to the one before, so one decoder reads them all.
const FormatVersion = 2

// The frame of a package file, which every version of the format keeps: the
// magic, a 16-bit version, the 32-bit length of the body, the body, and the
// CRC-32 of all that. The checksum finds accidents; it does not stop a forger.
const (
	magic        = "\x89cordon\n"
	headerSize   = len(magic) + 2 + 4
	checksumSize = 4
)

// A Problem is the reason that a file cannot be decoded.
type Problem uint8

// The problems that Decode tells apart.
const (
	Empty     Problem = 1 + iota // no bytes at all
	Foreign                      // not a package
	Truncated                    // the beginning of a package
	Damaged                      // a wrong checksum, or a body that cannot be read
	Newer                        // a later version of the format
	TooLarge                     // beyond a limit
)

// A FormatError is the only error that Decode finds in a file.
type FormatError struct {
	Problem Problem
	Message string
}

func (e *FormatError) Error() string { return e.Message }

func problem(p Problem, format string, args ...any) *FormatError {
	return &FormatError{p, fmt.Sprintf(format, args...)}
}

// Frame returns the package file that holds a body in some version of the format.
func Frame(version uint16, body []byte) []byte {
	b := make([]byte, 0, headerSize+len(body)+checksumSize)
	b = append(b, magic...)
	b = binary.LittleEndian.AppendUint16(b, version)
	b = binary.LittleEndian.AppendUint32(b, uint32(len(body)))
	b = append(b, body...)
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

// Unframe checks an unsigned package's frame and returns its body. An error is a *FormatError.
func Unframe(data []byte) ([]byte, error) { return unframe(data, 0, FormatVersion, "format") }

// unframe is [Unframe] for a named format, whose versions up to newest are written with a flag.
func unframe(data []byte, flag, newest uint16, format string) ([]byte, error) {
	switch n := min(len(data), len(magic)); {
	case n == 0:
		return nil, problem(Empty, "the package is empty")
	case bytes.HasPrefix(data, []byte(magic[:len(magic)-1]+"\r\n")):
		return nil, problem(Damaged, "the package is damaged: its line endings were converted, as if it were text")
	case string(data[:n]) != magic[:n]:
		return nil, problem(Foreign, "not a Cordon package%s", resemblance(data))
	case len(data) > MaxPackageSize:
		return nil, problem(TooLarge, "the package has %d bytes, and the limit is %d", len(data), MaxPackageSize)
	case len(data) < headerSize:
		return nil, problem(Truncated, "the package is truncated: it ends in its header, after %d bytes", len(data))
	}
	version := binary.LittleEndian.Uint16(data[len(magic):]) &^ flag
	size := int64(headerSize+checksumSize) + int64(binary.LittleEndian.Uint32(data[len(magic)+2:]))
	end := len(data) - checksumSize
	intact := size == int64(len(data)) && crc32.ChecksumIEEE(data[:end]) == binary.LittleEndian.Uint32(data[end:])
	switch {
	case version > newest:
		err := problem(Newer, "the package has %s version %d, which is newer than this Cordon's %d", format, version, newest)
		if !intact {
			err.Message += ", or else it is damaged"
		}
		return nil, err
	case size > int64(len(data)):
		return nil, problem(Truncated, "the package is truncated: it has %d of its %d bytes", len(data), size)
	case size < int64(len(data)):
		return nil, problem(Damaged, "the package is damaged: it has %d bytes, but should have %d", len(data), size)
	case !intact:
		return nil, problem(Damaged, "the package is damaged: its checksum is wrong")
	case version == 0:
		return nil, problem(Damaged, "the package is damaged: there is no %s version 0", format)
	}
	return data[headerSize:end], nil
}

// resemblance names what a foreign file seems to be, as the end of a sentence.
func resemblance(data []byte) string {
	head := data[:min(len(data), 4096)]
	for _, f := range []struct{ prefix, name string }{
		{"\x00asm", "a WebAssembly module"},
		{"\x7fELF", "an ELF executable"},
		{"\xcf\xfa\xed\xfe", "a Mach-O executable"},
		{"MZ", "a Windows executable"},
		{"PK\x03\x04", "a zip archive"},
		{"\x1f\x8b", "a gzip file"},
		{"!<arch>\n", "an object archive"},
		{"version https://git-lfs", "a Git LFS pointer"},
	} {
		if bytes.HasPrefix(head, []byte(f.prefix)) {
			return ": it looks like " + f.name
		}
	}
	head = bytes.TrimSpace(bytes.TrimPrefix(head, []byte("\ufeff")))
	switch {
	case bytes.IndexByte(head, 0) >= 0:
		return ""
	case regexp.MustCompile(`(?m)^package \pL`).Match(head):
		return ": it looks like Go source"
	case !utf8.Valid(head):
		return ""
	case bytes.HasPrefix(head, []byte("{")):
		return ": it looks like JSON"
	case bytes.HasPrefix(head, []byte("<")):
		return ": it looks like HTML or XML"
	}
	return ": it looks like text"
}
