package main

import (
	"fmt"
	"time"

	"github.com/rs/xid"
)

func main() {
	id := xid.NewWithTime(time.Unix(1e9, 0))
	back, err := xid.FromString(id.String())
	fmt.Println(back == id, err, id.Time().Unix(), xid.New().Compare(id))
}
