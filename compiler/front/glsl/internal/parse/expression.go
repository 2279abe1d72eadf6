package parse

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func (p *Parser) leaf(op ast.Op, t *types.Type, pos pp.Pos) *ast.Expr {
	e := p.exprs.New()
	e.Op, e.Type, e.Pos, e.Const = op, t, pos, true
	return e
}

// adopt makes what is true of an operand true of e.
func (p *Parser) adopt(e, operand *ast.Expr) {
	e.Const, e.Effects = e.Const && operand.Const, e.Effects || operand.Effects
	e.Special = e.Special || operand.Special
	e.Precision, e.Height = max(e.Precision, operand.Precision), max(e.Height, operand.Height+1)
	if e.Height > MaxHeight {
		p.Failf(e.Pos, "an expression has more than the limit of %d levels", MaxHeight)
	}
}

// node makes an expression of one or two operands.
func (p *Parser) node(op ast.Op, t *types.Type, pos pp.Pos, x, y *ast.Expr) *ast.Expr {
	e := p.leaf(op, t, pos)
	e.X, e.Y = x, y
	if p.adopt(e, x); y != nil {
		p.adopt(e, y)
	}
	return e
}

func (p *Parser) nodeOf(op ast.Op, t *types.Type, pos pp.Pos, args []*ast.Expr) *ast.Expr {
	e := p.leaf(op, t, pos)
	e.Args = args
	for _, arg := range args {
		p.adopt(e, arg)
	}
	return e
}

func (p *Parser) literal(t *types.Type, bits uint64, pos pp.Pos) *ast.Expr {
	e := p.leaf(ast.Literal, t, pos)
	e.Bits = bits
	return e
}

func (p *Parser) expression() *ast.Expr {
	e := p.assignment()
	for pos := p.tok.Pos; p.accept(pp.Comma); pos = p.tok.Pos {
		y := p.assignment()
		if y.Type.Kind == types.Array {
			p.requireWhole(y)
		}
		e = p.node(ast.Sequence, y.Type, pos, e, y)
		e.Const = e.Const && !p.AtLeast(430, 300)
	}
	return e
}

func (p *Parser) assignment() *ast.Expr {
	x := p.conditional()
	t := p.tok
	if t.Kind < pp.Assign || t.Kind > pp.CaretAssign {
		return x
	}
	p.advance()
	p.nest()
	y := p.assignment()
	p.depth--
	if t.Kind == pp.Assign {
		return p.assign(x, y, t.Pos)
	}
	return p.update(ast.Update, pp.Plus+(t.Kind-pp.PlusAssign), x, y, t.Pos)
}

func (p *Parser) conditional() *ast.Expr {
	c := p.binaryFrom(p.unary(), 1)
	pos := p.tok.Pos
	if !p.accept(pp.Question) {
		return c
	}
	p.nest()
	p.region++
	x := p.expression()
	p.expect(pp.Colon)
	y := p.assignment()
	p.region--
	p.depth--
	return p.choose(p.condition(c), x, y, pos)
}

// binaryFrom reads the operators that follow x and bind at least as tightly as least.
func (p *Parser) binaryFrom(x *ast.Expr, least uint8) *ast.Expr {
	for t := p.tok; t.Kind.Precedence() >= least; t = p.tok {
		p.advance()
		region := p.region
		if t.Kind == pp.AndAnd || t.Kind == pp.OrOr {
			p.region++
		}
		y := p.binaryFrom(p.unary(), t.Kind.Precedence()+1)
		p.region = region
		x = p.binary(t.Kind, x, y, t.Pos)
	}
	return x
}

func (p *Parser) unary() (e *ast.Expr) {
	p.nest()
	switch t := p.tok; t.Kind {
	case pp.Plus, pp.Minus, pp.Bang, pp.Tilde:
		p.advance()
		e = p.unaryOperator(t.Kind, p.unary(), t.Pos)
	case pp.Inc, pp.Dec:
		p.advance()
		e = p.step(ast.Update, t, p.unary())
	default:
		e = p.postfix(p.primary())
		p.checkReadable(e)
	}
	p.depth--
	return e
}

func (p *Parser) postfix(e *ast.Expr) *ast.Expr {
	for {
		switch t := p.tok; t.Kind {
		case pp.Dot:
			p.advance()
			e = p.selection(e, p.name())
		case pp.LBracket:
			p.advance()
			e = p.index(e, p.expression(), t.Pos)
			p.expect(pp.RBracket)
		case pp.Inc, pp.Dec:
			p.advance()
			e = p.step(ast.PostUpdate, t, e)
		case pp.LParen:
			if e.Type.Kind != types.Subroutine {
				p.Failf(t.Pos, "a value of type %s cannot be called", e.Type)
			}
			e = p.dispatch(e, p.arguments())
		default:
			return e
		}
	}
}

