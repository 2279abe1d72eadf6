//go:build unix

package main

import (
	"fmt"
	"strings"
)

// A shape is a kind of fragment shader that can be made at any size.
type shape struct {
	name string
	size int // of the smaller shader
	body func(n int) string
}

// lines joins a template for each i below n. In it, I stands for i, J for i+1 and C for a number that differs each time.
func lines(n int, template string) string {
	var text strings.Builder
	for i := range n {
		fields := strings.NewReplacer("I", fmt.Sprint(i), "J", fmt.Sprint(i+1), "C", fmt.Sprintf("%.4f", 0.51+float64(i*37%9973)/9973))
		text.WriteString(fields.Replace(template) + "\n")
	}
	return text.String()
}

var shapes = []shape{
	{"straight-line", 200, func(n int) string { return lines(n, "x = fract(x * a.y + C); y = max(y * x, a.z) - x;") }},
	{"branches", 200, func(n int) string {
		return lines(n, "if (x > C) { y = texture2D(tex, vec2(x, y)).x; } else { x = fract(y * C); }")
	}},
	{"else-ifs", 90, func(n int) string {
		return lines(n, "if (x < C * a.w) { y = texture2D(tex, vec2(y, C)).x; } else") + "y = x;"
	}},
	{"loops", 200, func(n int) string {
		return lines(n, "for (float i = 0.0; i < u.x; i += C) { x = fract(x * y + i); if (x > u.y) break; } y += x;")
	}},
	{"nested ifs", 45, func(n int) string {
		return lines(n, "if (x > C) { x = texture2D(tex, vec2(x, y)).x;") + lines(n, "y = y * x + C; }")
	}},
	{"nested loops", 45, func(n int) string {
		return lines(n, "while (x < u.x) { x = x * y + C;") + lines(n, "y = fract(y + x * C); }")
	}},
	{"variables", 200, func(n int) string {
		return "float v0 = x;\n" + lines(n, "float vJ = vI; if (vI > C) { vJ = texture2D(tex, vec2(vI, y)).x; }") + fmt.Sprintf("x = v%d;", n)
	}},
	{"pressure", 200, func(n int) string {
		return lines(n, "float vI = x = fract(x * a.y + C);") + lines(n, "y = fract(y * x + vI);")
	}},
	{"results across loops", 200, func(n int) string {
		return lines(n, "float vI = x; if (x > C) { vI = x = texture2D(tex, vec2(x, y)).x; }") + lines(n, "while (y < vI) { y = y * x + C; }")
	}},
	{"pressure across branches", 200, func(n int) string {
		return lines(n, "float vI = x = fract(x * a.y + C);") + lines(n, "if (y > x) { y = texture2D(tex, vec2(y, vI)).x; }")
	}},
}

const (
	vertexShader = "#version 120\nattribute vec4 p, q; varying vec4 a; void main() { gl_Position = p; a = q; }"
	fragmentHead = "#version 120\nuniform sampler2D tex; uniform vec4 u; varying vec4 a;\nvoid main() {\nfloat x = a.x, y = a.y;\n"
	fragmentTail = "\ngl_FragColor = vec4(x, y, 0, 1);\n}"
)
