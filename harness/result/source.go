package result

// A Source gives a comparison the programs of a run, sorted by name. A [Run] is one. An imported
// log is another, which keeps its millions of shaders packed and unpacks one program at a time.
type Source interface {
	// Outline returns the run, but perhaps without its programs.
	Outline() *Run
	// Whole returns the run with its programs.
	Whole() *Run
	// Len counts the programs.
	Len() int
	// Identify returns the name and hash of program i.
	Identify(i int) (string, Hash)
	// At returns program i, which is valid until the next call.
	At(i int) *Program
}

// Outline implements [Source].
func (r *Run) Outline() *Run { return r }

// Whole implements [Source].
func (r *Run) Whole() *Run { return r }

// Len implements [Source].
func (r *Run) Len() int { return len(r.Programs) }

// Identify implements [Source].
func (r *Run) Identify(i int) (string, Hash) { return r.Programs[i].Name, r.Programs[i].Hash }

// At implements [Source].
func (r *Run) At(i int) *Program { return &r.Programs[i] }

// An Import describes the log or CSV that a run was read from. Such a file has no word of a
// program that failed, and so does not tell one from a program that was never tried.
type Import struct {
	// Closed says that the file ends as the log of a finished run does. Many writers never close theirs.
	Closed bool `json:"closed,omitempty"`
	// Unreadable counts the lines that look like statistics but could not be read. Examples has the first few.
	Unreadable int       `json:"unreadable,omitempty"`
	Examples   []BadLine `json:"examples,omitempty"`
	// Seconds is the time that a CSV gives for creating its pipelines.
	Seconds float64 `json:"seconds,omitempty"`
}

// A BadLine is a line that could not be read, and why.
type BadLine struct {
	Number int    `json:"number"`
	Cause  string `json:"cause"`
	Text   string `json:"text"`
}
