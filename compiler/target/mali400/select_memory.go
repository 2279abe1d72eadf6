package mali400

import (
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
)

const (
	wordBytes = 4
	rowBytes  = vec4.Lanes * wordBytes
)

// memory is the layout of what a shader indexes. An index can choose only a row, so where it steps
// by less than a row's worth of bytes, each row holds just that step's worth.
type memory struct {
	uniforms  uniformFile
	tables    []table
	arrayUnit int // the bytes in a row of the arrays
	arrayBase int // their first row
}

// A view is one way to read a buffer.
type view struct {
	abi.Word // for the start of the buffer; a literal stands for the shader's constant data
	integer  bool
	unit     int
}

// A table is a view that has been laid out.
type table struct {
	view
	origin int // the row that the start of the buffer would have
}

// An address is an offset in bytes: index * unit + constant.
type address struct {
	index          ir.Value
	unit, constant int
}

func (s *selector) addressOf(offset ir.Value) address {
	in, at := s.F.Inst(offset), address{unit: rowBytes}
	if in.Op == ir.OpConst {
		at.constant = int(int32(in.Imm))
		return at
	}
	if in.Op == ir.OpIAdd {
		at.constant, in = int(int32(s.F.Inst(in.Arg(1)).Imm)), s.F.Inst(in.Arg(0))
	}
	at.index, at.unit = in.Arg(0), int(s.F.Inst(in.Arg(1)).Imm)
	return at
}

// word returns the row and the lane of one of the words from the address on, given the bytes in a row.
func (at address) word(i, unit int) (row, lane int) {
	bytes := at.constant + wordBytes*i
	return (bytes &^ (unit - 1)) / unit, bytes & (unit - 1) / wordBytes
}

func (s *selector) layOutArrays() {
	s.memory = memory{uniforms: uniformFile{rows: s.uniforms.rows[:0]}, tables: s.tables[:0], arrayUnit: rowBytes}
	for v := ir.Value(1); v < s.F.End() && s.shader.ScratchSize > 0; v++ {
		if in := s.F.Inst(v); (in.Op == ir.OpLoadMem || in.Op == ir.OpStoreMem) && in.Imm.Access().Mode == ir.Private {
			s.arrayUnit = min(s.arrayUnit, s.addressOf(in.Arg(1)).unit)
		}
	}
	switch s.arrayRows = (int(s.shader.ScratchSize) + s.arrayUnit - 1) / s.arrayUnit; {
	case s.arrayRows > abi.MaxStackRows:
		s.Lacks(tooMuchMemory)
	case s.vertex:
		s.uniforms.reserve(s.arrayRows)
	default:
		s.arrayBase = -s.arrayRows
	}
}

const tooMuchMemory = "more arrays and uniforms than there are rows"

// checkAccess reports whether an access moves whole words.
func (s *selector) checkAccess(access ir.Access, t ir.Type) bool {
	if access.Bytes != 0 || t.Bits() != 32 {
		s.Lacks("memory accesses of less than a word")
	}
	return s.Err == nil
}

func (s *selector) load(v ir.Value, in *ir.Inst) {
	from := view{Word: abi.Word{Kind: abi.Literal}, integer: in.Type.IsInt()}
	switch access := in.Imm.Access(); {
	case !s.checkAccess(access, in.Type):
		return
	case access.Mode == ir.Private:
		s.loadRows(v, operation{op: opLoad, detail: inArrays}, s.arrayBase, s.arrayUnit)
		return
	case access.Mode == ir.Uniform && from.integer:
		from.Word = abi.Word{Kind: abi.Integer, Resource: s.Resource(in.Arg(0))}
	case access.Mode == ir.Uniform:
		from.Word = abi.Word{Kind: abi.Float, Resource: s.Resource(in.Arg(0))}
	case access.Mode != ir.Constant:
		s.Lacks(access.Mode.String() + " memory")
		return
	}
	at := s.addressOf(in.Arg(1))
	if from.unit = at.unit; at.index == ir.None {
		s.Define(v, func(i int) operand { return s.word(s.wordAt(from, at.constant+wordBytes*i)) })
	} else if s.Err == nil {
		s.loadRows(v, operation{op: opLoad}, s.tableOf(from), at.unit)
	}
}

func (s *selector) wordAt(from view, offset int) abi.Word {
	w := from.Word
	if w.Value = uint32(offset); w.Kind == abi.Literal {
		if w.Value = uint32(gpu.Buffer(s.shader.ConstantData).Load(w.Value, wordBytes)); from.integer {
			w.Value = math.Float32bits(float32(int32(w.Value)))
		}
	}
	return w
}

// extent returns the bytes of a buffer that an index may reach. Of the default block, those are
// the shader's own variables; a vector only if the index steps through its lanes.
func (s *selector) extent(of view) (first, end int) {
	if of.Kind == abi.Literal {
		return 0, len(s.shader.ConstantData)
	}
	resource := &s.program.Resources[of.Resource]
	first = int(resource.Size)
	for i := range s.shader.Vars {
		v := &s.shader.Vars[i]
		if v.Mode == ir.Uniform && v.Resource == uint32(of.Resource) && v.Type.Size > 0 && (v.Type.Kind != ir.Vector || of.unit < rowBytes) {
			first, end = min(first, int(v.Offset)), max(end, int(v.Offset+v.Type.Size))
		}
	}
	if resource.Kind != ir.DefaultBlock || end == 0 {
		return 0, int(resource.Size)
	}
	return first &^ (of.unit - 1), end
}

