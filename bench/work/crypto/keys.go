package crypto

import "encoding/hex"

// signed is the message of both signatures, which are of its SHA-256.
const signed = "pay Ada Lovelace 100"

// These keys were made for the benchmark, and protect nothing.
var (
	rsaModulus = fromHex("b9b75b45f937195ca1cad51a29a171f7d7ccacefa3c767e09fe6f5c0b1663a91c2dd930fcb0bb4f831d4bc5372d0d83e" +
		"f1a6a7381ee49a63d8e263236e7ce5e2b03bd072201ddc58670e77fbbcee3d47952a77a1b48d904355e93df0c00f5ce3" +
		"eac25c547dca28a313f98ad4e83d7c79c632e1887dc0cdbd4501ecd7f18abfb8fdb4075a533b2b0cb15da7b1132eb385" +
		"d8b7f2cc6405995630b6535d0304b1ef9319cfdc77ab5b38108eba5a9467621795f4d084558446669e01234d5c35568e" +
		"419b25721cdddf733b5310488b17287705ac29164bb42a008bed0ebe052df9f8b29a3a27fdca701f3e8c41d37294aa24" +
		"2aba9c134230e881ab4eb058aa3741cd")
	rsaSignature = fromHex("a9a23df91547e3c3c131f8f0134f4b896f6dcc2fd7d79387485e36e638b4f1e126f5e701c10b60a2e7b023f674775c62" +
		"895085d2e8559a5e5fb1f73b069fbea6ef48dc1a68aea4df43abf288a20040e40c398c63a07bdf2e9427a4b260d37f5c" +
		"5a67969a502523579e1003b37d9fcc47966e24d8a5862070ac09663bd85128fad78563d60986cdd20b069de6c04ecfac" +
		"c8e27cabb2c2c81c931c3377b23b80175063fbd7c91139edc83c36ad3b892f3536319471809ac00af6df9b12b7fb4159" +
		"e727d612843f96c3511ff1320f741d883c61167401d03756a7fe6b4d13b8453ce8f0f8da51be8b054b7a4c0640741b89" +
		"f2664d91db06a5d03aa9d71f11056e73")

	ecdsaPoint = fromHex("046df9fd20f8ed83d3fd273236438a9b68c147a641e63986179590bbdd82bfc153e76ddc1dedd625352e1c18ad92b1d0" +
		"c6a8848a52742df248709567468908d329")
	ecdsaSignature = fromHex("30450221009afb8b5c4c767f238fbf775ad8c9e565a2c605c4334a9ca7a80491120a49999f022032bbf8f506271e8c6e" +
		"567ffdeda134dbef2e0a07f2a2cad3c1490faa93ce3f42")

	aesKey = []byte("thirty-two bytes for a benchmark")
)

func fromHex(text string) []byte {
	data, err := hex.DecodeString(text)
	if err != nil {
		panic(err)
	}
	return data
}
