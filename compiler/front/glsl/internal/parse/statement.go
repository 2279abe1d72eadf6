package parse

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// body is the parser's place in a function.
type body struct {
	fn           *ast.Func
	calls        []*ast.Func
	uses         []*ast.Var
	returned     bool  // a return statement has been read
	region       int32 // how many branches and loop bodies are open
	inLoop       bool
	switchBreaks *int     // counts the breaks of the switch that a break would leave, if there is one
	caseLevel    int32    // the scope of the innermost switch, whose variables outlive a case
	labels       []uint32 // a stack of the labels of the open switches
}

// startBody enters a function, or the global scope if f is nil.
func (b *body) startBody(f *ast.Func) {
	*b = body{fn: f, calls: b.calls[:0], uses: b.uses[:0], labels: b.labels[:0]}
}

type stmtList struct{ first, last *ast.Stmt }

// add appends a list of statements.
func (l *stmtList) add(s *ast.Stmt) {
	if s == nil {
		return
	}
	if l.first == nil {
		l.first = s
	} else {
		l.last.Next = s
	}
	for l.last = s; l.last.Next != nil; {
		l.last = l.last.Next
	}
}

func (p *Parser) newStmt(kind ast.StmtKind) *ast.Stmt {
	s := p.stmts.New()
	s.Kind = kind
	return s
}

// statements reads a list in braces, without opening a scope.
func (p *Parser) statements() *ast.Stmt {
	var list stmtList
	for p.expect(pp.LBrace); !p.accept(pp.RBrace); {
		list.add(p.statement())
	}
	return list.first
}

// statement reads one statement, and returns it as a list, which may be empty.
func (p *Parser) statement() (s *ast.Stmt) {
	p.nest()
	switch k := p.word.keyword; {
	case p.tok.Kind == pp.LBrace:
		s = p.newStmt(ast.Block)
		p.openScope()
		s.Body = p.statements()
		p.closeScope()
	case k == kwIf:
		s = p.ifStatement()
	case k == kwFor || k == kwWhile || k == kwDo:
		s = p.loop()
	case k == kwSwitch:
		s = p.switchStatement()
	case kwBreak <= k && k <= kwDemote:
		s = p.jump()
	default:
		s = p.simpleStatement()
	}
	p.depth--
	return s
}

func (p *Parser) simpleStatement() *ast.Stmt {
	if p.accept(pp.Semicolon) {
		return nil
	}
	if p.atDeclaration() {
		return p.declaration()
	}
	s := p.newStmt(ast.Eval)
	s.Expr = p.expression()
	p.expect(pp.Semicolon)
	return s
}

// atDeclaration tells a declaration from an expression, which may also begin with a type.
func (p *Parser) atDeclaration() bool {
	if p.word.keyword >= kwStruct {
		return true
	}
	if !p.atType() {
		return p.atName() && p.peek() == pp.Ident // an unknown type, which the declaration will name
	}
	i := p.at + 1
	if p.word.keyword == kwUnsigned && p.peek() == pp.Ident {
		i++
	}
	for depth := 0; p.tokens[i].Kind == pp.LBracket || depth > 0 && p.tokens[i].Kind != pp.EOF; i++ {
		if k := p.tokens[i].Kind; k == pp.LBracket {
			depth++
		} else if k == pp.RBracket {
			depth--
		}
	}
	return p.tokens[i].Kind != pp.LParen
}

// branch reads a statement that has a scope and a region of its own.
func (p *Parser) branch() *ast.Stmt {
	p.openScope()
	p.region++
	s := p.statement()
	p.region--
	p.closeScope()
	return s
}

func (p *Parser) condition(e *ast.Expr) *ast.Expr {
	if e.Type != types.Scalar(types.Bool) {
		p.Failf(e.Pos, "a condition must be a bool, not %s", e.Type)
	}
	return e
}

func (p *Parser) parenthesized() *ast.Expr {
	p.expect(pp.LParen)
	e := p.expression()
	p.expect(pp.RParen)
	return e
}

func (p *Parser) ifStatement() *ast.Stmt {
	p.advance()
	s := p.newStmt(ast.If)
	s.Expr = p.condition(p.parenthesized())
	s.Body = p.branch()
	if p.acceptKeyword(kwElse) {
		s.Else = p.branch()
	}
	return s
}

func (p *Parser) loop() *ast.Stmt {
	k, inLoop, breaks := p.word.keyword, p.inLoop, p.switchBreaks
	p.advance()
	p.openScope()
	var list stmtList
	s := p.newStmt(ast.Loop)
	if k != kwDo {
		p.expect(pp.LParen)
	}
	if k == kwFor {
		list.add(p.simpleStatement())
	}
	p.region++
	p.inLoop, p.switchBreaks = true, nil
	if k == kwDo {
		s.Kind, s.Body = ast.DoWhile, p.branch()
		if !p.acceptKeyword(kwWhile) {
			p.unexpected(`"while"`)
		}
		s.Expr = p.condition(p.parenthesized())
		p.expect(pp.Semicolon)
	} else {
		p.loopHead(s, k == kwFor)
		p.loopBody(s)
	}
	p.inLoop, p.switchBreaks = inLoop, breaks
	p.region--
	p.closeScope()
	list.add(s)
	return list.first
}

