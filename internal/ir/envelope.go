package ir

import (
	"bytes"
	"encoding/binary"
)

// EnvelopeVersion is the version of the format of signed files that Wrap writes.
const EnvelopeVersion = 1

// A signed file has the frame of any package, with envelopeFlag added to its version, so that a
// release that knows nothing of signatures calls it newer and not damaged. Its body is a byte
// that counts the signatures, those in ascending order of key, and the unsigned package.
const (
	envelopeFlag  = 0x8000
	keySize       = 32
	valueSize     = 64
	signatureSize = keySize + valueSize
)

// A Seal is a key and its signature, as they were read. It proves nothing until it is checked.
type Seal struct {
	Key   [keySize]byte
	Value [valueSize]byte
}

// Wrap returns the file that holds an unsigned package and its signatures, which must be in
// ascending order of key. With none, that is the package itself.
func Wrap(content []byte, signatures []Seal) []byte {
	if len(signatures) == 0 {
		return content
	}
	body := append(make([]byte, 0, 1+len(signatures)*signatureSize+len(content)), byte(len(signatures)))
	for _, s := range signatures {
		body = append(append(body, s.Key[:]...), s.Value[:]...)
	}
	return Frame(envelopeFlag|EnvelopeVersion, append(body, content...))
}

// Unwrap undoes [Wrap], and takes only what that could have written. The content is a part of
// data, or all of it if data is not a signed file, and is unchecked. An error is a *FormatError.
func Unwrap(data []byte) (content []byte, signatures []Seal, err error) {
	if !isEnvelope(data) {
		return data, nil, nil
	}
	body, err := unframe(data, envelopeFlag, EnvelopeVersion, "signature format")
	switch {
	case err != nil:
		return nil, nil, err
	case len(body) == 0 || body[0] == 0:
		return nil, nil, problem(Damaged, "the package is damaged: its list of signatures is empty")
	case body[0] > MaxSignatures:
		return nil, nil, problem(TooLarge, "the package has %d signatures, and the limit is %d", body[0], MaxSignatures)
	case len(body) <= 1+int(body[0])*signatureSize:
		return nil, nil, problem(Damaged, "the package is damaged: nothing follows its signatures")
	}
	signatures, content = make([]Seal, body[0]), body[1:]
	for i := range signatures {
		signatures[i], content = Seal{[keySize]byte(content), [valueSize]byte(content[keySize:])}, content[signatureSize:]
		if i > 0 && bytes.Compare(signatures[i-1].Key[:], signatures[i].Key[:]) >= 0 {
			return nil, nil, problem(Damaged, "the package is damaged: its signatures are repeated or out of order")
		}
	}
	if isEnvelope(content) {
		return nil, nil, problem(Damaged, "the package is damaged: it holds another signed package")
	}
	return content, signatures, nil
}

func isEnvelope(data []byte) bool {
	return len(data) >= headerSize && string(data[:len(magic)]) == magic && binary.LittleEndian.Uint16(data[len(magic):])&envelopeFlag != 0
}
