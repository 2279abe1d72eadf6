package script

import (
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
)

// vertexData is the table of the [vertex data] section.
type vertexData struct {
	columns []column
	rows    int
}

// A column is an array of one attribute, or of one column or element of it.
type column struct {
	name         string
	matrixColumn uint32
	stored       valueType // as the array holds a component
	shown        valueType // as the shader sees a row
	words        []uint32  // of every row
}

// storedTypes holds the types that only arrays have.
var storedTypes = map[string]valueType{
	"byte": {ir.I8, false, 1, 1}, "ubyte": {ir.I8, true, 1, 1}, "short": {ir.I16, false, 1, 1}, "ushort": {ir.I16, true, 1, 1},
	"half": {ir.F16, false, 1, 1},
}

func (t *Test) parseVertexData(section corpus.Section) error {
	d := &t.vertexData
	for number, line := range section.Lines() {
		a := args{words: split(line)}
		if d.columns == nil {
			for a.more() {
				d.columns = append(d.columns, a.column())
			}
		} else {
			for i := range d.columns {
				d.columns[i].read(&a)
			}
			d.rows++
		}
		if a.err != nil {
			return atLine(number, a.err)
		}
	}
	return nil
}

// column reads a heading: name/type/count or name/type/GLSL type, then for a matrix or an array /index.
func (a *args) column() column {
	heading := a.word()
	parts := append(strings.Split(heading, "/"), "0", "0", "0")
	stored, storedOK := storedTypes[parts[1]]
	if !storedOK {
		stored, storedOK = parseType(parts[1])
	}
	shown, shownOK := parseType(parts[2])
	if count, err := strconv.Atoi(parts[2]); err == nil {
		shown, shownOK = valueType{stored.scalar.WithBits(max(stored.scalar.Bits(), 32)), stored.unsigned, 1, count}, count >= 1 && count <= 4
	}
	matrixColumn, err := strconv.ParseUint(parts[3], 10, 4)
	if !storedOK || !shownOK || err != nil {
		a.failf("cannot read the heading %q", heading)
	}
	return column{name: parts[0], matrixColumn: uint32(matrixColumn), stored: stored, shown: shown}
}

func (c *column) read(a *args) {
	from, to := c.stored.scalar, c.shown.scalar
	for range c.shown.rows {
		bits := a.number(from)
		if from.IsInt() && !c.stored.unsigned {
			bits = uint64(ir.SignExtend(bits, from.Bits()))
		}
		switch {
		case from == to || !to.IsFloat():
		case from.IsFloat():
			bits = ir.EncodeFloat(ir.DecodeFloat(bits, from.Bits()), to.Bits())
		default:
			bits = ir.EncodeFloat(float64(int64(bits)), to.Bits())
		}
		if c.words = append(c.words, uint32(bits)); to.Bits() == 64 {
			c.words = append(c.words, uint32(bits>>32))
		}
	}
}

// An array feeds an attribute.
type array struct {
	slot   ir.Slot
	words  []uint32
	stride int
}

func (a *array) fetch(v *gpu.Vertex) {
	if first := int(v.ID) * a.stride; first < len(a.words) {
		for i, word := range a.words[first:][:a.stride] {
			v.In[a.slot+ir.Slot(i/4)][i%4] = word
		}
	}
}

// arrays matches the columns with a program's attributes.
func (d *vertexData) arrays(p *Program) ([]array, error) {
	var arrays []array
	for _, c := range d.columns {
		var slot ir.Slot
		if index, err := strconv.Atoi(c.name); err == nil && index >= 0 && index < maxAttributes {
			slot = p.attributeAt(index + int(c.matrixColumn))
		} else if at, found := find(p.attributes, c.name); found {
			slot = at.slot + ir.Slot(c.matrixColumn*at.vectors(nil)[0].typ.Slots)
		} else {
			return nil, mistakef("the program has no attribute %s", c.name)
		}
		arrays = append(arrays, array{slot, c.words, c.shown.rows * c.shown.scalar.Bits() / 32})
	}
	return arrays, nil
}