// tableOf lays out a view, and returns the row that the start of its buffer would have.
func (s *selector) tableOf(from view) int {
	if i := slices.IndexFunc(s.tables, func(t table) bool { return t.view == from }); i >= 0 {
		return s.tables[i].origin
	}
	u := &s.uniforms
	first, end := s.extent(from)
	if len(u.rows)+(end-first)/from.unit > abi.MaxUniforms(s.shader.Stage) {
		s.Lacks(tooMuchMemory)
		return 0
	}
	s.tables = append(s.tables, table{from, len(u.rows) - first/from.unit})
	for offset := first; offset < end; offset += from.unit {
		var r row
		for lane := range r {
			r[lane] = s.wordAt(from, offset+wordBytes*lane%from.unit)
		}
		u.rows = append(u.rows, r)
	}
	return s.tables[len(s.tables)-1].origin
}

// rowIndex returns how many rows an address's index stands for, if it has one.
func (s *selector) rowIndex(at address, unit int) operand {
	switch {
	case at.index == ir.None:
		return operand{}
	case at.unit == unit:
		return s.Value(at.index)
	}
	return s.mul(s.Value(at.index), s.literal(float32(at.unit/unit)))
}

// loadRows loads the lanes of a value that are used: a pixel a row at a time, and a vertex one by one.
func (s *selector) loadRows(v ir.Value, o operation, origin, unit int) {
	at := s.addressOf(s.F.Inst(v).Arg(1))
	index := s.rowIndex(at, unit)
	switch first, _ := at.word(0, unit); {
	case at.index == ir.None:
	case s.vertex && (origin+first < 0 || origin+first >= abi.MaxUniforms(ir.Vertex)), max(first, -first) > math.MaxInt16/2:
		index, origin = s.inRegister(s.add(index, s.literal(float32(origin+first)))), -first
	default:
		index = s.inRegister(index)
	}
	var cells [vec4.Lanes]vec4.Cell
	last, traits := math.MinInt, vec4.Traits(0)
	if o.detail == inArrays {
		traits = vec4.Ordered
	}
	s.Define(v, func(i int) operand {
		row, lane := at.word(i, unit)
		if at.index == ir.None {
			row = min(max(row, 0), s.arrayRows-1)
		}
		if o.index = int16(origin + row); s.vertex {
			o.detail = o.detail&inArrays | uint32(lane)<<1
			return s.result(s.append(o, index), traits)
		}
		if row != last {
			in := s.append(o, index)
			in.Traits, last, cells = traits, row, s.results(in, 15)
		}
		return isel.InCell(cells[lane])
	})
}

func (s *selector) store(in *ir.Inst) {
	access, value, n := in.Imm.Access(), in.Arg(2), s.F.Type(in.Arg(2)).Lanes()
	if access.Mode != ir.Private {
		s.Lacks("writing to " + access.Mode.String() + " memory")
	}
	if !s.checkAccess(access, s.F.Type(value)) {
		return
	}
	at := s.addressOf(in.Arg(1))
	index, last := s.rowIndex(at, s.arrayUnit), math.MinInt
	var offset operand
	for i := 0; i < n; i++ {
		row, lane := at.word(i, s.arrayUnit)
		whole := !s.vertex && lane == 0 && n-i == vec4.Lanes && s.arrayUnit == rowBytes
		if row != last {
			offset, last = s.storeOffset(index, row, whole), row
		}
		o := operation{op: opStore, index: int16(s.arrayBase), detail: uint32(lane)}
		if at.index == ir.None && !s.vertex {
			o.index += int16(min(max(row, 0), s.arrayRows-1))
		}
		var data [vec4.Lanes]vec4.Operand
		if whole {
			for k := range data {
				data[k] = s.Plain(s.Lane(value, k)).Operand
			}
			data, i = s.Gather(data, true), n
		} else {
			data[0] = s.inRegister(s.Lane(value, i)).Operand
		}
		store := s.append(o, operand{}, offset)
		store.Src[0].Lanes, store.Traits = data, vec4.Ordered
	}
}

// storeOffset returns how far into the arrays a store goes, which an index out of range must not leave. A
// vertex always needs it. A pixel counts it in lanes, unless it stores a whole row.
func (s *selector) storeOffset(index operand, row int, whole bool) operand {
	switch {
	case index.Operand == 0 && s.vertex:
		return s.literal(float32(min(max(row, 0), s.arrayRows-1)))
	case index.Operand == 0:
		return index
	case row != 0:
		index = s.add(index, s.literal(float32(row)))
	}
	if index = s.clamp(index, s.literal(0), s.literal(float32(s.arrayRows-1))); s.vertex || whole {
		return index
	}
	return s.mul(index, s.literal(vec4.Lanes))
}