func (p *Parser) primary() *ast.Expr {
	t := p.tok
	switch k := p.word.keyword; {
	case t.Kind == pp.Number:
		p.advance()
		return p.number(p.text(t), t.Pos)
	case t.Kind == pp.LParen:
		return p.parenthesized()
	case k == kwTrue || k == kwFalse:
		p.advance()
		return p.literal(types.Scalar(types.Bool), uint64(kwFalse-k), t.Pos)
	case k != kwStruct && p.atType():
		typ := p.typeSpecifier()
		if typ.Kind == types.Array {
			p.require(lang.Subset120, t.Pos, "an array constructor")
		}
		return p.construct(typ, p.arguments(), t.Pos)
	case !p.atName():
		p.unexpected("an expression")
	}
	p.advance()
	if v := p.lookup(t).variable; p.tok.Kind == pp.LParen && (v == nil || p.Number == 110) {
		return p.call(t, p.arguments())
	}
	return p.reference(t)
}

func (p *Parser) arguments() []*ast.Expr {
	p.expect(pp.LParen)
	if p.word.typ == types.Scalar(types.Void) && p.peek() == pp.RParen {
		p.advance()
	}
	base := len(p.exprStack)
	for more := p.tok.Kind != pp.RParen; more; more = p.accept(pp.Comma) {
		e := p.assignment()
		p.exprStack = append(p.exprStack, e)
	}
	p.expect(pp.RParen)
	return pop(&p.exprStack, base, &p.exprLists)
}

// reference resolves the name of a variable.
func (p *Parser) reference(name pp.Token) *ast.Expr {
	b := p.lookup(name)
	v := b.variable
	if v == nil {
		if e := p.builtinConstant(name); e != nil {
			return e
		}
		if v = p.builtinVariable(name); v == nil {
			p.Failf(name.Pos, "%s is not declared", p.text(name))
		}
	}
	if v.Used = true; v.Mode >= ast.Input {
		v.Active = v.Active || p.fn == nil
		p.uses = append(p.uses, v)
	}
	if v.Mode == ast.Constant && v.Type.IsScalar() && !v.Special {
		e := p.literal(v.Type, v.Value[0], name.Pos)
		e.Precision = v.Precision
		return e
	}
	e := p.leaf(ast.Ref, v.Type, name.Pos)
	e.Var, e.Const, e.Special, e.Precision = v, v.Mode == ast.Constant, v.Special, v.Precision
	if v.Name == "" {
		return p.field(e, int(b.field), name.Pos)
	}
	return e
}

func (p *Parser) number(text string, pos pp.Pos) *ast.Expr {
	hex := len(text) > 1 && text[1]|0x20 == 'x'
	end, isFloat := len(text), false
	for c := text[end-1] | 0x20; c == 'u' || c == 'l' || c == 's' || (c == 'f' || c == 'h') && !hex; c = text[end-1] | 0x20 {
		end--
	}
	for i := 0; i < end && !hex; i++ {
		isFloat = isFloat || text[i] == '.' || text[i]|0x20 == 'e'
	}
	if isFloat {
		return p.floatLiteral(text[:end], text[end:], pos)
	}
	kind := types.Int
	switch text[end:] {
	case "":
	case "u", "U":
		kind = types.Uint
		p.require(lang.Integers, pos, "an unsigned literal")
	case "s", "S":
		kind = types.Int16
	case "us", "US":
		kind = types.Uint16
	case "l", "L":
		kind = types.Int64
	case "ul", "UL":
		kind = types.Uint64
	default:
		p.Failf(pos, "%s is not a number", text)
	}
	n, ok := pp.ParseInteger(text[:end])
	switch {
	case kind.Is64Bit():
		p.require(lang.Int64, pos, "a 64-bit literal")
	case kind < types.Int:
		p.require(lang.Int16, pos, "a 16-bit literal")
		ok = ok && n <= math.MaxUint16
	default:
		ok, n = ok && (n <= math.MaxUint32 || !p.Has(lang.V130)), n&math.MaxUint32
	}
	if !ok {
		p.Failf(pos, "%s is not a number that %s can hold", text, types.Scalar(kind))
	}
	return p.literal(types.Scalar(kind), n, pos)
}

func (p *Parser) floatLiteral(digits, suffix string, pos pp.Pos) *ast.Expr {
	kind := types.Float
	switch suffix {
	case "":
	case "f", "F":
		p.require(lang.DesktopOrES300, pos, "the suffix f")
	case "hf", "HF":
		kind = types.Half
		p.require(lang.Halves, pos, "a 16-bit literal")
	case "lf", "LF":
		kind = types.Double
		p.require(lang.Doubles, pos, "a double literal")
	default:
		p.Failf(pos, "%s%s is not a number", digits, suffix)
	}
	size := 8 * kind.Bytes()
	x, err := strconv.ParseFloat(digits, pick.If(kind == types.Float, 32, 64))
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.IndexByte(digits, '_') >= 0 {
		p.Failf(pos, "%s is not a number", digits)
	}
	return p.literal(types.Scalar(kind), ir.EncodeFloat(x, size), pos)
}
