// Builds a table and reads it in place.
package main

import (
	"fmt"

	flatbuffers "github.com/google/flatbuffers/go"
)

func main() {
	b := flatbuffers.NewBuilder(0)
	name := b.CreateString("orc")
	b.StartObject(2)
	b.PrependUOffsetTSlot(0, name, 0)
	b.PrependFloat64Slot(1, 2.5, 0)
	b.Finish(b.EndObject())
	data := b.FinishedBytes()
	t := flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}
	fmt.Printf("%x %s %v\n", data, t.String(t.Pos+flatbuffers.UOffsetT(t.Offset(4))), t.GetFloat64Slot(6, 0))
}