func (p *Parser) loopHead(s *ast.Stmt, isFor bool) {
	switch {
	case isFor && p.tok.Kind == pp.Semicolon:
	case p.atDeclaration():
		q := p.qualifiers()
		t := p.typeSpecifier()
		name := p.tok
		if p.peek() != pp.Assign {
			p.Failf(name.Pos, "a variable in a loop's condition needs an initializer")
		}
		s.Else = p.declarator(&q, t)
		s.Expr = p.condition(p.reference(name))
	default:
		s.Expr = p.condition(p.expression())
	}
	if isFor {
		if p.expect(pp.Semicolon); p.tok.Kind != pp.RParen {
			s.Step = p.expression()
		}
	}
	p.expect(pp.RParen)
}

// loopBody reads the body of a for or a while, which shares the scope of its head.
// Desktop drivers give it one of its own.
func (p *Parser) loopBody(s *ast.Stmt) {
	if p.tok.Kind == pp.LBrace && (p.Strict || p.ES) {
		p.nest()
		s.Body = p.statements()
		p.depth--
		return
	}
	s.Body = p.statement()
}

func (p *Parser) jump() *ast.Stmt {
	k, t := p.word.keyword, p.tok
	p.advance()
	s := p.newStmt(ast.Break + ast.StmtKind(k-kwBreak))
	switch {
	case k == kwBreak && !p.inLoop && p.switchBreaks == nil, k == kwContinue && !p.inLoop, k >= kwDiscard && p.Stage != ir.Fragment:
		p.Failf(t.Pos, "%s means nothing here", p.text(t))
	case k == kwBreak && p.switchBreaks != nil:
		*p.switchBreaks++
	case k == kwReturn:
		p.returned = true
		if (p.tok.Kind == pp.Semicolon) != (p.fn.Result.Kind == types.Void) {
			p.Failf(t.Pos, "%s must return %s", p.fn.Name, p.fn.Result)
		}
		if p.tok.Kind == pp.Semicolon {
			break
		}
		s.Expr = p.expression()
		if !types.Identical(s.Expr.Type, p.fn.Result) && p.Strict && !p.Has(lang.Pack420) && !p.ES {
			p.Failf(s.Expr.Pos, "%s must return %s, not %s", p.fn.Name, p.fn.Result, s.Expr.Type)
		}
		s.Expr = p.coerce(s.Expr, p.fn.Result, "the result")
	}
	p.expect(pp.Semicolon)
	return s
}

func (p *Parser) switchStatement() *ast.Stmt {
	p.advance()
	s := p.newStmt(ast.Switch)
	if s.Expr = p.asIndex(p.parenthesized()); !isIndex(s.Expr.Type) {
		p.Failf(s.Expr.Pos, "a switch needs an int or a uint, not %s", s.Expr.Type)
	}
	p.expect(pp.LBrace)
	p.openScope()
	outerBreaks, outerLevel, firstLabel := p.switchBreaks, p.caseLevel, len(p.labels)
	breaks, hasDefault := 0, false
	p.switchBreaks, p.caseLevel = &breaks, p.level
	p.region++
	var cases stmtList
	for !p.accept(pp.RBrace) {
		c := p.newStmt(ast.Case)
		if pos := p.tok.Pos; p.acceptKeyword(kwDefault) {
			if hasDefault {
				p.Failf(pos, "this switch already has a default")
			}
			hasDefault = true
		} else {
			c.Expr = p.caseLabel(s.Expr.Type, firstLabel)
		}
		if p.expect(pp.Colon); p.tok.Kind == pp.RBrace {
			p.Failf(p.tok.Pos, "the last label of a switch needs a statement")
		}
		var list stmtList
		for p.word.keyword != kwCase && p.word.keyword != kwDefault && p.tok.Kind != pp.RBrace {
			list.add(p.statement())
		}
		if c.Body, c.Breaks = dropFinalBreak(list.first); c.Breaks {
			breaks--
		}
		cases.add(c)
	}
	s.Body, s.Breaks = cases.first, breaks > 0
	p.region--
	p.switchBreaks, p.caseLevel, p.labels = outerBreaks, outerLevel, p.labels[:firstLabel]
	p.closeScope()
	return s
}

func (p *Parser) caseLabel(t *types.Type, firstLabel int) *ast.Expr {
	if !p.acceptKeyword(kwCase) {
		p.unexpected(`"case" or "default"`)
	}
	e := p.expression()
	label := uint32(p.constantInt(e, "a label"))
	if e.Type != t && !p.Has(lang.IntToUint) {
		p.Failf(e.Pos, "this label is %s, but the switch is on %s", e.Type, t)
	}
	if slices.Contains(p.labels[firstLabel:], label) {
		p.Failf(e.Pos, "this switch already has that label")
	}
	p.labels = append(p.labels, label)
	p.limitMembers(len(p.labels)-firstLabel, e.Pos, "labels")
	return p.literal(t, uint64(label), e.Pos)
}

// dropFinalBreak removes the break that ends a list, even from inside braces, and reports whether there was one.
func dropFinalBreak(list *ast.Stmt) (_ *ast.Stmt, dropped bool) {
	for link := &list; *link != nil; link = &(*link).Next {
		switch s := *link; {
		case s.Next != nil:
		case s.Kind == ast.Break:
			*link = nil
			return list, true
		case s.Kind == ast.Block:
			s.Body, dropped = dropFinalBreak(s.Body)
		}
	}
	return list, dropped
}
