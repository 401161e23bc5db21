package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/guest"
)

const (
	sdkModule = guest.Module
	// sdkGoVersion is the go line of Cordon's go.mod, below which no plugin's may be.
	sdkGoVersion = "1.26.8"
	// sdkCopyDir is where a module has its own copy of the SDK.
	sdkCopyDir = "third_party/cordon"
)

// loneGoMod returns a go.mod that requires nothing.
func loneGoMod(module, goVersion string) []byte {
	return fmt.Appendf(nil, "module %s\n\ngo %s\n", modfile.AutoQuote(module), goVersion)
}

func goMod(module, goVersion, sdkVersion string) []byte {
	return fmt.Appendf(loneGoMod(module, goVersion), "\nrequire %s %s\n", sdkModule, sdkVersion)
}

func replacingGoMod(module, goVersion, dir string) []byte {
	return fmt.Appendf(goMod(module, goVersion, "v0.0.0"), "\nreplace %s => %s\n", sdkModule, modfile.AutoQuote(dir))
}

// requireCheckout returns the go.mod and go.sum of a module that uses the Cordon in dir. It needs no network.
func requireCheckout(module, dir string) (fileSet, error) {
	const remedy = "give --sdk the top directory of a checkout of Cordon"
	if dir == "" {
		return nil, diag.Errorf(diag.CommandUsage, "--sdk is empty").Fix(remedy)
	}
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, fileError("read", dir, err)
	}
	path := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fileError("read", path, err).Fix(remedy)
	}
	mod, err := modfile.ParseLax(path, text, nil)
	if err != nil || mod.Module == nil || mod.Module.Mod.Path != sdkModule || mod.Go == nil {
		return nil, diag.Errorf(diag.CommandUsage, "%s is not the go.mod of %s", path, sdkModule).Fix(remedy)
	}
	path = filepath.Join(dir, "go.sum")
	sums, err := os.ReadFile(path)
	if err != nil {
		return nil, fileError("read", path, err).Fix(remedy)
	}
	return fileSet{"go.mod": replacingGoMod(module, mod.Go.Version, abs), "go.sum": sums}, nil
}

// requireCopy returns the go.mod of a module that holds the SDK which is in this program, and that SDK.
func requireCopy(module string) (fileSet, error) {
	sdk, err := guest.SDKFiles()
	if err != nil {
		return nil, diag.Errorf(diag.Internal, "%v", err)
	}
	sdk["go.mod"] = loneGoMod(sdkModule, sdkGoVersion)
	files := fileSet{"go.mod": replacingGoMod(module, sdkGoVersion, "./"+sdkCopyDir)}
	for name, text := range sdk {
		files[sdkCopyDir+"/"+name] = text
	}
	return files, nil
}

// requireRelease returns the go.mod and go.sum of a module that uses a version of Cordon.
// Installing the command left that version in the module cache, so this seldom needs the network.
func requireRelease(ctx context.Context, module, version string) (fileSet, error) {
	scratch, err := os.MkdirTemp("", "cordon-init-")
	if err != nil {
		return nil, fileError("make", "a temporary directory", err)
	}
	defer os.RemoveAll(scratch)
	files := fileSet{"go.mod": goMod(module, sdkGoVersion, version)}
	if err := files.create(scratch); err != nil {
		return nil, err
	}
	download := exec.CommandContext(ctx, "go", "mod", "download", sdkModule)
	download.Dir = scratch
	download.Env = append(download.Environ(), "GOWORK=off")
	if _, err := goOutput(download); err != nil {
		if err.Code == diag.BuildLoad {
			err.Message = fmt.Sprintf("cannot get Cordon %s: %s", version, err.Message)
			err.Remedy = "check the network and GOPROXY, or name a checkout of Cordon with --sdk DIR"
		}
		return nil, err
	}
	path := filepath.Join(scratch, "go.sum")
	if files["go.sum"], err = os.ReadFile(path); err != nil {
		return nil, fileError("read", path, err)
	}
	return files, nil
}

// goCommand runs the go command in dir, and returns what it prints.
func goCommand(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	out, err := goOutput(cmd)
	if err != nil {
		return "", err
	}
	return out, nil
}

func goOutput(cmd *exec.Cmd) (string, *diag.Error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", diag.Errorf(diag.BuildLoad, "%s", strings.Join(strings.Fields(string(exit.Stderr)), " "))
	} else if err != nil {
		return "", noGo(err)
	}
	return string(bytes.TrimSpace(out)), nil
}

func noGo(err error) *diag.Error {
	return diag.Errorf(diag.BuildToolchain, "cannot run the go command: %v", err).Fix("writing a plugin needs Go on the PATH: see https://go.dev/dl")
}
