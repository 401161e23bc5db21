package work

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"regexp"
	"sort"
	"strings"
)

type order struct {
	ID       int      `json:"id"`
	Customer string   `json:"customer"`
	Paid     bool     `json:"paid"`
	Tags     []string `json:"tags"`
	Items    []item   `json:"items"`
}

type item struct {
	SKU      string  `json:"sku"`
	Quantity int     `json:"quantity"`
	Price    float64 `json:"price"`
}

// JSONRoundTrip encodes and decodes an order n times, and sums what came back.
func JSONRoundTrip(n int) int {
	o := order{
		Customer: `Ada "the first" Lovelace`, Paid: true, Tags: []string{"gift", "express"},
		Items: []item{{"bolt-m4", 12, 0.25}, {"nut-m4", 24, 0.125}, {"spanner", 1, 17.5}},
	}
	sum := 0
	for o.ID = 0; o.ID < n; o.ID++ {
		data, err := json.Marshal(&o)
		var back order
		if err != nil || json.Unmarshal(data, &back) != nil {
			return -1
		}
		sum += len(data) + back.ID + len(back.Customer) + len(back.Tags)
		for _, it := range back.Items {
			sum += len(it.SKU) + int(float64(it.Quantity)*it.Price*8)
		}
	}
	return sum
}

// Regexp finds the mail addresses in 2n lines of a log, and returns their total length.
func Regexp(n int) int {
	text := strings.Repeat("12:00:01 accepted mail from ada.l@example.org for delivery\n12:00:02 lost connection to relay 7 @ port 25\n", n)
	sum := 0
	for _, address := range regexp.MustCompile(`[a-z0-9.]+@[a-z]+\.(?:com|org)`).FindAllString(text, -1) {
		sum += len(address)
	}
	return sum
}

// Sort orders n pseudo-random records with sort.Slice, and returns a checksum of their order.
func Sort(n int) int {
	const modulus = 1<<31 - 1
	type record struct{ key, id int }
	records, key := make([]record, n), 1
	for i := range records {
		key = key * 48271 % modulus
		records[i] = record{key, i}
	}
	sort.Slice(records, func(i, j int) bool { return records[i].key < records[j].key })
	sum := 0
	for _, r := range records {
		sum = (sum*31 + r.id) % modulus
	}
	return sum
}

// Sprintf formats n lines, and sums their lengths and last bytes.
func Sprintf(n int) int {
	names := []string{"ada", "grace", "barbara"}
	sum := 0
	for i := range n {
		line := fmt.Sprintf("user %s has %d items in cart %x", names[i%3], i, i*7919)
		sum += len(line) + int(line[len(line)-1])
	}
	return sum
}

// message is kept between calls, so that SHA256 times only the hash.
var message []byte

// SHA256 hashes n bytes, and returns the start of the digest.
func SHA256(n int) int {
	if len(message) != n {
		message = make([]byte, n)
		for i := range message {
			message[i] = byte(i * 31)
		}
	}
	sum := sha256.Sum256(message)
	return int(binary.BigEndian.Uint32(sum[:]))
}

// PingPong sends n numbers to a goroutine and back over unbuffered channels, and sums them.
func PingPong(n int) int {
	ping, pong := make(chan int), make(chan int)
	go func() {
		defer close(pong)
		for v := range ping {
			pong <- v + 1
		}
	}()
	sum := 0
	for i := range n {
		ping <- i
		sum += <-pong
	}
	close(ping)
	<-pong
	return sum
}
