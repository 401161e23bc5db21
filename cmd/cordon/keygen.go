package main

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/signature"
)

func (a *app) keygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen NAME",
		Short: "Make a pair of keys for signing packages",
		Long: `Keygen writes an Ed25519 key to NAME.key, which only its owner can read, and
its public half to NAME.pub, for hosts to trust. Both are PEM files, as openssl
has them. It prints the key's fingerprint, and never replaces a file.`,
		Example: `  cordon keygen release
  cordon sign --key release.key score.cordon`,
		Args: operands(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, base := filepath.Split(args[0]); base == "" || base == "." || base == ".." {
				return usage(cmd, "%q gives the files no name", args[0]).Fix("give one such as %s", filepath.Join(args[0], "release"))
			}
			return a.keygen(args[0]+".key", args[0]+".pub")
		},
	}
}

func (a *app) keygen(privatePath, publicPath string) error {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return diag.Errorf(diag.Internal, "%v", err)
	}
	privateText, publicText := signature.EncodeKeys(private)
	if err := createKeyFile(privatePath, privateText, 0o600); err != nil {
		return err
	}
	if err := createKeyFile(publicPath, publicText, 0o644); err != nil {
		_ = os.Remove(privatePath) // the first error is the one to report
		return err
	}
	return a.print(fmt.Sprintf("wrote %s, to keep secret, and %s, for hosts to trust\nfingerprint %s\n",
		diag.Escape(privatePath), diag.Escape(publicPath), signature.Fingerprint(public)))
}

// createKeyFile writes a file where there is none, and no link either. It leaves nothing if it fails.
func createKeyFile(path string, data []byte, mode fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fileError("write", path, err).Fix("a key is never replaced, so choose another name")
	} else if err != nil {
		return fileError("write", path, err)
	}
	_, err = f.Write(data)
	if err = cmp.Or(err, f.Sync(), f.Close()); err != nil {
		_ = os.Remove(path) // the first error is the one to report
		return fileError("write", path, err)
	}
	return nil
}
