// Package protobuf holds the workload of generated messages. It is a plugin as it stands.
package protobuf

import (
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/structpb"
)

// schema describes struct.proto, in about 700 bytes of nested and repeated messages.
var schema = sync.OnceValue(func() *descriptorpb.FileDescriptorProto {
	return protodesc.ToFileDescriptorProto(structpb.File_google_protobuf_struct_proto)
})

// Protobuf marshals and unmarshals a file's descriptor and a Struct n times, and sums what came back.
func Protobuf(n int) int {
	event, err := structpb.NewStruct(map[string]any{
		"id": 0, "customer": "Ada Lovelace", "paid": true, "tags": []any{"gift", "express"},
		"address": map[string]any{"city": "London", "floor": 2},
	})
	if err != nil {
		panic(err)
	}
	sum := 0
	for i := range n {
		var file descriptorpb.FileDescriptorProto
		sum += roundTrip(schema(), &file)
		for _, message := range file.GetMessageType() {
			for _, field := range message.GetField() {
				sum += len(field.GetName()) * int(field.GetNumber())
			}
		}

		event.Fields["id"] = structpb.NewNumberValue(float64(i))
		var back structpb.Struct
		sum += roundTrip(event, &back)
		sum += int(back.Fields["id"].GetNumberValue()) + len(back.Fields["tags"].GetListValue().GetValues())
	}
	return sum
}

// roundTrip copies a message through the wire format, and returns its size there.
func roundTrip(from, to proto.Message) int {
	data, err := proto.Marshal(from)
	if err != nil {
		panic(err)
	}
	if err := proto.Unmarshal(data, to); err != nil {
		panic(err)
	}
	return len(data)
}
