package pp

// A Kind classifies a token.
type Kind uint8

// The kinds of token. The compound assignments are in the order of their operators.
const (
	EOF Kind = iota
	Ident
	Number
	Other // a character that the language does not use

	LParen
	RParen
	LBracket
	RBracket
	LBrace
	RBrace
	Dot
	Comma
	Colon
	Semicolon
	Question
	Bang
	Tilde
	Inc
	Dec

	Plus
	Minus
	Star
	Slash
	Percent
	Shl
	Shr
	Amp
	Pipe
	Caret
	Less
	Greater
	LessEq
	GreaterEq
	Eq
	NotEq
	AndAnd
	OrOr
	XorXor

	Assign
	PlusAssign
	MinusAssign
	StarAssign
	SlashAssign
	PercentAssign
	ShlAssign
	ShrAssign
	AmpAssign
	PipeAssign
	CaretAssign

	Hash
	Paste

	// The rest never leave the preprocessor.

	newline
	parameter   // in a macro's body; Sym is the parameter's index
	endOfMacro  // the expansion of Sym ends here
	endOfTokens // the argument being expanded ends here

	numKinds
)

var spellings = [numKinds]string{
	EOF: "the end of the source", newline: "the end of the line", Ident: "a name", Number: "a number",
	LParen: "(", RParen: ")", LBracket: "[", RBracket: "]", LBrace: "{", RBrace: "}",
	Dot: ".", Comma: ",", Colon: ":", Semicolon: ";", Question: "?", Bang: "!", Tilde: "~", Inc: "++", Dec: "--",
	Plus: "+", Minus: "-", Star: "*", Slash: "/", Percent: "%", Shl: "<<", Shr: ">>", Amp: "&", Pipe: "|", Caret: "^",
	Less: "<", Greater: ">", LessEq: "<=", GreaterEq: ">=", Eq: "==", NotEq: "!=", AndAnd: "&&", OrOr: "||", XorXor: "^^",
	Assign: "=", PlusAssign: "+=", MinusAssign: "-=", StarAssign: "*=", SlashAssign: "/=", PercentAssign: "%=",
	ShlAssign: "<<=", ShrAssign: ">>=", AmpAssign: "&=", PipeAssign: "|=", CaretAssign: "^=", Hash: "#", Paste: "##",
}

func (k Kind) String() string { return spellings[k] }

var precedences = [numKinds]uint8{
	OrOr: 1, XorXor: 2, AndAnd: 3, Pipe: 4, Caret: 5, Amp: 6, Eq: 7, NotEq: 7,
	Less: 8, Greater: 8, LessEq: 8, GreaterEq: 8, Shl: 9, Shr: 9, Plus: 10, Minus: 10, Star: 11, Slash: 11, Percent: 11,
}

// Precedence returns how tightly k binds as a binary operator, or 0 if it is not one.
func (k Kind) Precedence() uint8 { return precedences[k] }

// A Pos is an offset into a source's text.
type Pos int32

// A Token is one word of a source. A token that a macro produced has the position of the macro's use.
type Token struct {
	Kind     Kind
	noExpand bool // it named a macro while that macro was being expanded
	Sym      Sym  // the text of an Ident, Number or Other
	Pos      Pos
}

// A Sym stands for a piece of text. Equal texts have equal Syms, which count up from 0.
type Sym int32

// A Symbols table interns text.
type Symbols struct {
	texts  []string
	hashes []uint32
	slots  []Sym // open addressing; holds Sym+1
}

func hashStep(h uint32, c byte) uint32 { return (h ^ uint32(c)) * 0x01000193 }

func (s *Symbols) home(hash uint32) int { return int(hash^hash>>15) & (len(s.slots) - 1) }

// Len returns the number of symbols.
func (s *Symbols) Len() int { return len(s.texts) }

// Text returns the text that sym stands for.
func (s *Symbols) Text(sym Sym) string { return s.texts[sym] }

// Intern returns the symbol of text.
func (s *Symbols) Intern(text string) Sym {
	var h uint32
	for i := range len(text) {
		h = hashStep(h, text[i])
	}
	if s.slots == nil {
		s.slots = make([]Sym, 8192)
	}
	return s.intern(text, h)
}

func (s *Symbols) intern(text string, hash uint32) Sym {
	i := s.home(hash)
	for ; s.slots[i] != 0; i = (i + 1) & (len(s.slots) - 1) {
		if sym := s.slots[i] - 1; s.hashes[sym] == hash && s.texts[sym] == text {
			return sym
		}
	}
	s.texts, s.hashes = append(s.texts, text), append(s.hashes, hash)
	s.slots[i] = Sym(len(s.texts))
	if 2*len(s.texts) > len(s.slots) {
		s.slots = make([]Sym, 4*len(s.slots))
		for sym, h := range s.hashes {
			s.slots[s.find(h, 0)] = Sym(sym + 1)
		}
	}
	return Sym(len(s.texts) - 1)
}

// find returns the first slot on hash's probe sequence that holds content.
func (s *Symbols) find(hash uint32, content Sym) int {
	i := s.home(hash)
	for s.slots[i] != content {
		i = (i + 1) & (len(s.slots) - 1)
	}
	return i
}

// Truncate forgets all but the first n symbols. Removing the newest first leaves every probe sequence whole.
func (s *Symbols) Truncate(n int) {
	for sym := len(s.texts) - 1; sym >= n; sym-- {
		s.slots[s.find(s.hashes[sym], Sym(sym+1))] = 0
	}
	clear(s.texts[n:])
	s.texts, s.hashes = s.texts[:n], s.hashes[:n]
}
