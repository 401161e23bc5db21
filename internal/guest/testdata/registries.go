// What the library's init functions register is there.
package main

import (
	"archive/zip"
	"bytes"
	"crypto"
	_ "crypto/md5"
	_ "crypto/sha1"
	_ "crypto/sha512"
	"encoding/gob"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"mime"
)

func main() {
	for _, encode := range []func(io.Writer, image.Image) error{
		png.Encode,
		func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) },
		func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) },
	} {
		var file bytes.Buffer
		fmt.Println(encode(&file, image.NewGray(image.Rect(0, 0, 3, 2))))
		config, format, err := image.DecodeConfig(bytes.NewReader(file.Bytes()))
		fmt.Println(config.Width, format, err)
		_, format, err = image.Decode(&file)
		fmt.Println(format, err)
	}

	for _, h := range []crypto.Hash{crypto.MD5, crypto.SHA1, crypto.SHA384} {
		fmt.Printf("%v %x\n", h.Available(), h.New().Sum(nil))
	}
	fmt.Println(crypto.MD4.Available())

	var stream bytes.Buffer
	var sent, got any = []string{"registered", "by gob"}, nil
	fmt.Println(gob.NewEncoder(&stream).Encode(&sent))
	fmt.Printf("%x\n", stream.Bytes())
	err := gob.NewDecoder(&stream).Decode(&got)
	fmt.Println(got, err)

	fmt.Println(mime.TypeByExtension(".png"), mime.AddExtensionType(".cordon", "a/b"), mime.TypeByExtension(".cordon"))

	_, err = zip.NewWriter(io.Discard).Create("deflated")
	fmt.Println(err)
}
