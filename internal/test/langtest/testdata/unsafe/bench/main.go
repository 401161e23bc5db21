package main

import "unsafe"

type message struct {
	state   struct{ info *int }
	name    *string
	number  *int32
	options *message
	fields  []*message
	unknown []byte
	size    int32
}

var offsets = []uintptr{8, 16, 24}

func main() {
	p, set := unsafe.Pointer(&message{number: new(int32)}), 0
	for range 250000 {
		for _, offset := range offsets {
			if *(*unsafe.Pointer)(unsafe.Add(p, offset)) != nil {
				set++
			}
		}
		*(*int32)(unsafe.Add(p, 80)) = int32(set)
	}
}
