package stdlib

import "github.com/shaderdb/shaderdb/compiler/ir"

// A Matrix is up to four columns; the rest are ir.None. A vector is a matrix of one column.
type Matrix [4]ir.Value

// Columns returns how many columns m has.
func (m Matrix) Columns() int {
	n := 0
	for n < len(m) && m[n] != ir.None {
		n++
	}
	return n
}

// Transform builds m * v.
func (b Builder) Transform(m Matrix, v ir.Value) ir.Value {
	sum := b.Mul(m[0], b.Extract(v, 0))
	for i := 1; i < m.Columns(); i++ {
		sum = b.Add(sum, b.Mul(m[i], b.Extract(v, i)))
	}
	return sum
}

// TransformRow builds v * m.
func (b Builder) TransformRow(v ir.Value, m Matrix) ir.Value {
	return b.Map(m.Columns(), func(i int) ir.Value { return b.Dot(v, m[i]) })
}

// Product builds x * y.
func (b Builder) Product(x, y Matrix) (m Matrix) {
	for i := range y.Columns() {
		m[i] = b.Transform(x, y[i])
	}
	return m
}

// OuterProduct builds a column times a row.
func (b Builder) OuterProduct(column, row ir.Value) (m Matrix) {
	for i := range b.Type(row).Lanes() {
		m[i] = b.Mul(column, b.Extract(row, i))
	}
	return m
}

// Transpose exchanges rows and columns.
func (b Builder) Transpose(x Matrix) (m Matrix) {
	for row := range b.Type(x[0]).Lanes() {
		m[row] = b.Map(x.Columns(), func(i int) ir.Value { return b.Extract(x[i], row) })
	}
	return m
}

// minor builds the determinant of the columns and rows in two bit sets, by expanding along the
// first column. Value numbering shares the smaller minors between calls.
func (b Builder) minor(m Matrix, columns, rows uint) (sum ir.Value) {
	column := 0
	for columns>>column&1 == 0 {
		column++
	}
	odd := false
	for row := range m {
		if rows>>row&1 == 0 {
			continue
		}
		term := b.Extract(m[column], row)
		if rest := rows &^ (1 << row); rest != 0 {
			term = b.Mul(term, b.minor(m, columns&^(1<<column), rest))
		}
		switch {
		case sum == ir.None:
			sum = term
		case odd:
			sum = b.Sub(sum, term)
		default:
			sum = b.Add(sum, term)
		}
		odd = !odd
	}
	return sum
}

// Determinant builds the determinant of a square matrix.
func (b Builder) Determinant(m Matrix) ir.Value {
	all := uint(1)<<m.Columns() - 1
	return b.minor(m, all, all)
}

// Inverse builds the inverse of a square matrix, from its cofactors.
func (b Builder) Inverse(x Matrix) (m Matrix) {
	n := x.Columns()
	all, scale := uint(1)<<n-1, b.Unary(ir.OpFRcp, b.Determinant(x))
	for column := range n {
		m[column] = b.Mul(scale, b.Map(n, func(row int) ir.Value {
			cofactor := b.minor(x, all&^(1<<row), all&^(1<<column))
			if (row+column)%2 == 1 {
				return b.Neg(cofactor)
			}
			return cofactor
		}))
	}
	return m
}
