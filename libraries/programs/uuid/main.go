package main

import (
	"encoding/json"
	"fmt"

	"github.com/google/uuid"
)

func main() {
	id, err := uuid.Parse("urn:uuid:f47ac10b-58cc-4372-a567-0e02b2c3d479")
	fmt.Println(id, id.Version(), id.Variant(), err)
	_, err = uuid.Parse("nonsense")
	text, _ := json.Marshal([]uuid.UUID{uuid.NewSHA1(uuid.NameSpaceDNS, []byte("example.com")), uuid.NewMD5(id, nil)})
	fmt.Println(string(text), err)
}
