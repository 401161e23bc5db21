package main

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/outfile"
	"github.com/cordon/cordon/internal/signature"
)

// A signing is the change that sign makes to each file.
type signing struct {
	keys    []ed25519.PrivateKey
	removed []string // fingerprints
}

func (a *app) signCommand() *cobra.Command {
	var keys, removed []string
	cmd := &cobra.Command{
		Use:   "sign [--key FILE]... [--remove KEY]... FILE...",
		Short: "Add a signature to packages, or remove one",
		Long: `Sign adds a key's signature to each .cordon file, in place, beside those that it
has. Signing again with one key adds nothing. A signature vouches for all the code
in a package, the library's too, so sign only what you built.

KEY is a file of public keys, or a fingerprint as inspect prints it. Without its
last signature, a package has the bytes that were built.`,
		Example: `  cordon sign --key release.key score.cordon
  cordon sign --key new.key --remove old.pub *.cordon
  cordon verify --trust new.pub score.cordon`,
		Args: operands(1, math.MaxInt),
	}
	cmd.Flags().StringArrayVar(&keys, "key", nil, "sign with the private key in `FILE` (repeatable)")
	cmd.Flags().StringArrayVar(&removed, "remove", nil, "remove the signature of `KEY` (repeatable)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(keys)+len(removed) == 0 {
			return usage(cmd, "--key is missing").Fix("give --key NAME.key, which cordon keygen NAME writes")
		}
		s, err := readSigning(cmd, keys, removed)
		if err != nil {
			return err
		}
		for _, path := range args {
			if info, err := os.Stat(path); err != nil {
				return fileError("read", path, err)
			} else if !info.Mode().IsRegular() || filepath.Ext(path) == ".go" {
				return usage(cmd, "%s is not a package's file", path).Fix("sign the .cordon file that cordon build writes")
			}
		}
		for _, path := range args {
			if err := a.sign(cmd.Context(), s, path); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}

var fingerprintForm = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

func readSigning(cmd *cobra.Command, keys, removed []string) (s signing, _ error) {
	for _, name := range removed {
		if _, err := os.Stat(name); err != nil && fingerprintForm.MatchString(name) {
			s.removed = append(s.removed, strings.ToLower(name))
			continue
		}
		public, err := readKeyFile(name, signature.ParsePublicKeys)
		if err != nil {
			return s, err
		}
		for _, key := range public {
			s.removed = append(s.removed, signature.Fingerprint(key))
		}
	}
	for _, path := range keys {
		key, err := readKeyFile(path, signature.ParsePrivateKey)
		if err != nil {
			return s, err
		}
		if slices.Contains(s.removed, fingerprintOf(key)) {
			return s, usage(cmd, "--remove names the key in %s, which is to sign", path).Fix("remove only other keys")
		}
		s.keys = append(s.keys, key)
	}
	return s, nil
}

func fingerprintOf(key ed25519.PrivateKey) string {
	return signature.Fingerprint(key.Public().(ed25519.PublicKey))
}

// sign changes one file, or leaves it untouched if its bytes would be the same.
func (a *app) sign(ctx context.Context, s signing, path string) error {
	unlock, err := outfile.Lock(ctx, path, func() { a.warn(fmt.Errorf("waiting for another process to unlock %s", path)) })
	if ctx.Err() != nil && err != nil {
		return diag.Canceled(ctx)
	} else if err != nil {
		return fileError("read", path, err)
	}
	defer unlock()
	old, err := a.obtain(ctx, path, "")
	if err != nil {
		return err
	}
	var report strings.Builder
	note := func(what, fingerprint string) {
		fmt.Fprintf(&report, "%s: %s %s\n", diag.Escape(path), what, fingerprint)
	}
	file := old
	// Removing comes first, to make room.
	for _, fingerprint := range s.removed {
		var found bool
		if file, found, err = signature.Remove(file, fingerprint); err != nil {
			return diag.ListOf(err)[0].At(path)
		} else if found {
			note("removed the signature of", fingerprint)
		} else {
			a.warn(fmt.Errorf("%s has no signature of %s to remove", path, fingerprint))
		}
	}
	for _, key := range s.keys {
		before := len(file)
		if file, err = signature.Sign(file, key); err != nil {
			return diag.ListOf(err)[0].At(path)
		} else if len(file) > before {
			note("signed by", fingerprintOf(key))
		} else {
			note("already signed by", fingerprintOf(key))
		}
	}
	if !bytes.Equal(file, old) {
		if err := outfile.Write(path, file); err != nil {
			return fileError("write", path, err)
		}
	}
	return a.print(report.String())
}
