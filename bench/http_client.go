package main

import (
	"bufio"
	"bytes"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"
)

// connections is enough to keep every core busy.
const connections = 32

// A client sends the browser's request on one connection, again and again.
// It is leaner than an http.Client, which would take processor time from what is measured.
type client struct {
	conn    net.Conn
	reader  *bufio.Reader
	request []byte
	body    bytes.Buffer
	want    exchange
}

func dial(address string, want exchange) (*client, error) {
	var request bytes.Buffer
	if err := browserRequest().Write(&request); err != nil {
		return nil, err
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	// So that a server that hangs is an error.
	if err := conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &client{conn: conn, reader: bufio.NewReader(conn), request: request.Bytes(), want: want}, nil
}

// get makes one request, and checks the response.
func (c *client) get() error {
	if _, err := c.conn.Write(c.request); err != nil {
		return err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	c.body.Reset()
	if _, err := c.body.ReadFrom(response.Body); err != nil {
		return err
	}
	return c.want.checkResponse(response.StatusCode, response.Header, c.body.Bytes())
}

// press keeps a server busy for a while, and returns the wall time for each request.
func press(address string, want exchange, length time.Duration) (float64, error) {
	clients := make([]*client, connections)
	for i := range clients {
		c, err := dial(address, want)
		if err != nil {
			return 0, err
		}
		defer c.conn.Close()
		if err := c.get(); err != nil {
			return 0, err
		}
		clients[i] = c
	}
	var wg sync.WaitGroup
	counts, errs := make([]int, connections), make([]error, connections)
	start := time.Now()
	for i, c := range clients {
		wg.Go(func() {
			for ; errs[i] == nil && (counts[i] == 0 || time.Since(start) < length); counts[i]++ {
				errs[i] = c.get()
			}
		})
	}
	wg.Wait()
	elapsed, total := since(start), 0
	for i, err := range errs {
		if err != nil {
			return 0, err
		}
		total += counts[i]
	}
	return elapsed / float64(total), nil
}
