package spirv

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/spv"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// columns are up to four vectors; the rest are [ir.None].
type columns [4]ir.Value

func (m *columns) all() []ir.Value {
	if n := slices.Index(m[:], ir.None); n >= 0 {
		return m[:n]
	}
	return m[:]
}

// A matrix is one that the IR knows only by its columns. It is loaded whole, or is a product of
// two others, or else is put together.
type matrix struct {
	columns
	pointer           ir.Value
	needed, isProduct bool
	left, right       uint32
	written           scopedID
}

// wholeVector marks an operand of a matrix product that is not a lane of its argument, but all of it.
const wholeVector = 0xff

// matrix returns the number of the matrix that has the given columns.
func (c *selector) matrix(of columns) uint32 {
	if n, ok := c.matrixOf[of]; ok {
		return n
	}
	m := matrix{columns: of, pointer: c.storedMatrix(of.all())}
	if m.pointer == ir.None {
		c.factor(&m)
	}
	c.matrixOf[of], c.matrices = uint32(len(c.matrices)), append(c.matrices, m)
	return c.matrixOf[of]
}

// storedMatrix returns the pointer to a matrix in read-only memory whose columns are the given loads, or else [ir.None].
func (c *selector) storedMatrix(loads []ir.Value) (pointer ir.Value) {
	for i, load := range loads {
		parent, index, _ := c.match(c.arg(load, ir.OpLoad), ir.OpIndex)
		if n, ok := c.f.Const(index); !ok || int(n) != i || i > 0 && parent != pointer || c.f.Inst(load).Flags&ir.ReadOnly == 0 {
			return ir.None
		}
		pointer = parent
	}
	if t := c.s.Pointee(c.f, pointer); t.Kind != ir.Matrix || int(t.Len) != len(loads) {
		return ir.None
	}
	return pointer
}

// factor finds whether each column is the same matrix times a vector.
func (c *selector) factor(m *matrix) {
	var right columns
	for i, column := range m.all() {
		t := c.columnTransform(column)
		if t.op == opSpecial || t.numArgs != 1 || i > 0 && t.function != m.left {
			return
		}
		m.left, right[i] = t.function, t.args[0]
	}
	m.isProduct, m.right = true, c.matrix(right)
}

func (c *selector) needMatrix(n uint32) {
	switch m := &c.matrices[n]; {
	case m.needed:
	case m.pointer != ir.None:
		c.need(m.pointer, eitherSign)
	case m.isProduct:
		c.needMatrix(m.left)
		c.needMatrix(m.right)
	default:
		for _, column := range m.all() {
			c.need(column, eitherSign)
		}
	}
	c.matrices[n].needed = true
}

// A weight is the scalar that a column is multiplied by: a lane of a vector, or a whole value.
type weight struct {
	of   ir.Value
	lane uint8
}

// scaledColumn takes apart a vector times a scalar.
func (c *selector) scaledColumn(v ir.Value) (column ir.Value, w weight) {
	x, y, _ := c.inner(v, ir.OpFMul)
	for _, o := range orders(x, y) {
		in := c.f.Inst(o[1])
		if s := ir.Swizzle(in.Imm); in.Op == ir.OpSwizzle && s == ir.Swizzle(s.Lane(0))*(0x1111&(1<<(4*in.Type.Lanes())-1)) {
			return o[0], weight{in.Arg(0), uint8(s.Lane(0))}
		}
		if scalar := scalarOf(c.f, o[1]); scalar != ir.None {
			return o[0], weight{scalar, wholeVector}
		}
	}
	if pointer := c.arg(c.arg(v, ir.OpLoad), ir.OpIndex); pointer != ir.None && c.s.Pointee(c.f, pointer).Kind == ir.Matrix {
		return v, weight{one, wholeVector}
	}
	return ir.None, weight{}
}

