package parse

import (
	"strings"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/pp"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
)

type keyword uint8

// The keywords from kwType on start a declaration.
const (
	notKeyword keyword = iota
	kwReserved
	kwIf
	kwElse
	kwFor
	kwWhile
	kwDo
	kwSwitch
	kwCase
	kwDefault
	kwBreak
	kwContinue
	kwReturn
	kwDiscard
	kwDemote
	kwTrue
	kwFalse
	kwType
	kwUnsigned
	kwStruct
	kwPrecision
	kwQualifier
	kwLayout
)

// A word is what the language itself means by an identifier.
type word struct {
	keyword   keyword
	need      lang.Need
	reserved  types.Since // dialects in which it is no name even though need is not met
	qual      types.Qual
	precision types.Precision
	typ       *types.Type

	function *builtin.Function
	variable types.Builtin // the first of its name
	constant *builtin.Constant
}

var (
	plainName word
	always    = types.Since{Desktop: 110, ES: 100}
	since130  = types.Since{Desktop: 130, ES: 300}
	since400  = types.Since{Desktop: 400, ES: 300}
	since420  = types.Since{Desktop: 420, ES: 300}
)

func (p *Parser) define(name string) *word {
	sym := int(p.pp.Symbols.Intern(name))
	for len(p.words) <= sym {
		p.words = append(p.words, word{})
	}
	return &p.words[sym]
}

func (p *Parser) defineWords() {
	p.words = make([]word, 0, 1280)
	for _, k := range [...]struct {
		name     string
		keyword  keyword
		need     lang.Feature
		reserved types.Since
	}{
		{"if", kwIf, 0, always}, {"else", kwElse, 0, always}, {"for", kwFor, 0, always}, {"while", kwWhile, 0, always},
		{"do", kwDo, 0, always}, {"break", kwBreak, 0, always}, {"continue", kwContinue, 0, always},
		{"return", kwReturn, 0, always}, {"discard", kwDiscard, 0, always}, {"struct", kwStruct, 0, always},
		{"true", kwTrue, 0, always}, {"false", kwFalse, 0, always},
		{"switch", kwSwitch, lang.V130, always}, {"default", kwDefault, lang.V130, always}, {"case", kwCase, lang.V130, since130},
		{"terminateInvocation", kwDiscard, lang.Terminate, types.Since{}},
		{"demote", kwDemote, lang.Demote, types.Since{}}, {"unsigned", kwUnsigned, lang.GPUShader4, always},
		{"layout", kwLayout, lang.Layouts, types.Since{}}, {"precision", kwPrecision, lang.V130OrES, types.Since{Desktop: 120}},
	} {
		*p.define(k.name) = word{keyword: k.keyword, need: lang.Need{k.need}, reserved: k.reserved}
	}
	p.defineQualifiers()
	for reserved, names := range map[types.Since]string{
		always: "asm class union enum typedef template this goto inline noinline public static extern external interface " +
			"long short half fixed input output hvec2 hvec3 hvec4 fvec2 fvec3 fvec4 sampler3DRect sizeof cast namespace using",
		since130:                "common partition active filter image1DShadow image2DShadow image1DArrayShadow image2DArrayShadow",
		since420:                "resource",
		{Desktop: 130, ES: 100}: "superp",
	} {
		for name := range strings.FieldsSeq(names) {
			*p.define(name) = word{keyword: kwReserved, need: lang.Need{lang.Never}, reserved: reserved}
		}
	}
	for _, t := range builtin.Structs {
		*p.define(t.Name) = word{keyword: kwType, typ: t, need: lang.Need{lang.Compatibility}}
	}
	p.define("gl_DepthRangeParameters").need = lang.Need{}
	for _, t := range types.Keywords() {
		*p.define(t.Name) = word{keyword: kwType, typ: t.Type, need: t.Need, reserved: t.Reserved}
	}
	for _, f := range builtin.Functions() {
		p.define(f.Name).function = f
	}
	for id := len(builtin.Variables) - 1; id > 0; id-- {
		p.define(builtin.Variables[id].Name).variable = types.Builtin(id)
	}
	for i := range builtin.Constants {
		p.define(builtin.Constants[i].Name).constant = &builtin.Constants[i]
	}
}

func (p *Parser) defineQualifiers() {
	for _, q := range [...]struct {
		qual     types.Qual
		need     lang.Feature
		reserved types.Since
	}{
		{qual: types.Const}, {qual: types.In}, {qual: types.Out}, {qual: types.Uniform}, {qual: types.Attribute}, {qual: types.Varying},
		{qual: types.Buffer, need: lang.StorageBlocks}, {qual: types.Shared, need: lang.ComputeShaders},
		{qual: types.Centroid, need: lang.Centroid}, {qual: types.Invariant, need: lang.V120OrES},
		{types.Sample, lang.SampleInterpolation, since400}, {types.Patch, lang.Tessellation, since400},
		{types.Flat, lang.Flat, types.Since{ES: 100}}, {types.Smooth, lang.V130, since130}, {types.NoPerspective, lang.NoPerspective, since130},
		{types.Precise, lang.Precise, types.Since{Desktop: 400, ES: 310}}, {types.IsSubroutine, lang.Subroutines, since400},
		{types.Coherent, lang.MemoryQualifiers, since420}, {types.Volatile, lang.MemoryQualifiers, always},
		{types.Restrict, lang.MemoryQualifiers, since420},
		{types.ReadOnly, lang.MemoryQualifiers, since420}, {types.WriteOnly, lang.MemoryQualifiers, since420},
	} {
		*p.define(q.qual.String()) = word{keyword: kwQualifier, qual: q.qual, need: lang.Need{q.need}, reserved: q.reserved}
	}
	// Coherence within any scope is taken for the widest.
	for name := range strings.FieldsSeq("devicecoherent queuefamilycoherent workgroupcoherent subgroupcoherent nonprivate") {
		*p.define(name) = word{keyword: kwQualifier, qual: types.Coherent, need: lang.Need{lang.MemoryScopes}}
	}
	*p.define("inout") = word{keyword: kwQualifier, qual: types.In | types.Out}
	for i, name := range [...]string{"lowp", "mediump", "highp"} {
		*p.define(name) = word{
			keyword: kwQualifier, precision: types.Low + types.Precision(i),
			need: lang.Need{lang.V130OrES}, reserved: types.Since{Desktop: 120},
		}
	}
}

// classify decides whether the current token, which is a keyword in some dialect, is one in this.
func (p *Parser) classify(w *word) {
	if p.Meets(w.need) {
		p.word = w
		return
	}
	if !p.AtLeast(w.reserved.Desktop, w.reserved.ES) {
		return
	}
	if w.keyword == kwReserved {
		p.Failf(p.tok.Pos, "%s is a reserved word", p.text(p.tok))
	}
	for _, f := range w.need {
		p.require(f, p.tok.Pos, p.text(p.tok))
	}
}

// builtinWord returns what the language means by a name, apart from keywords.
func (p *Parser) builtinWord(sym pp.Sym) *word {
	if int(sym) < len(p.words) {
		return &p.words[sym]
	}
	return &plainName
}
