package render

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/gate"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a test for each rule of the gate. Their names never change, so a forge can
// tell which fail anew.
func writeJUnit(w io.Writer, r Report) error {
	suite := junitSuite{Name: "shaderdb"}
	first := junitCase{Class: "shaderdb", Name: "runs are complete and comparable"}
	var reasons []string
	for _, o := range r.Obstacles {
		reasons = append(reasons, o.Reason)
	}
	if r.Gate != nil {
		reasons = append(reasons, r.Gate.Gaps...)
	}
	if len(reasons) > 0 {
		first.Error, suite.Errors = &junitMessage{reasons[0], strings.Join(reasons, "\n")}, 1
	}
	suite.Cases = append(suite.Cases, first)
	for _, rule := range gate.Rules {
		test := junitCase{Class: "shaderdb", Name: string(rule)}
		if r.Gate == nil || !slices.Contains(r.Gate.Applied, rule) {
			test.Skipped = &junitMessage{Message: "not applied"}
			suite.Skipped++
		} else {
			_, test.Output = listFindings(r.Gate.Waived, rule)
			if n, text := listFindings(r.Gate.Findings, rule); n > 0 {
				test.Failure = &junitMessage{reports.Count(n, "finding"), text}
				suite.Failures++
			}
		}
		suite.Cases = append(suite.Cases, test)
	}
	suite.Tests = len(suite.Cases)
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	return err
}

func listFindings(findings []gate.Finding, rule gate.Rule) (n int, text string) {
	var b strings.Builder
	for _, f := range findings {
		if f.Rule != rule {
			continue
		}
		if n++; n > htmlRows {
			continue
		}
		parts := []string{f.Target, f.Subject, f.Detail, f.Command}
		if f.Waiver != nil {
			parts = append(parts, "waived", f.Waiver.Reason)
		}
		b.WriteString(plain.Line(strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")) + "\n")
	}
	return n, b.String()
}
