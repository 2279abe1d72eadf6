package spirv_test

import (
	"fmt"
	"strings"
)

const invocations = 8

// A kernel is a compute shader that leaves a number for each invocation. Its code is the body of a
// function of %i, the invocation's index, which returns that number. %buffer[16 + k] holds 10k.
type kernel struct {
	name                                  string
	decorations, globals, code, functions string
	want                                  func(i uint32) uint32
}

func (k *kernel) text() string {
	var constants strings.Builder
	for n := range 41 {
		fmt.Fprintf(&constants, "%%%d = Constant %%uint %[1]d\n", n)
	}
	return `Capability CapShader; Capability CapVariablePointers; %glsl = ExtInstImport "GLSL.std.450"; MemoryModel 0 1
		EntryPoint ModelGLCompute %main "main" %index %buffer; ExecutionMode %main ModeLocalSize 8 1 1
		Decorate %index DecorationBuiltIn BuiltInLocalInvocationIndex; Decorate %buffer DecorationBinding 0
		Decorate %block DecorationBlock; MemberDecorate %block 0 DecorationOffset 0; Decorate %words DecorationArrayStride 4
		Decorate %wordPtr DecorationArrayStride 4
		` + k.decorations + `
		%void = TypeVoid; %bool = TypeBool; %uint = TypeInt 32 0; %float = TypeFloat 32; %uint2 = TypeVector %uint 2
		%u8 = TypeInt 8 0; %u16 = TypeInt 16 0; %u64 = TypeInt 64 0; %half = TypeFloat 16; %double = TypeFloat 64
		%words = TypeRuntimeArray %uint; %block = TypeStruct %words; %blockPtr = TypePointer StorageStorageBuffer %block
		%wordPtr = TypePointer StorageStorageBuffer %uint; %inPtr = TypePointer StorageInput %uint; %local = TypePointer StorageFunction %uint
		%buffer = Variable %blockPtr StorageStorageBuffer; %index = Variable %inPtr StorageInput
		%action = TypeFunction %void; %mapping = TypeFunction %uint %uint; %true = ConstantTrue %bool
		` + constants.String() + k.globals + `
		%main = Function %void 0 %action; %start = Label; %me = Load %uint %index; %result = FunctionCall %uint %body %me
		%place = AccessChain %wordPtr %buffer %0 %me; Store %place %result; Return; FunctionEnd
		%body = Function %uint 0 %mapping; %i = FunctionParameter %uint; %entry = Label
		` + k.code + "; FunctionEnd\n" + k.functions
}

func table(values ...uint32) func(uint32) uint32 { return func(i uint32) uint32 { return values[i] } }

