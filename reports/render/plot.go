package render

import (
	"fmt"
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
)

// A plot is a chart in the coordinates of its SVG image. It needs no script to draw.
type plot struct {
	Caption       string
	Width, Height float64
	Lines         []mark // from (X, Y) to (X+W, Y+H)
	Boxes         []mark
	Dots          []mark
	Labels        []mark
}

// A mark is a shape. Its text is a label's content, or another shape's tooltip.
type mark struct {
	X, Y, W, H float64
	Class      string
	Text       string
	About      *Topic
}

func (p plot) empty() bool { return len(p.Boxes)+len(p.Dots) == 0 }

const (
	plotWidth, plotHeight = 520, 280
	margin                = 28
	mostDots              = 3000
	mostBars              = 40
)

// A scale maps values onto pixels.
type scale struct{ low, high, from, to float64 }

// fit returns a scale that takes in zero and the values, with a little room around them.
func fit(values []float64, from, to float64) scale {
	low, high := min(0, slices.Min(values)), max(0, slices.Max(values))
	room := max(high-low, 0.01) / 20
	return scale{low - room, high + room, from, to}
}

func (s scale) at(value float64) float64 {
	return math.Round(10*(s.from+(value-s.low)/(s.high-s.low)*(s.to-s.from))) / 10
}

// ticks returns a handful of round values within the scale.
func (s scale) ticks() (values []float64) {
	step := math.Pow(10, math.Floor(math.Log10((s.high-s.low)/6)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (s.high-s.low)/step > 7 {
			step *= factor
		}
	}
	for i := math.Ceil(s.low / step); i*step <= s.high; i++ {
		values = append(values, i*step)
	}
	return values
}

func gridClass(value float64) string {
	if value == 0 {
		return "axis"
	}
	return "grid"
}

func tickText(percent float64) string {
	if percent == 0 {
		return "0"
	}
	return fmt.Sprintf("%+.6g%%", percent)
}

// percentAxis rules a plot with horizontal lines, and returns their scale.
func (p *plot) percentAxis(values []float64) scale {
	y := fit(values, p.Height-margin, 8)
	for _, tick := range y.ticks() {
		p.Lines = append(p.Lines, mark{X: 2 * margin, Y: y.at(tick), W: p.Width - 2*margin, Class: gridClass(tick)})
		p.Labels = append(p.Labels, mark{X: 2*margin - 6, Y: y.at(tick), Class: "end", Text: tickText(tick)})
	}
	return y
}

func applicationPlot(m *reports.Metric) plot {
	const row, left = 20, 150
	apps := slices.DeleteFunc(mostHurtFirst(m), func(app reports.ApplicationChange) bool { return app.Before == 0 })
	p := plot{Caption: "Change in " + m.Name + " of each application", Width: plotWidth}
	if len(apps) > mostBars {
		apps = slices.Delete(apps, mostBars/2, len(apps)-mostBars/2)
		p.Caption += ", the most hurt and most helped"
	}
	if len(apps) == 0 {
		return p
	}
	percents := make([]float64, len(apps))
	for i, app := range apps {
		percents[i], _ = app.Percent()
	}
	x, bottom := fit(percents, left, plotWidth-margin), float64(row*len(apps))
	p.Height = bottom + margin
	for _, tick := range x.ticks() {
		p.Lines = append(p.Lines, mark{X: x.at(tick), H: bottom, Class: gridClass(tick)})
		p.Labels = append(p.Labels, mark{X: x.at(tick), Y: bottom + margin/2, Class: "middle", Text: tickText(tick)})
	}
	for i, app := range apps {
		app.Name = plain.Line(app.Name)
		y, from, to := float64(row*i), x.at(min(0, percents[i])), x.at(max(0, percents[i]))
		p.Boxes = append(p.Boxes, mark{from, y + 3, to - from, row - 6, string(harmTone(m, app.Change)), fmt.Sprintf("%s: %s (%s)", app.Name, app.Change, app.Size()), nil})
		p.Labels = append(p.Labels, mark{X: left - 6, Y: y + row/2, Class: "end", Text: fmt.Sprintf("%.24s", app.Name)})
	}
	return p
}

func shaderPlot(t *reports.Target, m *reports.Metric) plot {
	p := plot{Caption: "Change in each changed shader, against its " + m.Name + " before", Width: plotWidth, Height: plotHeight}
	plotted, percents, sizes := 0, [2]float64{math.Inf(1), math.Inf(-1)}, [2]float64{math.Inf(1), 0}
	for c := range m.Changes() {
		if percent, _ := c.Percent(); c.Before > 0 {
			plotted++
			percents = [2]float64{min(percents[0], percent), max(percents[1], percent)}
			sizes = [2]float64{min(sizes[0], c.Before), max(sizes[1], c.Before)}
		}
	}
	if plotted == 0 {
		return p
	}
	y := p.percentAxis(percents[:])
	x := scale{math.Floor(math.Log10(sizes[0])), math.Floor(math.Log10(sizes[1])) + 1, 2*margin + 8, plotWidth - margin}
	for decade := x.low; decade <= x.high; decade++ {
		p.Labels = append(p.Labels, mark{X: x.at(decade), Y: plotHeight - margin/2, Class: "middle", Text: reports.Number(math.Pow(10, decade))})
	}
	stride := 1 + plotted/mostDots
	if stride > 1 {
		p.Caption += fmt.Sprintf(" (the extremes, and one in %d of the rest)", stride)
	}
	i := 0
	for s := range m.Shaders.All() {
		if s.Before <= 0 {
			continue
		}
		if i%stride == 0 || i < 100 || i >= plotted-100 {
			percent, _ := s.Percent()
			p.Dots = append(p.Dots, mark{
				X: x.at(math.Log10(s.Before)), Y: y.at(percent), Class: string(harmTone(m, s.Change)),
				Text: plain.Line(fmt.Sprintf("%s: %s", s.Subject(), s.Change)), About: &Topic{t.Name, m.Name, s.Subject()},
			})
		}
		i++
	}
	return p
}

func roundPlot(s *reports.Series) plot {
	p := plot{Caption: "Change in CPU time in each round; the band is the confidence interval", Width: plotWidth, Height: plotHeight * 3 / 4}
	if len(s.Rounds) == 0 {
		return p
	}
	y, x := p.percentAxis(s.Rounds), scale{0, float64(len(s.Rounds) + 1), 2 * margin, plotWidth}
	top := y.at(s.Percent.High)
	p.Boxes = []mark{{x.from, top, x.to - x.from, y.at(s.Percent.Low) - top, "band " + string(toneOf(s.Verdict)), s.Describe(), nil}}
	for i, percent := range s.Rounds {
		p.Dots = append(p.Dots, mark{X: x.at(float64(i + 1)), Y: y.at(percent), Text: fmt.Sprintf("round %d: %s", i+1, reports.Percent(percent))})
	}
	return p
}
