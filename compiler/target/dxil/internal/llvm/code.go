package llvm

// An instruction is a record, whose operands end where the next one's start.
type instruction struct {
	code      uint8
	hasResult bool
	precise   bool
	end       uint32
}

// A body is the code of one function.
type body struct {
	function      Value
	first, blocks uint32
}

// code holds the bodies of a module's functions.
type code struct {
	instructions []instruction
	operands     []Value
	bodies       []body
	labels       []uint32 // the number of each one's block
	results      int      // in the last body
	used         uint32   // a bit for each basic type
	precise      Metadata
}

func (c *code) reset() {
	*c = code{instructions: c.instructions[:0], operands: c.operands[:0], bodies: c.bodies[:0], labels: c.labels[:0]}
}

// Instructions returns how many the module has.
func (c *code) Instructions() int { return len(c.instructions) }

// Uses reports whether some instruction takes or gives a basic type.
func (c *code) Uses(t Type) bool { return c.used>>t&1 != 0 }

// Define begins a function that takes and gives nothing. Its first block is yet to be started.
func (m *Module) Define(name string, a Attributes) Value {
	f := m.Declare(name, "", a, Void)
	m.functions[f.index()].defined = true
	m.bodies, m.results = append(m.bodies, body{function: f, first: uint32(len(m.instructions))}), 0
	return f
}

// A Label names a block, perhaps before that has a place.
type Label Value

// NewLabel returns a label for a block to come.
func (m *Module) NewLabel() Label {
	m.labels = append(m.labels, 0)
	return Label(label.at(len(m.labels) - 1))
}

// Start begins the block of a label. The block before must have ended.
func (m *Module) Start(l Label) {
	b := &m.bodies[len(m.bodies)-1]
	m.labels[Value(l).index()] = b.blocks
	b.blocks++
}

func number[N ~uint8 | ~uint16 | int](n N) Value { return literal.at(int(n)) }

// add appends an instruction, some of whose operands may have been appended already.
func (m *Module) add(code uint8, t Type, operands ...Value) Value {
	for _, v := range operands {
		if v.kind() == constant {
			m.used |= 1 << m.constants[v.index()].t
		}
	}
	m.operands = append(m.operands, operands...)
	m.instructions = append(m.instructions, instruction{code: code, hasResult: t != Void, end: uint32(len(m.operands))})
	if t == Void {
		return 0
	}
	m.used |= 1 << t
	m.results++
	return result.at(m.results - 1)
}

// Binary computes with two values of type t. Only what is loose may be fused or regrouped.
func (m *Module) Binary(op BinaryOp, t Type, x, y Value, loose bool) Value {
	const unsafeAlgebra = 1
	if loose {
		return m.add(instBinary, t, x, y, number(op), number(unsafeAlgebra))
	}
	return m.add(instBinary, t, x, y, number(op))
}

// Cast converts a value to type t.
func (m *Module) Cast(op CastOp, t Type, x Value) Value {
	return m.add(instCast, t, x, number(t), number(op))
}

// Compare compares two values.
func (m *Module) Compare(p Predicate, x, y Value) Value {
	return m.add(instCompare, I1, x, y, number(p))
}

// Select chooses between two values of type t.
func (m *Module) Select(t Type, cond, x, y Value) Value { return m.add(instSelect, t, x, y, cond) }

// Extract returns a field of a struct, which has type t.
func (m *Module) Extract(t Type, x Value, field int) Value {
	return m.add(instExtract, t, x, number(field))
}

const explicitCallType = 1 << 15

// Call calls a function. All of DXIL's take a constant first.
func (m *Module) Call(callee, first Value, args ...Value) Value {
	f := &m.functions[callee.index()]
	m.operands = append(m.operands, number(0), number(explicitCallType), number(f.t), callee, first)
	return m.add(instCall, Type(m.kept(m.types[f.t].operands)[1]), args...)
}

// MarkPrecise gives the last instruction DXIL's mark against rewrites that change its result.
func (m *Module) MarkPrecise() {
	if m.precise == 0 {
		m.precise = m.Node(m.Wrap(m.Int(1)))
	}
	m.instructions[len(m.instructions)-1].precise = true
}

// alignment returns how a record says that a scalar is naturally aligned.
func alignment(t Type) Value {
	if t == I64 || t == Double {
		return number(4)
	}
	return number(3)
}

// Alloca returns a pointer to a new array, which belongs to one invocation.
func (m *Module) Alloca(array Type) Value {
	const explicitType = 64
	return m.add(instAlloca, m.Pointer(array, Private), number(array), number(I32), absolute.at(int(m.Int(1).index())), alignment(I32)|explicitType)
}

// Element returns a pointer, of type t, to an element of an array.
func (m *Module) Element(t, array Type, base, index Value) Value {
	return m.add(instElement, t, number(0), number(array), base, m.Int(0), index)
}

// Load reads a value of type t.
func (m *Module) Load(t Type, pointer Value) Value {
	return m.add(instLoad, t, pointer, number(t), alignment(t), number(0))
}

// Store writes a value of type t.
func (m *Module) Store(t Type, pointer, x Value) {
	m.add(instStore, Void, pointer, x, alignment(t), number(0))
}

const sequential, acrossThreads = 6, 1

// Atomic combines memory with a value of type t, and returns what was there.
func (m *Module) Atomic(op AtomicOp, t Type, pointer, x Value) Value {
	return m.add(instAtomic, t, pointer, x, number(op), number(0), number(sequential), number(acrossThreads))
}

// CompareSwap stores x where memory holds what is expected, and returns what was there.
func (m *Module) CompareSwap(t Type, pointer, expected, x Value) Value {
	both := m.add(instCompareSwap, m.Struct("", t, I1), pointer, expected, x,
		number(0), number(sequential), number(acrossThreads), number(sequential), number(0))
	return m.Extract(t, both, 0)
}

// Jump ends a block.
func (m *Module) Jump(to Label) { m.add(instBranch, Void, Value(to)) }

// Branch ends a block with a choice.
func (m *Module) Branch(cond Value, then, otherwise Label) {
	m.add(instBranch, Void, Value(then), Value(otherwise), cond)
}

// Return ends a block, and its function.
func (m *Module) Return() { m.add(instReturn, Void) }

// A Phi is the place of a phi's operands.
type Phi uint32

// Phi joins values of type t that come by some number of edges, each of which must then be set.
func (m *Module) Phi(t Type, edges int) (Value, Phi) {
	m.operands = append(m.operands, number(t))
	place := Phi(len(m.operands))
	m.operands = append(m.operands, make([]Value, 2*edges)...)
	return m.add(instPhi, t), place
}

// SetEdge says what comes to a phi by one of its edges, and from where.
func (m *Module) SetEdge(p Phi, edge int, x Value, from Label) {
	m.operands[int(p)+2*edge], m.operands[int(p)+2*edge+1] = x, Value(from)
}