// columnTransform finds a sum of scaled columns. The tile's operands are the parts of the vector.
func (c *selector) columnTransform(v ir.Value) tile {
	var of columns
	var weights [len(of)]weight
	rest, last, ok := c.match(v, ir.OpFAdd)
	if in := c.f.Inst(v); !ok || in.Type.Lanes() == 1 || in.Flags&ir.Exact != 0 {
		return tile{}
	}
	n := 0
	for ok && n < len(of)-1 {
		if c.f.Op(last) == ir.OpFAdd {
			rest, last = last, rest
		}
		of[n], weights[n] = c.scaledColumn(last)
		n++
		if x, y, isSum := c.inner(rest, ir.OpFAdd); isSum && n < len(of)-1 {
			rest, last = x, y
		} else {
			ok = false
		}
	}
	of[n], weights[n] = c.scaledColumn(rest)
	if n++; len(of.all()) != n {
		return tile{}
	}
	slices.Reverse(of[:n])
	slices.Reverse(weights[:n])
	if c.storedMatrix(of[:n]) == ir.None && (of[0] > of[1] || weights[0].lane == 1 && weights[1].lane == 0) && (weights[0].lane != 0 || weights[1].lane != 1) {
		// The first addition says nothing of which term came first.
		of[0], of[1], weights[0], weights[1] = of[1], of[0], weights[1], weights[0]
	}

	t := tile{op: spv.OpMatrixTimesVector}
	for i := 0; i < n; t.numArgs++ {
		w, run := weights[i], 0
		for i+run < n && weights[i+run] == (weight{w.of, uint8(run)}) {
			run++
		}
		if w.lane != wholeVector && run == c.f.Type(w.of).Lanes() {
			w.lane = wholeVector
		} else {
			run = 1
		}
		t.args[t.numArgs], t.literals[t.numArgs], i = w.of, w.lane, i+run
	}
	if n == 2 && t.numArgs > 1 {
		return tile{}
	}
	t.function = c.matrix(of)
	return t
}

// rowTransform finds a vector of dot products that have one factor in common.
func (c *selector) rowTransform(lanes []ir.Value) tile {
	x, y, ok := c.inner(lanes[0], ir.OpFDot)
	if !ok || len(lanes) > len(columns{}) {
		return tile{}
	}
	for _, row := range [...]ir.Value{x, y} {
		var of columns
		for i, lane := range lanes {
			if _, _, ok := c.inner(lane, ir.OpFDot); ok {
				of[i] = c.beside(lane, ir.OpFDot, row)
			}
		}
		if len(of.all()) == len(lanes) {
			t := instruction(spv.OpVectorTimesMatrix, row).with(wholeVector)
			t.function = c.matrix(of)
			return t
		}
	}
	return tile{}
}

// writeMatrix returns the id of a matrix.
func (e *emitter) writeMatrix(n uint32) id {
	m := &e.matrices[n]
	if e.inScope(m.written) {
		return m.written.id
	}
	t := e.unique(spv.OpTypeMatrix, e.valueType(e.f.Type(m.columns[0]), eitherSign), uint32(len(m.all())))
	var result id
	switch {
	case m.pointer != ir.None:
		_, address := e.address(m.pointer, e.f.Inst(m.columns[0]).Flags)
		result = e.op(spv.OpLoad, t, address)
	case m.isProduct:
		result = e.op(spv.OpMatrixTimesMatrix, t, e.writeMatrix(m.left), e.writeMatrix(m.right))
	default:
		var ids [len(m.columns)]id
		for i, column := range m.all() {
			ids[i] = e.operand(column)
		}
		result = e.op(spv.OpCompositeConstruct, t, ids[:len(m.all())]...)
	}
	m.written = e.scoped(result)
	return result
}

// transform writes the product of a matrix and a vector.
func (e *emitter) transform(t *tile, result ir.Type) id {
	tid, m := e.valueType(result, eitherSign), e.writeMatrix(t.function)
	if t.op == spv.OpVectorTimesMatrix {
		return e.op(t.op, tid, e.operand(t.args[0]), m)
	}
	if t.numArgs == 1 {
		return e.op(t.op, tid, m, e.operand(t.args[0]))
	}
	vector := e.valueType(result.WithLanes(len(e.matrices[t.function].all())), eitherSign)
	var parts [2 + len(t.args)]id
	if !slices.ContainsFunc(t.operands(), func(v ir.Value) bool { return v != t.args[0] }) && !slices.Contains(t.literals[:], wholeVector) {
		parts[0], parts[1] = e.operand(t.args[0]), e.operand(t.args[0])
		for i := range t.operands() {
			parts[2+i] = uint32(t.literals[i])
		}
		return e.op(t.op, tid, m, e.op(spv.OpVectorShuffle, vector, parts[:2+t.numArgs]...))
	}
	for i, part := range t.operands() {
		switch lane := t.literals[i]; {
		case part == one:
			parts[i] = e.number(result.Scalar(), eitherSign, 1)
		case lane == wholeVector:
			parts[i] = e.operand(part)
		default:
			parts[i] = e.op(spv.OpCompositeExtract, e.valueType(result.Scalar(), eitherSign), e.operand(part), uint32(lane))
		}
	}
	return e.op(t.op, tid, m, e.op(spv.OpCompositeConstruct, vector, parts[:t.numArgs]...))
}
