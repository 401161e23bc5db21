package main

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes asks a console to act on escape sequences, and reports whether it will.
func enableEscapes(f *os.File) bool {
	var mode uint32
	console := windows.Handle(f.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
