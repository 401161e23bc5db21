package check_test

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/backend/check"
	"github.com/cordon/cordon/internal/test/machine"
	"github.com/cordon/cordon/internal/test/realcode"
)

// assemble reads hexadecimal, where @N is a displacement to a place. The code is the body of
// a function with a frame and constants, unless it begins with "=". Its constants then follow a "|".
func assemble(text string) function {
	text, whole := strings.CutPrefix(text, "=")
	start := len(machine.Function(nil)) - len("\x48\x8d\x64\x24\x78\xc3")
	if whole {
		start = 0
	}
	f := function{size: -1}
	for word := range strings.FieldsSeq(text) {
		if digits, ok := strings.CutPrefix(word, "@"); ok {
			place, _ := strconv.ParseInt(digits, 0, 64)
			f.text = binary.LittleEndian.AppendUint32(f.text, uint32(place-realcode.Place-int64(start+len(f.text)+4)))
		} else if word == "|" {
			f.size = len(f.text)
		} else if b, err := hex.DecodeString(word); err == nil {
			f.text = append(f.text, b...)
		} else {
			panic(err)
		}
	}
	if !whole {
		return framed(f.text)
	}
	if f.size < 0 {
		f.size = len(f.text)
	}
	return f
}

const (
	begin    = "=4533db "
	limit    = " 493b27 7200 "
	giveBack = " 488d642478 "
	element  = " 4c8d1d @0 41ff14c3 "
	byTable  = " 413bc3 410f43c3 4c8d1d07000000 4d8d1cc3 41ffe3 "
	divide   = " 83f901 ba01000000 0f42ca 33d2 f7f1 "
)

// accepted has the neighbours of what is refused.
var accepted = []string{
	begin + "c3", begin + "ebfe", begin + "e9 @0x100000", begin + "e9 @0x1000000", begin + "b801000000 ff25 @8",
	begin + "c5fb1005 01000000 c3 | 0000000000000000",
	begin + "488da42448ffffff" + limit + "488da424b8000000 c3",
	"6567 8b00", "6567 48894cc8f8", "6567 c5f81100", "6567 66c7003412", "6567 8b0425ffffffff", "6567 c4a17b10044d10000000",
	"488b0424", "4889442430", "4889442470", "c5fb11442440", "498b4740", "498987f8030000",
	"488d04c8", "48b80102030405060708", "f7c001000000", "c4e2f1f7c1", "4c8bd8", "90 6690 0f1f00",
	"e8 @0x100020", "e8 @0x1000000", "ff15 @0", "ff15 @0x7fff8", "25ff0f0000" + element,
	giveBack + "b807000000 ff25 @8", giveBack + "e9 @0x100000",
	"41bb01000000" + byTable + "4533db e908000000 4533db e900000000",
	"7400" + divide, "4883f901 ba01000000 480f42ca 33d2 48f7f1", "8d5101 83fa02 ba01000000 0f42ca 99 f7f9",
	"488d5101 4883fa02 ba01000000 480f42ca 4899 48f7f9",
}

func acceptedFunctions() (all []function) {
	for _, text := range accepted {
		all = append(all, assemble(text))
	}
	return all
}

