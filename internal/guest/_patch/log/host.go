package log

import (
	"fmt"
	"io"
	"log/internal"
	"runtime"
	"strings"
	"time"

	"github.com/cordon/cordon/internal/guest/rt"
)

var std = newStandard()

func newStandard() *Logger {
	l := &Logger{out: internal.Host{}}
	l.SetFlags(LstdFlags)
	return l
}

// clock is set only by code that gives a logger a writer, so a kernel that uses
// just the standard logger does not need the capability time.now.
var clock func() time.Time

func (l *Logger) SetOutput(w io.Writer) {
	clock = time.Now
	l.isDiscard.Store(w == io.Discard)
	l.outMu.Lock()
	l.out = w
	l.outMu.Unlock()
}

func (l *Logger) output(pc uintptr, calldepth int, appendText func([]byte) []byte) error {
	if l.isDiscard.Load() {
		return nil
	}
	const stamp = Ldate | Ltime | Lmicroseconds
	var now time.Time
	flags := l.Flags()
	if _, toHost := l.Writer().(internal.Host); toHost || clock == nil {
		flags &^= stamp
	} else if flags&stamp != 0 {
		now = clock()
	}
	place := runtime.Frame{File: "???"}
	if flags&(Lshortfile|Llongfile) != 0 {
		pcs := []uintptr{pc}
		if pc != 0 || runtime.Callers(calldepth+1, pcs) > 0 {
			place, _ = runtime.CallersFrames(pcs).Next()
		}
	}
	var line []byte
	formatHeader(&line, now, l.Prefix(), flags, place.File, place.Line)
	line = appendText(line)
	if len(line) == 0 || line[len(line)-1] != '\n' {
		line = append(line, '\n')
	}
	l.outMu.Lock()
	defer l.outMu.Unlock()
	_, err := l.out.Write(line)
	return err
}

// fatal finishes the instance, and gives the call's error the text too.
func (l *Logger) fatal(text string) {
	l.Output(3, text)
	rt.Fatal("log.Fatal: " + strings.TrimSuffix(text, "\n"))
}

func (l *Logger) Fatal(v ...any)                 { l.fatal(fmt.Sprint(v...)) }
func (l *Logger) Fatalf(format string, v ...any) { l.fatal(fmt.Sprintf(format, v...)) }
func (l *Logger) Fatalln(v ...any)               { l.fatal(fmt.Sprintln(v...)) }
func Fatal(v ...any)                             { std.fatal(fmt.Sprint(v...)) }
func Fatalf(format string, v ...any)             { std.fatal(fmt.Sprintf(format, v...)) }
func Fatalln(v ...any)                           { std.fatal(fmt.Sprintln(v...)) }
