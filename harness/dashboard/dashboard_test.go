package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/harness/store/storetest"
	"github.com/shaderdb/shaderdb/harness/store/synthetic"
	"github.com/shaderdb/shaderdb/reports/trend"
)

func TestMain(m *testing.M) {
	storetest.Keep()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// awkward is the name of a program. It must stay text wherever it goes.
const awkward = `app24/z <b id="markup">&#</script> "'.frag`

// fill stores 30 nights, and then one in which the awkward program doubles.
func fill(ctx context.Context, s *store.Store) {
	b := synthetic.New(400)
	b.Run.Programs[len(b.Run.Programs)-1].Name = awkward
	must(0, b.Fill(ctx, s, "main", 30))
	b.Next()
	p := &b.Run.Programs[len(b.Run.Programs)-1]
	old := must(s.Load(ctx, 30)).Program(awkward).Outcomes[0].Shaders[1]
	worse := result.Shader{Key: old.Key, Code: 1, Values: slices.Clone(old.Values)}
	worse.Values[0] += 1000
	p.Outcomes = []result.Outcome{{Target: "first", Status: result.OK, Shaders: []result.Shader{p.Outcomes[0].Shaders[0], worse}}, p.Outcomes[1]}
	line := must(s.Line(ctx, "main"))
	last := trend.Commit{Hash: strings.Repeat("f", 40), Position: len(line), Subject: awkward, Date: time.Now()}
	b.Run.Commit = last.Hash
	must(0, cmp.Or(s.Save(ctx, b.Run), s.SaveLine(ctx, "main", append(line, last))))
	must(0, s.SaveAttempt(ctx, "main", store.Attempt{Commit: last.Hash, Run: b.Run.ID}, nil)) // with no steps, as a job that was killed leaves it
	must(0, s.SaveListings(ctx, "first", map[result.Hash]string{old.Code: "mov r1\nend\n", worse.Code: "mov r1\nmul <r2>\nend\n"}))
}

func request(t *testing.T, method, address, host string) (status int, body string) {
	r := must(http.NewRequestWithContext(t.Context(), method, address, nil))
	r.Host = host
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestDashboard(t *testing.T) {
	storetest.PrivateHome(t)
	s := must(store.Open(t.Context(), ""))
	defer s.Close()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go Serve(t.Context(), listener, s) //nolint:errcheck // the requests would fail
	site := fmt.Sprintf("http://%s/", listener.Addr())

	t.Run("empty", func(t *testing.T) {
		for _, page := range []string{"", "trends", "alerts", "compare", "shaders", "runs"} {
			if status, body := request(t, "GET", site+page, ""); status != http.StatusOK {
				t.Errorf("/%s: %d\n%s", page, status, body)
			}
		}
	})
	fill(t.Context(), s)

	t.Run("refusals", func(t *testing.T) {
		for _, c := range []struct {
			method, page, host string
			want               int
		}{
			{"POST", "", "", 405}, {"GET", "", "elsewhere.invalid", 421}, {"GET", "", "localhost:1", 200},
			{"GET", "nowhere", "", 404}, {"GET", "?branch=none", "", 404}, {"GET", "trends?application=none", "", 404},
			{"GET", "compare?before=1&after=99999999999", "", 404}, {"GET", "compare?before=dashboard.go&after=1", "", 404},
			{"GET", "shader?name=none", "", 404}, {"GET", "shaders?q=%00%ff", "", 400},
		} {
			if status, _ := request(t, c.method, site+c.page, c.host); status != c.want {
				t.Errorf("%+v: got %d", c, status)
			}
		}
	})

	t.Run("browser", func(t *testing.T) { clickThrough(newBrowser(t), site) })
}

func clickThrough(b browser, site string) {
	b.open(site)
	b.expect(`text("h1").includes("open alert") && all(".card").length == 3 && text("#changes").includes("<b id=")`)

	// From an alert to the comparison, and on to the shader that it hurt most.
	b.follow(`header a[href="alerts"]`)
	b.follow(`.tabs a[href*=reverted]`)
	b.follow(`.tabs a[href*=open]`)
	b.follow(`.alert .chip[href*="after=31"][href*="metric=inst"][href*="target=first"]`)
	b.expect(`all("figure circle").length > 0 && text(".report").includes("After:  run 31")`)
	b.do(chromedp.Click(chromedp.CSS(`.report table th:nth-child(3)`)))
	b.do(chromedp.Reload())
	b.expect(`location.search.includes("sort=-0.2") && sorted(all("table")[0], 2)`)
	b.follow(`td a[href*="markup"]`)
	b.expect(`text("h1").includes("<b id=") && text(".diff .added") == "+mul <r2>" && all("canvas").length == 1`)
	b.follow(`.tabs a[href*="shader=VS"]`)
	b.expect(`text("main").includes("It has never moved")`)

	// A chart's zoom is in its URL, and a click on it leads to the commit.
	b.follow(`header a[href="trends"]`)
	b.follow(`.card[href*=cycles]`)
	b.expect(`text("h1").includes("first cycles") && all("#movements tbody tr").length > 5`)
	box := b.box(".u-over")
	b.do(chromedp.DragAndDropXY(box.X+box.Width/2, box.Y+50, box.X+box.Width*0.9, box.Y+50))
	b.expect(`location.search.includes("from=")`)
	b.do(chromedp.Reload())
	b.expect(`all("canvas").length == 1 && location.search.includes("from=")`)
	b.navigating(chromedp.MouseEvent("mouseMoved", box.X+box.Width/2, box.Y+50), chromedp.MouseClickXY(box.X+box.Width/2, box.Y+50))
	b.expect(`location.pathname == "/compare" && Number(new URLSearchParams(location.search).get("after")) > 20`)
	b.open(site + "trends")
	b.follow(`.tabs a[href*=time]`)
	b.expect(`all("#movements tbody tr.bad").length == 1`)
	b.navigating(chromedp.SendKeys(chromedp.CSS(`select[name=application]`), "a"))
	b.expect(`text("h1").includes("app00")`)

	b.follow(`header a[href="runs"]`)
	b.follow(`#runs a`)
	b.do(chromedp.SetValue(chromedp.CSS(`input[name=before]`), "ffff"))
	b.follow(`.pair button`)
	b.expect(`text(".report h1").startsWith("No change")`)

	b.navigating(chromedp.SendKeys(chromedp.CSS(`[type=search]`), "APP03\r"))
	b.expect(`all("ul.names a").length == 4`)
	b.open(site + "shader?name=" + url.QueryEscape(awkward))
	b.do(chromedp.Click(chromedp.CSS(`#theme`)), chromedp.Reload())
	b.expect(`getComputedStyle(document.body).backgroundColor == "rgb(15, 17, 21)" && all("canvas").length == 1`)
}

// A browser fails its test at the first step that goes wrong.
type browser struct {
	*testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	var program string
	for _, name := range []string{os.Getenv("SHADERDB_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		path, _ := exec.LookPath(name)
		program = cmp.Or(program, path)
	}
	if program == "" {
		t.Skip("Chromium is not installed; scripts/install-test-tools does that")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WindowSize(1280, 1000), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.StartTimeout(time.Minute))
	ctx, stop := context.WithTimeout(context.WithoutCancel(t.Context()), 3*time.Minute)
	ctx, stopProgram := chromedp.NewExecAllocator(ctx, options...)
	ctx, stopTab := chromedp.NewContext(ctx)
	b := browser{t, ctx}
	b.do()
	// Whatever fails to load, breaks the content security policy or throws ends up in the console.
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err == nil {
				t.Errorf("the console says %+v", message)
			}
		}
	}()
	t.Cleanup(func() { stopTab(); stopProgram(); stop(); <-read })
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// navigating does steps that lead to another page.
func (b browser) navigating(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if response, err := chromedp.RunResponse(b.ctx, steps...); err != nil || response.Status != http.StatusOK {
		b.Fatalf("%v: %+v", err, response)
	}
	b.expect(`!document.getElementById("markup") && performance.getEntriesByType("resource").every((r) => r.name.startsWith(origin))`)
}

func (b browser) open(address string) {
	b.Helper()
	b.navigating(chromedp.Navigate(address))
}

func (b browser) follow(selector string) {
	b.Helper()
	b.expect(fmt.Sprintf("all(%q).length > 0", selector))
	b.navigating(chromedp.Click(chromedp.CSS(selector)))
}

// expect waits for a condition on the page.
func (b browser) expect(condition string) {
	b.Helper()
	const helpers = `
		const all = (selector) => [...document.querySelectorAll(selector)], text = (selector) => all(selector)[0]?.textContent ?? "";
		const sorted = (table, column) => [...table.tBodies[0].rows].map((row) => Number(row.cells[column].textContent.replaceAll(",", "")))
			.every((n, i, list) => list.length > 1 && (i == 0 || list[i - 1] >= n));`
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](fmt.Sprintf(`{%s document.readyState == "complete" && (%s)}`, helpers, condition)))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			address, _ := chromedp.Run(b.ctx, chromedp.Location())
			b.Fatalf("at %s, this does not hold (%v): %s", address, err, condition)
		}
	}
}

type rectangle struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

func (b browser) box(selector string) rectangle {
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[rectangle](fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().toJSON()", selector))))
}
