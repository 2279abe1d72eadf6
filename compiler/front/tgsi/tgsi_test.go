package tgsi

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func compile(text string) (*ir.Program, error) {
	var p ir.Program
	if err := new(Frontend).Compile(&front.Source{Name: "x.tgsi", Text: text}, &p); err != nil {
		return nil, err
	}
	return &p, p.Validate()
}

// TestOpcodes reads what the builder folds from immediates.
func TestOpcodes(t *testing.T) {
	const declarations = `VERT
DCL OUT[0], GENERIC[9]
IMM[0] FLT32 {0.5, -2.0, 0x40800000, 8.0}
IMM[1] INT32 {-7, 2, 0, 4}
IMM[2] FLT64 {1.5, -3.0}
`
	f := func(x ...float64) (lanes []uint64) {
		for _, lane := range x {
			lanes = append(lanes, ir.EncodeFloat(lane, 32))
		}
		return lanes
	}
	const ones = 0xffffffff
	for instruction, want := range map[string][]uint64{
		"MOV OUT[0], -|IMM[0].wzyx|":                       f(-8, -4, -2, -0.5),
		"MAD_SAT OUT[0], IMM[0], IMM[0].xxxx, IMM[0].xxxx": f(0.75, 0, 1, 1),
		"DP3 OUT[0], IMM[0], IMM[0]":                       f(20.25, 20.25, 20.25, 20.25),
		"RSQ OUT[0], IMM[0].zxxx":                          f(0.5, 0.5, 0.5, 0.5),
		"LRP OUT[0], IMM[0].xxxx, IMM[0], IMM[0].wwww":     f(4.25, 3, 6, 8),
		"CMP OUT[0], IMM[0], IMM[0].zzzz, IMM[0].wwww":     f(8, 4, 8, 8),
		"SGT OUT[0], IMM[0], IMM[0].xxxx":                  f(0, 0, 1, 1),
		"DST OUT[0], IMM[0], IMM[0].xzxy":                  f(1, -8, 4, -2),
		"ISLT OUT[0], IMM[1], IMM[1].yyyy":                 {ones, 0, ones, 0},
		"USLT OUT[0], IMM[1], IMM[1].yyyy":                 {0, 0, ones, 0},
		"UADD OUT[0], -IMM[1], IMM[1].yyyy":                {9, 0, 2, ones - 1},
		"MOD OUT[0], IMM[1], IMM[1].wwww":                  {ones - 2, 2, 0, 0},
		"DMUL OUT[0], IMM[2], IMM[2].zwzw":                 {0, 0xc0120000, 0, 0x40220000},
		"D2F OUT[0], IMM[2]":                               f(1.5, -3, -3, -3),
	} {
		p, err := compile(declarations + "  0: " + instruction + "\n  1: END\n")
		if err != nil {
			t.Errorf("%s: %v", instruction, err)
			continue
		}
		main := p.Shader(ir.Vertex).Entry()
		store := main.Exit(main.Body()) - 1
		for i, v := range main.Args(main.Args(store)[1]) {
			if got, ok := main.Const(v); !ok || got != want[i] {
				t.Errorf("%s: lane %d is %#x, want %#x", instruction, i, got, want[i])
			}
		}
	}
}

const everything = `GEOM
PROPERTY GS_INPUT_PRIMITIVE TRIANGLES
PROPERTY GS_OUTPUT_PRIMITIVE POINTS
PROPERTY GS_MAX_OUTPUT_VERTICES 4
DCL IN[][0], POSITION
DCL IN[][1], GENERIC[40]
DCL IN[][2], GENERIC[41]
DCL OUT[0], POSITION
DCL OUT[1], CLIPDIST
DCL OUT[2].x, LAYER
DCL SAMP[0..1]
DCL SVIEW[0..1], 2D, FLOAT
DCL IMAGE[0], 2D, PIPE_FORMAT_R32_UINT, WR
DCL BUFFER[0]
DCL CONST[1][0..3]
DCL TEMP[0..3], ARRAY(1), LOCAL
DCL TEMP[4]
DCL ADDR[0]
IMM[0] UINT32 {0, 1, 2, 3}
  0: BGNLOOP :0
  1:   LOAD TEMP[4].x, BUFFER[0], IMM[0].xxxx
  2:   UIF TEMP[4].xxxx :4
  3:     BRK
  4:   ENDIF
  5:   UARL ADDR[0].x, CONST[1][2].yyyy
  6:   MOV TEMP[ADDR[0].x+1](1), IN[ADDR[0].x][ADDR[0].x+1]
  7:   TXL OUT[0], TEMP[2], SAMP[ADDR[0].x], 2D, IMM[0].yzx
  8:   ATOMUADD OUT[2].x, IMAGE[0], IMM[0], IMM[0].yyyy, 2D, PIPE_FORMAT_R32_UINT
  9:   MOV OUT[1], CONST[1][ADDR[0].x]
 10:   EMIT IMM[0].xxxx
 11: ENDLOOP :0
 12: END
`

func TestTextAsPeopleSaveIt(t *testing.T) {
	want, err := compile(everything)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF and a BOM": "\uFEFF" + strings.ReplaceAll(everything, "\n", "\r\n"),
		"lower case":     strings.ToLower(everything),
		"blank lines":    strings.ReplaceAll(everything, "\n", " \n\n\t"),
	} {
		if got, err := compile(text); err != nil || got.String() != want.String() {
			t.Errorf("%s: another program, or the error %v", name, err)
		}
	}
}

func TestErrorsNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"PIXEL\n":                                   "x.tgsi:1:1: expected a stage",
		"FRAG\nMOV OUT[0], IN[1]\n":                 "x.tgsi:2:13: IN[1] is not declared",
		"FRAG\nDCL TEMP[0]\nADD TEMP[0]\n":          "x.tgsi:3:1: ADD takes 3 operands",
		"FRAG\nFROB\n":                              "x.tgsi:2:1: unknown opcode",
		"FRAG\nBRK\n":                               "x.tgsi:2:1: BRK is outside a loop",
		"FRAG\nBGNLOOP\nENDIF\n":                    "x.tgsi:3:1: ENDIF has no IF",
		"VERT\nKILL\n":                              "x.tgsi:2:1: KILL is not allowed",
		"VERT\nDCL TEMP[0..99999]\n":                "x.tgsi:2:13: expected a number below the limit",
		"VERT\n" + strings.Repeat("BGNLOOP\n", 300): "x.tgsi:258:1: control flow nests deeper",
	} {
		if _, err := compile(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q gives the error %v, want %s", text, err, want)
		}
	}
}

func mustNotBreak(t *testing.T, text string) {
	_, err := compile(text)
	_, isFault := errors.AsType[*front.Error](err)
	_, isLacking := errors.AsType[*ir.UnsupportedError](err)
	if err != nil && !isFault && !isLacking {
		t.Fatalf("%v, from\n%s", err, text)
	}
}

func TestDamagedText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.FieldsFunc(everything, func(c rune) bool { return strings.ContainsRune(" \n,[].", c) })
	for range 5000 {
		mustNotBreak(t, strings.Replace(everything, words[random.IntN(len(words))], words[random.IntN(len(words))], 1+random.IntN(2)))
	}
}