// refused has code for each reason. That of a case with "~" is only caution, so the oracle may pass it.
var refused = map[string][]string{
	"does not begin by clearing R11": {"=", "=c3", "=4533d2 c3"},
	"runs off its end":               {begin, begin + "90", begin + "74fe", begin + "c3 90"},
	"is cut short":                   {begin + "c3 8b", begin + "c3 b80000 | 0000", begin + "c3 6567", begin + "c3 c4e2", begin + "c3 e90000"},
	"does not fill whole lines": {
		begin + "488d642480" + limit + "488da42480000000 c3", begin + "488d642408" + limit + "488d6424f8 c3",
		begin + "488da424c8fffffe" + limit + "488da42438000001 c3",
	},
	"not compared with its limit": {begin + "488d642488" + giveBack + "c3", begin + "488d642488 493b6740 7200" + giveBack + "c3"},
	"too short is not left":       {begin + "488d642488 493b27 7700" + giveBack + "c3", begin + "488d642488 493b27" + giveBack + "c3"},
	"lands where it may not": {
		begin + "488d642488" + limit + "48890424" + giveBack + "c3", // with a short stack
		"eb01 b8c3c3c3c3", "eb7f", "e9 @0x1000000", "e9 @0x1000003", "e9 @0x100000", "0f84 @0x100000", "eb05", begin + "e9 @0x100001",
		"eb0b" + divide, "eb05 25ff0f0000" + element, "eb02 6567 8b00", begin + "eb00 | c3",
		"eb06 41bb00000000" + byTable + "4533db e900000000", "41bb00000000" + byTable + "4533db e9fbffffff",
	},
	"moves by other than the frame": {"488d642470 c3", "488d642488", begin + "90 488d642408 c3"},
	"the function goes on":          {giveBack + "90 c3", giveBack + "e8 @0x100000", giveBack + "e9 @0x100001", giveBack + "ebfe"},
	"calls without a frame":         {begin + "e8 @0x100000 c3", begin + "ff15 @0 c3", begin + "2500000000" + element + "c3"},
	"lands on no function":          {"e8 @0x100001", "e800000000", "e8 @0"},
	"not through a slot":            {"ff15 @4", "ff15 @-8", "ff15 @0x80000", giveBack + "ff25 @0x80000"},
	"element is not bounded":        {"2500100000" + element, "25ffffffff" + element},
	"not through the table":         {"25ff0f0000 4c8d1d @8 41ff14c3", "25ff0f0000 4c8d1d @0 41ff14cb", "25ff0f0000 4c8d1d @0 4c891c24"},
	"table of jumps is too long":    {"41bbffffffff" + byTable},
	"entry of a table is not":       {"41bb01000000" + byTable + "4533db e900000000", "41bb00000000" + byTable + "498bc3 e900000000"},
	"not among the forms": {
		"c3", "c20800", "ff25 @0", "ffe0", "ffd0", "50", "58", "c9", "9c", "9d", "fd", "cc", "cd80", "0f05", "0f0b", "0f31", "0fa2", "f4",
		"f7f1", "48f7f9", "8ee8", "f3480faed8", "f3480faec8", "f3a4", "64488b00", "658b00", "678b00", "6567 648b00", "6567 f00100",
		"~6765 8b00", "~4866 89c0", "~66b83412", "66e90000", "48a10000000000000000", "0fae1424", "c7f800000000", "0f01ef", "480fa30424",
		"c4e07810c0", "c4e57810c0", "62f17c0810c0", "48c5f828c0", "66c5f828c0", "6567 0f2800", "c5f877",
	},
	"has two widths":      {"~6567 6648c70000000000"},
	"has 256 bits":        {"6567 c5fc1000"},
	"has a third operand": {"6567 c5f01000"},
	"segment has no":      {"6567 8bc0", "6567 b800000000"},
	"must be in memory":   {"8dc0", "~c6c000"},
	"is RSP or R15": {
		"488bc4", "488be0", "498bc7", "4c8bf8", "4883ec08", "bc00000000", "49bf0000000000000000", "4088c4", "410f94c7",
		"c4e1f96ec4", "c4c1f97ec7", "c4e2d9f7c1", "c4e281f7c1", "c461fb2cf8", "6567 488920", "4c8d38",
	},
	"relative to the code": {
		"488d0500000000", "488b05 00000000", "c5fb1005 00000000", "c5fb1005 3f000000", "c5fb1105 06000000", "6567 c5fb1005 06000000",
		"c5f81005 06000000",
	},
	"index is R15": {"4a8d0438", "6567 428b0438"},
	"not a word of the frame": {
		"488b442478", "488b442438", "488b4424f8", "488b442434", "488b842480000000", "488b0404", "4a8b0424", "488d0424", "6567 8b0424",
		"c5f811442430", begin + "488b0424 c3",
	},
	"not a shared word":     {"498b07", "49894738", "49898700040000", "498b440740", "498d4740", "~49894744", "6567 418b4740"},
	"outside linear memory": {"488b00", "488b4500", "498b0424", "8b042500000000", "498b03", "6567 8d00", "6567 c5f82800", "~6567 0f4400"},
}

func TestRules(t *testing.T) {
	for _, text := range accepted {
		if _, err := assemble(text).check(); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	for reason, texts := range refused {
		for _, text := range texts {
			_, err := assemble(strings.TrimPrefix(text, "~")).check()
			if _, ok := errors.AsType[*check.Refusal](err); !ok || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: got %v, want %q", text, err, reason)
			}
		}
	}
	for _, size := range []int{-1, 5} {
		if _, err := (function{assemble(accepted[0]).text, size}).check(); err == nil {
			t.Errorf("four bytes pass as %d", size)
		}
	}
}

// An oracle that passed everything would test nothing.
func TestOracleKnowsTheRules(t *testing.T) {
	needObjdump(t)
	wantSafe(t, acceptedFunctions())
	var funcs []function
	for _, texts := range refused {
		for _, text := range texts {
			if !strings.HasPrefix(text, "~") {
				funcs = append(funcs, assemble(text))
			}
		}
	}
	for i, listing := range disassemble(t, funcs) {
		if _, err := judge(funcs[i], listing); err == nil {
			t.Errorf("the oracle passes %+v", listing)
		}
	}
}
