// A connection in memory needs no socket.
package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

func main() {
	a, b := net.Pipe()
	_ = a.SetWriteDeadline(time.Now().Add(time.Millisecond))
	_, err := a.Write([]byte("nobody reads"))
	fmt.Println(err, errors.Is(err, os.ErrDeadlineExceeded), err.(net.Error).Timeout())
	go func() {
		fmt.Fprint(b, "text")
		b.Close()
	}()
	text, err := io.ReadAll(a)
	fmt.Println(string(text), err)
}
