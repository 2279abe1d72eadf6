// Package dashboard serves the database as web pages.
//
// Pages are made on the server, and all their state is in their URLs. A script only draws the
// charts and sorts the tables. Nothing is written, and nothing is loaded from another host.
package dashboard

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/render"
	"github.com/shaderdb/shaderdb/reports/trend"
)

//go:embed pages static
var files embed.FS

// Serve answers requests until the context ends.
func Serve(ctx context.Context, listener net.Listener, s *store.Store) error {
	handler := Handler(s)
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsLoopback() {
		handler = localOnly(handler)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, BaseContext: func(net.Listener) context.Context { return ctx }}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

// localOnly refuses a request for any name but this machine's. Otherwise a page on the web could
// point a name of its own at the loopback address, and read the dashboard through a browser here.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if address, _ := netip.ParseAddr(host); !address.IsLoopback() && !strings.EqualFold(host, "localhost") {
			http.Error(w, "This dashboard answers only to localhost. A proxy must send that as the Host.", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

type dashboard struct {
	store     *store.Store
	templates *template.Template
	// heavy admits the requests that load whole runs or start a compiler, a few at a time.
	heavy chan struct{}
}

// Handler returns the dashboard. Its links are relative, so a proxy may put it under any path.
func Handler(s *store.Store) http.Handler {
	d := &dashboard{store: s, heavy: make(chan struct{}, 2)}
	d.templates = template.Must(template.New("").Funcs(template.FuncMap{
		"number": func(n int) string { return reports.Number(float64(n)) },
		"count":  reports.Count,
		"day":    func(t time.Time) string { return t.UTC().Format(time.DateOnly) },
		"minute": func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") },
		"join":   strings.Join,
		"tone":   toneOf,
	}).ParseFS(files, "pages/*.html"))

	mux := http.NewServeMux()
	for path, view := range map[string]func(*visit) error{
		"{$}": d.overview, "trends": d.trends, "alerts": d.alerts, "compare": d.compare, "runs": d.runs, "shaders": d.shaders, "shader": d.shader,
		"": func(*visit) error { return errNoPage },
	} {
		mux.HandleFunc("GET /"+path, func(w http.ResponseWriter, r *http.Request) { d.serve(w, r, view) })
	}
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.HandleFunc("GET /static/report.css", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css; charset=utf-8")
		_, _ = io.WriteString(w, render.Style) // the visitor may have left
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; form-action 'self'; base-uri 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	})
}

var (
	errNoPage     = errors.New("there is no such page")
	errBadRequest = errors.New("the address is not valid")
)

// A visit is one request, and the page that answers it.
type visit struct {
	ctx   context.Context
	Query url.Values

	Title    string
	Section  string // the entry of the menu
	Branches []trend.Branch
	Branch   trend.Branch // has no name if none is tracked

	template string
	Page     any // as the template expects
	Content  template.HTML
}

func (v *visit) show(section, template, title string, page any) error {
	v.Section, v.template, v.Title, v.Page = section, template, title, page
	return nil
}

// URL returns the address of a page with some parameters, given as names and values in turn.
// It stays on the visit's branch, and leaves out what is empty.
func (v *visit) URL(page string, parameters ...string) string {
	query := url.Values{}
	parameters = append(parameters, "branch", v.Query.Get("branch"))
	for i := 0; i < len(parameters); i += 2 {
		if parameters[i+1] != "" {
			query.Set(parameters[i], parameters[i+1])
		}
	}
	return strings.TrimSuffix(cmp.Or(page, "./")+"?"+query.Encode(), "?")
}

func (d *dashboard) serve(w http.ResponseWriter, r *http.Request, view func(*visit) error) {
	v := &visit{ctx: r.Context(), Query: r.URL.Query()}
	err := d.begin(v)
	if err == nil {
		err = view(v)
	}
	status := http.StatusOK
	if err != nil {
		switch status = http.StatusInternalServerError; {
		case errors.Is(err, errBadRequest):
			status = http.StatusBadRequest
		case errors.Is(err, errNoPage), errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrNoBranch), errors.Is(err, store.ErrNoScope):
			status = http.StatusNotFound
		}
		_ = v.show(v.Section, "error", http.StatusText(status), err.Error())
	}
	var content, page bytes.Buffer
	err = d.templates.ExecuteTemplate(&content, v.template, v)
	v.Content = template.HTML(content.String())
	if err := cmp.Or(err, d.templates.ExecuteTemplate(&page, "layout", v)); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // the visitor may have left
}

// begin checks a visit's parameters, and finds its branch.
func (d *dashboard) begin(v *visit) (err error) {
	for name := range v.Query {
		if value := v.Query.Get(name); !utf8.ValidString(value) || strings.Contains(value, "\x00") {
			return fmt.Errorf("%w: %s is not text", errBadRequest, plain.Line(name))
		}
	}
	if v.Branches, err = d.store.Branches(v.ctx); err == nil && len(v.Branches) > 0 {
		if v.Branch, err = d.store.Branch(v.ctx, v.Query.Get("branch")); err != nil {
			v.Query.Del("branch") // so that the menu leads somewhere
		}
	}
	return err
}

// heavily does some work once few others are at such work.
func (d *dashboard) heavily(ctx context.Context, work func() error) error {
	select {
	case d.heavy <- struct{}{}:
		defer func() { <-d.heavy }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func toneOf(v reports.Verdict) string {
	return map[reports.Verdict]string{reports.Better: "good", reports.Worse: "bad"}[v]
}
