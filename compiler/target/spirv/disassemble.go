package spirv

import (
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/internal/spv"
)

// A listing prints a module that this package wrote.
type listing []byte

func (l listing) String() string {
	text, _ := disassemble(l)
	return text
}

// notation spells an instruction's operands after its type and its result: i for an id, n for a
// number, s for a string. The last letter repeats.
func notation(op spv.Op) string {
	if op >= spv.OpImageSparseSampleImplicitLod && op <= spv.OpImageSparseDrefGather || op == spv.OpImageSparseRead {
		op = op.Dense()
	}
	switch op {
	case spv.OpCapability, spv.OpMemoryModel, spv.OpTypeInt, spv.OpTypeFloat, spv.OpConstant, spv.OpSpecConstant:
		return "n"
	case spv.OpExtension, spv.OpExtInstImport:
		return "s"
	case spv.OpEntryPoint:
		return "nisi"
	case spv.OpName:
		return "is"
	case spv.OpGraphEntryPointARM:
		return "isi"
	case spv.OpDecorateID:
		return "ini"
	case spv.OpMemberName:
		return "ins"
	case spv.OpExecutionMode, spv.OpDecorate, spv.OpMemberDecorate, spv.OpTypeVector, spv.OpTypeMatrix, spv.OpTypeImage,
		spv.OpCompositeExtract, spv.OpSelectionMerge, spv.OpLoad, spv.OpArrayLength:
		return "in"
	case spv.OpTypePointer, spv.OpVariable, spv.OpFunction, spv.OpSpecConstantOp, spv.OpTypeUntypedPointerKHR, spv.OpUntypedVariableKHR, spv.OpTypeBufferEXT:
		return "ni"
	case spv.OpVectorShuffle, spv.OpCompositeInsert, spv.OpLoopMerge, spv.OpStore, spv.OpSDot, spv.OpUDot, spv.OpSUDot:
		return "iin"
	case spv.OpImageSampleImplicitLod, spv.OpImageSampleExplicitLod, spv.OpImageFetch, spv.OpImageRead:
		return "iini"
	case spv.OpImageSampleDrefImplicitLod, spv.OpImageSampleDrefExplicitLod, spv.OpImageGather, spv.OpImageDrefGather, spv.OpImageWrite:
		return "iiini"
	}
	if shape, _ := op.Foreign(); shape.Literal > 0 {
		return strings.Repeat("i", shape.Literal-1) + "ni"
	}
	if op == spv.OpExtInst || op >= spv.OpGroupNonUniformIAdd && op <= spv.OpGroupNonUniformLogicalXor {
		return "ini"
	}
	return "i"
}

// disassemble lists a module, with numbers for its enumerants.
func disassemble(code []byte) (string, error) {
	words, err := spv.AppendWords(nil, string(code))
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for at := spv.HeaderWords; at < len(words); {
		in := spv.At(words, at)
		if in == nil || len(in) <= int(in.Op().Shape()) {
			return text.String(), fmt.Errorf("the instruction at word %d has an impossible length", at)
		}
		list(&text, in)
		at += len(in)
	}
	return text.String(), nil
}

func list(text *strings.Builder, in spv.Inst) {
	shape := in.Op().Shape()
	if shape == spv.NoResult {
		fmt.Fprintf(text, "%10s %v", "", in.Op())
	} else {
		fmt.Fprintf(text, "%8s = %v", fmt.Sprint("%", in[shape]), in.Op())
	}
	if shape == spv.Typed {
		fmt.Fprintf(text, " %%%d", in[1])
	}
	letters := notation(in.Op())
	for i, rest := 0, in[1+shape:]; len(rest) > 0; i++ {
		switch letters[min(i, len(letters)-1)] {
		case 's':
			var s []byte
			s, rest = spv.AppendText(nil, rest)
			fmt.Fprintf(text, " %q", s)
			continue
		case 'i':
			fmt.Fprintf(text, " %%%d", rest[0])
		default:
			fmt.Fprintf(text, " %d", rest[0])
		}
		rest = rest[1:]
	}
	text.WriteByte('\n')
}
