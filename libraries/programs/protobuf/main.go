// Encodes, decodes, copies and reflects on generated messages, and on one that has no Go type.
package main

import (
	"encoding/json"
	"fmt"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/structpb"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func show(m proto.Message) {
	data := must(proto.MarshalOptions{Deterministic: true}.Marshal(m))
	back := m.ProtoReflect().New().Interface()
	err := proto.Unmarshal(data, back)
	// The spaces in protojson's output vary on purpose.
	text := must(json.Marshal(json.RawMessage(must(protojson.Marshal(back)))))
	fmt.Printf("%x %v %v %s\n", data, err, proto.Equal(m, proto.Clone(back)), text)
}

func main() {
	show(must(structpb.NewStruct(map[string]any{"n": 1.5, "list": []any{"x", true, nil, map[string]any{"deep": "y"}}})))
	file := &descriptorpb.FileDescriptorProto{Name: new("point.proto"), MessageType: []*descriptorpb.DescriptorProto{{
		Name: new("Point"),
		Field: []*descriptorpb.FieldDescriptorProto{
			{Name: new("x"), Number: new(int32(1)), Type: descriptorpb.FieldDescriptorProto_TYPE_SINT32.Enum()},
			{Name: new("label"), Number: new(int32(2)), Type: descriptorpb.FieldDescriptorProto_TYPE_STRING.Enum()},
		},
	}}}
	show(file)
	point := dynamicpb.NewMessage(must(protodesc.NewFile(file, nil)).Messages().Get(0))
	point.Set(point.Descriptor().Fields().ByName("x"), protoreflect.ValueOfInt32(-3))
	point.Set(point.Descriptor().Fields().ByName("label"), protoreflect.ValueOfString("origin"))
	show(point)
	fmt.Println(proto.Unmarshal([]byte{0x0a, 5}, file) != nil)
}
