package arb_test

import (
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/arb"
	"github.com/shaderdb/shaderdb/compiler/front/glsl"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func TestTranslate(t *testing.T) {
	const vp, fp = "!!ARBvp1.0 ", "!!ARBfp1.0 "
	for _, c := range []struct{ text, want string }{
		{vp + "DP4 result.position.x, state.matrix.mvp.row[2], vertex.attrib[0];", "gl_ModelViewProjectionMatrixTranspose[2]"},
		{vp + "MOV result.color.back.secondary, state.matrix.texture[1].invtrans.row[0];", "gl_TextureMatrixInverse[1][0]"},
		{vp + "PARAM p[] = {program.env[4..6]}; ADDRESS a; MOV result.fogcoord, p[a.x + 1];", "vertex_env[r1+1 + 4]"},
		{vp + "LIT result.pointsize, -vertex.attrib[7].wzyx; # comment\r\n", "layout(location = 7) in vec4 attrib7"},
		{fp + "OPTION ARB_fragment_program_shadow; TXP result.depth, fragment.position, texture[3], SHADOW2D;", "shadow2DProj(unit3"},
		{fp + "OPTION ARB_fog_exp; OPTION ARB_draw_buffers; TXB result.color[1].rg, 1., texture, CUBE;", "gl_FragData[0] ="},
		{fp + "OPTION ARB_fragment_coord_origin_upper_left;", "layout(origin_upper_left) in vec4 gl_FragCoord"},

		{fp + "ARL a.x, 1.0.x;", `s:1:12: expected an instruction of a fragment program, found "ARL"`},
		{fp + "TEMP t; MOV t.yx, t;", `s:1:26: "yx" is not a write mask`},
		{fp + "TEMP t; TEX t, t, texture, 2D; TEX t, t, texture[0], 3D;", "unit 0 already has another"},
		{vp + "RCP result.color, vertex.color;", "a scalar operand must name its component"},
		{vp + "ADD result.color, vertex.normal, vertex.attrib[2];", "are the same attribute"},
		{vp + "PARAM p[3] = {state.matrix.mvp};", "this array has 4 elements"},
		{vp + strings.Repeat("MOV result.color, 0;", arb.MaxInstructions+1), "more than the limit"},
		{"void main() {}", "must begin with !!ARBvp1.0"},
	} {
		s := &front.Source{Name: "s", Language: front.ARBAssembly, Text: c.text + "END"}
		if strings.HasPrefix(c.text, fp) {
			s.Stage = ir.Fragment
		}
		var got string
		if translated, err := arb.Translate(s); err != nil {
			got = err.Error()
		} else if got, err = translated.Text, new(glsl.Frontend).Check(translated, true); err != nil {
			t.Errorf("%s: %v in\n%s", c.text, err, got)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%.80s: got\n%s\nwant %s", c.text, got, c.want)
		}
	}
}
