package statslog_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/statslog"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/render"
)

func read(t testing.TB, text string) result.Source {
	t.Helper()
	source, err := statslog.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// describe spells all that was read, a shader a line.
func describe(source result.Source) string {
	var text strings.Builder
	run := source.Whole()
	for p, o := range run.Outcomes() {
		for _, s := range o.Shaders {
			fmt.Fprintf(&text, "%s|%s|%s|%s|%d", p.Name, s.Stage, s.Variant, s.Note, s.Code)
			for i, m := range run.Targets[0].Metrics {
				if value, ok := s.Values.At(i); ok {
					fmt.Fprintf(&text, " %s=%v", m.Name, value)
				}
			}
			text.WriteByte('\n')
		}
	}
	for _, line := range run.Corpus.Import.Examples {
		fmt.Fprintf(&text, "line %d: %s\n", line.Number, line.Cause)
	}
	return text.String()
}

const (
	sampleLog = `shaders/two - words/1.shader_test - FS SIMD16 shader: 31 inst, 1 loops, 3:5 spills:fills, scheduled with mode lifo, Promoted 2 constants, compacted 544 to 512 bytes.

shaders/b/2.shader_test - MESA_SHADER_VERTEX shader: 7 instrs, 1.500000 cycles, -1 last-baryf, 4 cat0, 9 (ss), 2 new thing
shaders/b/2.shader_test - FRAG shader: recompiling at draw time: global 0x00000001, vfsamples 0/0
./shaders/two - words/1.shader_test - VS vec4 shader: 5000000000 inst
Thread 0 took 0.44 seconds and compiled 3 shaders
`
	wantLog = `b/2.shader_test|MESA_SHADER_VERTEX|||0 inst=7 cycles=1.5 last-baryf=-1 cat0=4 (ss)=9 new thing=2
two - words/1.shader_test|FS|SIMD16|scheduled: lifo|0 inst=31 loops=1 spills=3 fills=5 promoted constants=2 code size=512
two - words/1.shader_test|VS|vec4||0 inst=5e+09
`
	sampleCSV = `Database,Pipeline type,Pipeline hash,PSO duration (ns),Executable name,Driver pipeline hash,Hash,Instructions,Early preamble,Novel
f/one, two.foz,GRAPHICS,00000000000000a1,2000000000,vertex + geometry,0xff,77,10,true,
f/one, two.foz,GRAPHICS,00000000000000a1,2000000000,fragment,0xff,78,20,false,3
Database,Pipeline type,Pipeline hash,Executable name,Spill Count,Instruction Count
f/b.foz,COMPUTE,00000000000000b2,compute,4,30
`
	wantCSV = `f/b.foz#00000000000000b2|compute|||0 inst=30 spills=4
f/one, two.foz#00000000000000a1|vertex + geometry|||77 inst=10 Early preamble=1
f/one, two.foz#00000000000000a1|fragment|||78 inst=20 Early preamble=0 Novel=3
`
	header = "Database,Pipeline type,Pipeline hash,Executable name,VGPRs\n"
	row    = "a.foz,COMPUTE,1,compute,8\n"
	wanted = "a.foz#0000000000000001|compute|||0 VGPRs=8\n"
)

func TestLayouts(t *testing.T) {
	for name, c := range map[string][2]string{
		"value first": {sampleLog, wantLog},
		"csv":         {sampleCSV, wantCSV},
		"radeonsi": {
			"a/1 - Shader Stats: SGPRS: 40 Code Size: 596 Max Waves: 16 (PS, W64)\na/1 - Shader Stats: SGPRS: 8\n",
			"a/1|PS|||0 SGPRS=40 code size=596 Max Waves=16 wave size=64\na/1||||0 SGPRS=8\n",
		},
		"nouveau":        {"a/1 - type: 0, gpr: 6\na/1 - type: 4, gpr: 7\n", "a/1|VS|||0 gpr=6\na/1|FS|||0 gpr=7\n"},
		"former nouveau": {"a/1 - type: 0, gpr: 6\na/1 - type: 1, gpr: 7\n", "a/1|VS|||0 gpr=6\na/1|FS|||0 gpr=7\n"},
		"damaged lines": {
			"a/1 - FS shader: 1 inst\na/2 - FS shader: 2 inst, 0 loa/3 - FS shader: 3 inst\n0 loops, 0:0 spills:fills\n" +
				"a/4 - FS shader: 4 inst, 5 inst\na/5 - FS shader: 1,234 inst\na/6 - FS shader: 6 in",
			"a/1|FS|||0 inst=1\nline 2: \"N loa/3 - FS shader: N inst\" is not a statistic\n" +
				"line 3: it is not of the form PATH - STATISTICS; it may have been wrapped\nline 4: it has inst twice\n" +
				"line 5: \"N\" is not a statistic\nline 6: the file ends in the middle of it\n",
		},
		"damaged rows": {
			header + row + "a.foz,COMPUTE,1.2E+45,compute,8\na.foz,COMPUTE,2,compute,\"1,234\"\na.foz,COMPUTE,3\n",
			wanted + "line 3: the pipeline hash \"1.2E+45\" is not hexadecimal; a spreadsheet must import that column as text\n" +
				"line 4: VGPRs is \"1,234\", which is not a plain number; a spreadsheet must not group its digits\nline 5: it has 3 cells, and the header 5\n",
		},
		"remarks":    {header[:len(header)-1] + ",Remarks\n" + row[:len(row)-1] + ",looks fine\n", wanted},
		"semicolons": {strings.ReplaceAll(header+row, ",", ";"), wanted},
		"tabs":       {strings.ReplaceAll(header+row, ",", "\t"), wanted},
		"quotes":     {header + `"a.foz","COMPUTE","1","compute","8"` + "\n", wanted},
		"title":      {"Results,,,,\n,,,,\n" + strings.ToUpper(header[:len(header)-6]) + "VGPRs,\n,,,,,\n" + row[:len(row)-1] + ",\n", wanted},
	} {
		if got := describe(read(t, c[0])); got != c[1] {
			t.Errorf("%s: got\n%swant\n%s", name, got, c[1])
		}
	}
	if seconds := read(t, sampleCSV).Outline().Corpus.Import.Seconds; seconds != 2 {
		t.Errorf("the pipelines took %v s, want 2", seconds)
	}
}

func eachLine(prefix, suffix string) func(string) string {
	return func(text string) string {
		return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", suffix+"\n"+prefix) + suffix + "\n"
	}
}

func compressed[W io.WriteCloser](open func(io.Writer) W) func(string) string {
	return func(text string) string {
		var packed bytes.Buffer
		w := open(&packed)
		_, _ = io.WriteString(w, text)
		_ = w.Close()
		return packed.String()
	}
}

func TestFilesThatHaveTravelled(t *testing.T) {
	for name, change := range map[string]func(string) string{
		"CRLF":        eachLine("", "\r"),
		"CR":          strings.NewReplacer("\n", "\r").Replace,
		"BOM":         func(text string) string { return "\uFEFF" + text },
		"hard spaces": strings.NewReplacer(" ", "\u00a0").Replace,
		"unended":     strings.TrimSpace,
		"backslashes": strings.NewReplacer("shaders/", `shaders\`, "f/", `f\`).Replace,
		"colours":     eachLine("\x1b[32;1m", "\x1b[0m\x1b[K"),
		"GitHub":      eachLine("2026-01-02T03:04:05.1234567Z ", ""),
		"gh":          eachLine("test\tRun it\t2026-01-02T03:04:05.1234567Z ", ""),
		"GitLab":      eachLine("2026-01-02T03:04:05.123456Z 01O ", ""),
		"Jenkins":     eachLine("[2026-01-02T03:04:05.123Z] ", ""),
		"ts":          eachLine("Jan 02 03:04:05 ", ""),
		"clock":       eachLine("03:04:05  ", ""),
		"kernel":      eachLine("[   12.345678] ", ""),
		"several clocks": func(text string) (stamped string) {
			stamps := []string{"03:04:05 ", "03:04:05 +01:00 ", "03:04:05.67 ", "", "03:04:05 UTC ", "[Jan  2 03:04:05] "}
			for i, line := range slices.Collect(strings.Lines(text)) {
				stamped += stamps[i%len(stamps)] + line
			}
			return stamped
		},
		"gzip": compressed(gzip.NewWriter),
		"zstd": func(text string) string { return string(zstd.EncodeTo(nil, []byte(text))) },
		"xz":   compressed(func(w io.Writer) *xz.Writer { x, _ := xz.NewWriter(w); return x }),
		"UTF-16": func(text string) string {
			var wide []byte
			for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
				wide = append(wide, byte(unit), byte(unit>>8))
			}
			return string(wide)
		},
	} {
		for sample, want := range map[string]string{sampleLog: wantLog, sampleCSV: wantCSV} {
			if got := describe(read(t, change(sample))); got != want {
				t.Errorf("%s: got\n%swant\n%s", name, got, want)
			}
		}
	}
	if got := describe(read(t, eachLine(`"`, `",,`)(sampleLog))); got != wantLog {
		t.Errorf("a log from a spreadsheet: got\n%s", got)
	}
}

func TestRefusals(t *testing.T) {
	var wide strings.Builder
	for i := range 300 {
		fmt.Fprintf(&wide, "a/1 - FS shader: 1 m%d\n", i)
	}
	for text, want := range map[string]string{
		"void main() {}\n":                          "not a run file, a log",
		"PK\x03\x04":                                "zip archive",
		"a - FS shader: 1 x, y\n":                   `line 1: "y" is not a statistic`,
		strings.Repeat("x", 2<<20):                  "line 1 is longer",
		wide.String():                               "line 257: there are more metrics",
		compressed(gzip.NewWriter)(sampleLog)[:100]: "damaged or cut short",
	} {
		if _, err := statslog.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestComparingLogs(t *testing.T) {
	const closing = "Thread 0 took 1 seconds\n"
	log := func(paths ...string) string {
		return strings.Join(paths, " - FS shader: 1 inst\n") + " - FS shader: 1 inst\n"
	}
	both := log("s/a/x/1", "s/a/y/2", "s/b/3")
	for _, c := range []struct{ before, after, want string }{
		{both, log("/home/s/a/x/1", "/home/s/a/y/2", "/home/s/b/3"), "No change: the same counts in 3 shaders"},
		{both + closing, log("s/a/x/1", "s/a/y/2") + closing, "Regression: 1 lost variant."},
		{log("s/a/x/1", "s/a/y/2"), both, "No significant change: 1 gained variant."},
		{both + closing, log("s/a/x/1") + closing + log("s/a/y/2"), "Incomplete: The second run stopped early: its log has 2 of 3 programs"},
		{both, both + "s/b/4 - FS shader: 1\n", "Incomplete: The second file has 1 line of statistics that cannot be read"},
		{both, "", "Incomplete: The second file has no rows"},
		{both, log("> other/1"), `no program has the same name in both runs, as with "a/x/1" and "> other/1"`},
	} {
		before, after := read(t, c.before), read(t, c.after)
		statslog.Align(before, after)
		if got := (render.Report{Comparison: reports.Compare(before, after, reports.Options{})}).Headline(); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// A message is first tried against the shape of the one before it, which must change nothing.
func TestAMessageMeansTheSameAfterAnyOther(t *testing.T) {
	messages := []string{
		"FS shader: 1 inst, 2 cycles", "FS shader: 1.5 inst, -2 cycles", "FS shader: 1 inst, 2 cycles.", "FS shader: 1 inst, 2.5.5 cycles",
		"FS shader: 98765432109876543210 inst, 2 cycles", "FS shader: 1 inst, 2 cycles, 3 loops", "FS shader:  inst, 2 cycles", "FS shader: 1 inst",
	}
	for _, first := range messages {
		for _, second := range messages {
			var fresh, used statslog.Messages
			_, _ = used.Shader(first)
			got, _ := used.Shader(second)
			if want, _ := fresh.Shader(second); !reflect.DeepEqual(got, want) {
				t.Errorf("after %q, %q is %#v, not %#v", first, second, got, want)
			}
		}
	}
}

// fuzz requires that whatever can be read is equal to itself, and can be saved and shown.
func fuzz(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		source, err := statslog.Read(strings.NewReader(text))
		if _, isLog := source.(*statslog.Log); err != nil || !isLog {
			return
		}
		var saved bytes.Buffer
		if err := source.Whole().WriteJSON(&saved); err != nil {
			t.Fatal(err)
		}
		again, err := result.Decode(&saved)
		if err != nil {
			t.Fatal(err)
		}
		c := reports.Compare(source, again, reports.Options{})
		if c.Verdict != reports.Unchanged && c.Verdict != reports.Incomplete {
			t.Errorf("against itself it is %s", c.Verdict)
		}
		for _, format := range render.Formats {
			if err := format.Write(io.Discard, render.Report{Comparison: c}); err != nil {
				t.Errorf("%s: %v", format.Name, err)
			}
		}
	})
}

func FuzzLog(f *testing.F) {
	fuzz(f, sampleLog, "a - Shader Stats: SGPRS: 40 (PS, W64)\n", "a - type: 1, gpr: 6\n", "[ 1.5] \x1b[0ma - FS shader: 1 x\r")
}

func FuzzCSV(f *testing.F) {
	fuzz(f, sampleCSV, header+row, strings.ReplaceAll(header+row, ",", "\t"), header+`"a","COMPUTE",1,x,1.5`)
}

// intelLog writes a log with no two programs alike, in which some share of the shaders has changed.
func intelLog(lines int, changed float64) []byte {
	counts, changes := rand.New(rand.NewPCG(1, 2)), rand.New(rand.NewPCG(3, 4))
	var text []byte
	for i := range lines {
		n, cycles := 5+counts.IntN(900), 20+counts.IntN(9000)
		if changes.Float64() < changed {
			n, cycles = n+changes.IntN(9)-4, cycles+changes.IntN(39)-19
		}
		text = fmt.Appendf(text, "shaders/game%d/%d.shader_test - %s shader: %d inst, 0 loops, %d cycles, 0:0 spills:fills, 2 sends, "+
			"scheduled with mode top-down, Promoted 0 constants, compacted %d to %d bytes.\n",
			i/3%300, i/3, [...]string{"VS SIMD8", "FS SIMD8", "FS SIMD16"}[i%3], n, cycles, 16*n, 12*n)
	}
	return text
}

// BenchmarkReport reads two logs of a million lines, one after the other, and reports on them.
func BenchmarkReport(b *testing.B) {
	before := intelLog(1e6, 0)
	for _, percent := range []float64{30, 100} {
		after := intelLog(1e6, percent/100)
		for _, format := range render.Formats[:2] {
			b.Run(fmt.Sprintf("changed=%v/format=%s", percent, format.Name), func(b *testing.B) {
				b.SetBytes(int64(len(before) + len(after)))
				b.ReportAllocs()
				for b.Loop() {
					first, _ := statslog.Read(bytes.NewReader(before))
					second, _ := statslog.Read(bytes.NewReader(after))
					c := reports.Compare(first, second, reports.Options{})
					if err := format.Write(io.Discard, render.Report{Comparison: c, Rows: 10}); err != nil || c.Targets[0].Shaders != 1e6 {
						b.Fatal(err, c.Targets[0].Shaders)
					}
				}
			})
		}
	}
}
