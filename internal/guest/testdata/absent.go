// What a machine without these files, programs and hosts answers, as a kernel does for any.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"os/user"
	"path/filepath"
	"runtime/debug"
	"runtime/pprof"
	"runtime/trace"
	"syscall"
	"text/template"
	"time"
)

const missing = "/no-such-directory/file"

func show(results ...any) {
	err, _ := results[len(results)-1].(error)
	_, isPath := errors.AsType[*fs.PathError](err)
	fmt.Println(err, errors.Is(err, fs.ErrNotExist), os.IsNotExist(err), errors.Is(err, syscall.ENOENT), isPath)
}

func main() {
	show(os.Open(missing))
	show(os.Open(""))
	show(os.Create(missing))
	show(os.OpenFile(missing, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644))
	show(os.OpenRoot(missing))
	show(os.ReadFile(missing))
	show(os.WriteFile(missing, nil, 0o644))
	show(os.ReadDir(missing))
	show(os.Stat(missing))
	show(os.Lstat(missing))
	show(os.Readlink(missing))
	show(os.Mkdir(missing, 0o755))
	show(os.Remove(missing))
	show(os.RemoveAll(missing))
	show(os.Rename(missing, missing+"2"))
	show(os.Symlink("x", missing))
	show(os.Chdir(missing))
	show(os.Chmod(missing, 0))
	show(os.Chtimes(missing, time.Unix(1, 0), time.Unix(1, 0)))
	show(os.Truncate(missing, 0))
	show(os.MkdirTemp(missing, "x"))
	show(fs.ReadFile(os.DirFS(missing), "x"))
	show(filepath.EvalSymlinks(missing))
	show(filepath.Glob(missing + "*"))
	show(filepath.WalkDir(missing, func(_ string, _ fs.DirEntry, err error) error { return err }))
	show(template.ParseFiles(missing))

	var none *os.File
	show(none.Write(nil))
	show(none.Stat())
	show(none.Close())
	info, err := os.Stdout.Stat()
	fmt.Println(info.Name(), info.Mode()&os.ModeCharDevice, err, len(os.Args))
	show(io.ReadAll(os.Stdin))

	fmt.Println(os.LookupEnv("CORDON_UNSET"))
	fmt.Println(os.Setenv("CORDON_UNSET", "1"), os.Setenv("", "1"), os.ExpandEnv("a${CORDON_UNSET}b"), os.Unsetenv("CORDON_UNSET"), os.Getenv("CORDON_UNSET"))

	show(exec.LookPath("no-such-program"))
	show(exec.LookPath(missing))
	show(exec.Command("no-such-program").Output())
	show(exec.Command(missing).CombinedOutput())
	show(exec.Command(missing).Wait())
	fmt.Println(errors.Is(exec.Command("no-such-program").Run(), exec.ErrNotFound))
	_, err = user.Lookup("no-such-user")
	fmt.Println(err != nil)

	fmt.Println(net.ResolveTCPAddr("tcp", "[::1]:http"))
	fmt.Println(net.ResolveUDPAddr("udp4", "10.0.0.1:53"))
	show(net.Dial("carrier-pigeon", "x"))
	show(net.Dial("tcp", "no-port"))
	show(new(net.TCPConn).Read(nil))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	fmt.Println(ctx.Err())
	stop()
	fmt.Println(ctx.Err())

	pprof.Do(ctx, pprof.Labels("k", "v"), func(ctx context.Context) { fmt.Println(pprof.Label(ctx, "k")) })
	trace.WithRegion(ctx, "r", func() { fmt.Println(trace.IsEnabled(), pprof.Lookup("heap").Name()) })
	fmt.Println(debug.SetMaxStack(1<<20), debug.SetMaxStack(1<<30))
	for _, e := range []error{syscall.EACCES, syscall.EINVAL, syscall.ECONNREFUSED, syscall.ENOSYS, syscall.EPIPE} {
		fmt.Println(e)
	}
}
