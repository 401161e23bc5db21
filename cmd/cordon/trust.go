package main

import (
	"crypto/ed25519"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/signature"
)

// A trustFlag is --trust. Until read has found keys, it asks for no signature.
type trustFlag struct {
	files []string
	keys  []ed25519.PublicKey
	signature.Trust
}

func (f *trustFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.files, "trust", nil, "refuse a package unless a public key in `FILE` signed it (repeatable)")
}

func (f *trustFlag) read() error {
	if len(f.files) == 0 || f.keys != nil {
		return nil
	}
	for _, path := range f.files {
		keys, err := readKeyFile(path, signature.ParsePublicKeys)
		if err != nil {
			return err
		}
		f.keys = append(f.keys, keys...)
	}
	var invalid *diag.Error
	if f.Trust, invalid = signature.NewTrust(f.keys); invalid != nil {
		return invalid
	}
	return nil
}

func (f *trustFlag) hostOption() cordon.HostOption {
	if len(f.files) == 0 {
		return cordon.HostOption{}
	}
	return cordon.WithTrustedKeys(f.keys...)
}

// readKeyFile parses a file, which may be a pipe.
func readKeyFile[K any](path string, parse func(name string, data []byte) (K, error)) (none K, _ error) {
	const largest = 1 << 20
	f, err := os.Open(path)
	if err != nil {
		return none, fileError("read", path, err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, largest+1))
	if err != nil {
		return none, fileError("read", path, err)
	}
	if len(data) > largest {
		return none, diag.Errorf(diag.KeyInvalid, "%s is larger than 1 MiB", path).Fix("name a file of keys, as cordon keygen writes")
	}
	return parse(path, data)
}

// signerLines spells each signer with what its signature is worth.
func signerLines(signers []signature.Signer) (lines []string) {
	for _, s := range signers {
		worth := " (valid, not trusted)"
		if s.Trusted {
			worth = " (trusted)"
		}
		lines = append(lines, s.Fingerprint+worth)
	}
	return lines
}