var kernels = []kernel{
	{
		name:        "an untyped pointer sees a buffer as words, bytes and pairs",
		decorations: `Decorate %bytes DecorationArrayStride 1`,
		globals:     `%any = TypeUntypedPointerKHR StorageStorageBuffer; %bytes = TypeRuntimeArray %u8`,
		code: `%n = IAdd %uint %i %16; %word = UntypedAccessChainKHR %any %block %buffer %0 %n; %x = Load %uint %word
			%byte = UntypedAccessChainKHR %any %bytes %word %4; %low = Load %u8 %byte; %y = UConvert %uint %low
			%pair = Load %uint2 %word; %z = CompositeExtract %uint %pair 1; %length = UntypedArrayLengthKHR %uint %block %buffer 0
			%xy = IAdd %uint %x %y; %xyz = IAdd %uint %xy %z; %sum = IAdd %uint %xyz %length; ReturnValue %sum`,
		want: func(i uint32) uint32 { return 30*i + 20 + 64 },
	},
	{
		name: "values and pointers outlive their loop",
		code: `Branch %head
			%head = Label; %n = Phi %uint %0 %entry %next %latch; %p = AccessChain %wordPtr %buffer %0 %n; %triple = IMul %uint %n %3
			%more = ULessThan %bool %n %i; LoopMerge %after %latch 0; BranchConditional %more %latch %after
			%latch = Label; %next = IAdd %uint %n %1; Branch %head
			%after = Label; %q = PtrAccessChain %wordPtr %p %16; %x = Load %uint %q; %sum = IAdd %uint %x %triple; ReturnValue %sum`,
		want: func(i uint32) uint32 { return 13 * i },
	},
	{
		name: "phis swap",
		code: `Branch %head
			%head = Label; %a = Phi %uint %1 %entry %b %head; %b = Phi %uint %2 %entry %a %head; %n = Phi %uint %0 %entry %next %head
			%next = IAdd %uint %n %1; %more = ULessThan %bool %n %i; LoopMerge %after %head 0; BranchConditional %more %head %after
			%after = Label; ReturnValue %a`,
		want: func(i uint32) uint32 { return 1 + i%2 },
	},
	{
		name: "a switch in a loop falls through, continues, breaks and returns",
		code: `%v = Variable %local StorageFunction %0; Branch %head
			%head = Label; %n = Phi %uint %i %entry %next %latch; LoopMerge %after %latch 0; Branch %choose
			%choose = Label; %old = Load %uint %v; SelectionMerge %chosen 0; Switch %n %other 0 %zero 1 %one 2 %skip 4 %out 6 %leave 7 %leave
			%zero = Label; %plus1 = IAdd %uint %old %1; Store %v %plus1; Branch %one
			%one = Label; %now = Load %uint %v; %plus2 = IAdd %uint %now %2; Store %v %plus2; Branch %chosen
			%skip = Label; Branch %latch
			%out = Label; Branch %after
			%leave = Label; ReturnValue %n
			%other = Label; Branch %chosen
			%chosen = Label; %then = Load %uint %v; %plus10 = IAdd %uint %then %10; Store %v %plus10; Branch %latch
			%latch = Label; %next = IAdd %uint %n %1; Branch %head
			%after = Label; %final = Load %uint %v; ReturnValue %final`,
		want: table(35, 22, 10, 10, 0, 6, 6, 7),
	},
	{
		name: "a nested selection breaks out of its parent, whose blocks are out of order",
		code: `%big = UGreaterThan %bool %i %1; SelectionMerge %after 0; BranchConditional %big %outer %after
			%after = Label; %x = Phi %uint %1 %entry %2 %inner %3 %rest; ReturnValue %x
			%outer = Label; %huge = UGreaterThan %bool %i %5; SelectionMerge %rest 0; BranchConditional %huge %inner %rest
			%rest = Label; Branch %after
			%inner = Label; Branch %after`,
		want: table(1, 1, 3, 3, 3, 3, 2, 2),
	},
	{
		name: "a switch on 64 bits",
		code: `%halves = CompositeConstruct %uint2 %1 %i; %wide = Bitcast %u64 %halves; SelectionMerge %after 0; Switch %wide %after 1 2 %two 2 3 %never
			%two = Label; ReturnValue %20
			%never = Label; ReturnValue %30
			%after = Label; ReturnValue %0`,
		want: table(0, 0, 20, 0, 0, 0, 0, 0),
	},
	{
		name:    "calls pass pointers and composites",
		globals: `%pair = TypeStruct %uint %uint2; %taker = TypeFunction %pair %local %pair; %none = ConstantNull %pair`,
		code: `%v = Variable %local StorageFunction; Store %v %i; %a = FunctionCall %pair %bump %v %none; %b = FunctionCall %pair %bump %v %a
			%x = CompositeExtract %uint %b 1 1; ReturnValue %x`,
		functions: `%bump = Function %pair 0 %taker; %p = FunctionParameter %local; %in = FunctionParameter %pair; %top = Label
			%n = Load %uint %p; %m = IAdd %uint %n %1; Store %p %m; %low = ULessThan %bool %n %5; SelectionMerge %high 0; BranchConditional %low %change %high
			%change = Label; %changed = CompositeInsert %pair %m %in 1 1; ReturnValue %changed
			%high = Label; ReturnValue %in; FunctionEnd`,
		want: table(2, 3, 4, 5, 5, 0, 0, 0),
	},
	{
		name:    "a constant table",
		globals: `%four = TypeArray %uint %4; %fourPtr = TypePointer StorageFunction %four; %primes = ConstantComposite %four %2 %3 %5 %7`,
		code: `%v = Variable %fourPtr StorageFunction; Store %v %primes; %k = UMod %uint %i %4; %p = AccessChain %local %v %k
			%x = Load %uint %p; ReturnValue %x`,
		want: table(2, 3, 5, 7, 2, 3, 5, 7),
	},
	{
		name: "variable pointers choose between shared variables",
		globals: `%eight = TypeArray %uint %8; %eightPtr = TypePointer StorageWorkgroup %eight; %sharedPtr = TypePointer StorageWorkgroup %uint
			%zeros = ConstantNull %eight; %left = Variable %eightPtr StorageWorkgroup; %right = Variable %eightPtr StorageWorkgroup`,
		code: `%l = AccessChain %sharedPtr %left %i; %r = AccessChain %sharedPtr %right %i; Store %l %1; Store %r %2
			%low = ULessThan %bool %i %3; %p = Select %sharedPtr %low %l %r; %old = AtomicIAdd %uint %p %2 %0 %10
			ControlBarrier %2 %2 %0; %x = Load %uint %l; %sum = IAdd %uint %x %old; ReturnValue %sum`,
		want: table(12, 12, 12, 3, 3, 3, 3, 3),
	},
	{
		name:        "addresses reach bytes and halves",
		decorations: `Decorate %bytePtr DecorationArrayStride 1`,
		globals: `%bytePtr = TypePointer StoragePhysicalStorageBuffer %u8; %halfPtr = TypePointer StoragePhysicalStorageBuffer %half
			%base = Constant %u64 64 1; %far = Constant %u64 128 1`,
		code: `%first = ConvertUToPtr %bytePtr %base; %k = IMul %uint %i %4; %p = PtrAccessChain %bytePtr %first %k; %byte = Load %u8 %p AccessAligned 1
			%twice = IMul %uint %i %2; %wide = UConvert %u64 %twice; %at = IAdd %u64 %far %wide; %q = ConvertUToPtr %halfPtr %at
			%h = ConvertUToF %half %byte; Store %q %h AccessAligned 2; %back = Load %half %q AccessAligned 2; %x = ConvertFToU %uint %back; ReturnValue %x`,
		want: func(i uint32) uint32 { return 10 * i },
	},
	{
		name:    "narrow integers wrap, and doubles keep their digits",
		globals: `%200 = Constant %u8 200; %big = Constant %double 0 0x42700000`,
		code: `%b = UConvert %u8 %i; %wrapped = IMul %u8 %b %200; %signed = SConvert %uint %wrapped; %d = ConvertSToF %double %signed
			%sum = FAdd %double %d %big; %whole = ConvertFToS %u64 %sum; %x = UConvert %uint %whole; ReturnValue %x`,
		want: func(i uint32) uint32 { return uint32(int8(200 * i)) },
	},
	{
		name:        "rounding towards zero",
		decorations: `Decorate %h DecorationFPRoundingMode RoundingRTZ`,
		globals:     `%2048 = Constant %uint 2048`,
		code:        `%n = IAdd %uint %i %2048; %f = ConvertUToF %float %n; %h = FConvert %half %f; %x = ConvertFToU %uint %h; ReturnValue %x`,
		want:        func(i uint32) uint32 { return 2048 + i&^1 },
	},
	{
		name:    "the modulus has the divisor's sign, and packed bytes have a dot product",
		globals: `%minus3 = Constant %uint -3; %bytes = Constant %uint 0x01ff0203`,
		code:    `%m = SMod %uint %i %minus3; %dot = SDot %uint %bytes %m 0; ReturnValue %dot`,
		want:    func(i uint32) uint32 { return []uint32{0, 1<<32 - 8, 1<<32 - 5}[i%3] },
	},
	{
		name:        "denormals are kept on request",
		decorations: `ExecutionMode %main ModeDenormPreserve 32`,
		code:        `%tiny = Bitcast %float %i; %twice = FAdd %float %tiny %tiny; %x = Bitcast %uint %twice; ReturnValue %x`,
		want:        func(i uint32) uint32 { return 2 * i },
	},
	{
		name:    "a vector of bytes is loaded and stored whole",
		globals: `%bytes = TypeVector %u8 4; %bytesPtr = TypePointer StoragePhysicalStorageBuffer %bytes; %base = Constant %u64 64 1`,
		code: `%k = IMul %uint %i %4; %wide = UConvert %u64 %k; %at = IAdd %u64 %base %wide; %p = ConvertUToPtr %bytesPtr %at
			%v = Load %bytes %p AccessAligned 4; %w = VectorShuffle %bytes %v %v 1 0 2 0; Store %p %w AccessAligned 4
			%back = Load %bytes %p AccessAligned 4; %x = Bitcast %uint %back; ReturnValue %x`,
		want: func(i uint32) uint32 { return 10 * i * 0x01000100 },
	},
	{
		name: "subgroups scan 64 bits",
		code: `%halves = CompositeConstruct %uint2 %0 %i; %wide = Bitcast %u64 %halves; %scan = GroupNonUniformIAdd %u64 %3 GroupExclusiveScan %wide
			%both = Bitcast %uint2 %scan; %x = CompositeExtract %uint %both 1; ReturnValue %x`,
		want: func(i uint32) uint32 { return i * (i - 1) / 2 },
	},
}
