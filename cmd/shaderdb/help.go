package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The sections of a command's help that hold the flags it shares with others.
const (
	aboutWork    = "What to compile, and with what means"
	aboutOptions = "The compiler's options"
	aboutReport  = "The report"
	// unlisted flags are described by the command's own text. Unlike hidden ones, a shell completes them.
	unlisted = "unlisted"

	sectionKey = "section"
)

// section adds the flags that define defines, to be listed under a title.
func section(flags *pflag.FlagSet, title string, define func(*pflag.FlagSet)) {
	set := pflag.NewFlagSet(title, pflag.ContinueOnError)
	define(set)
	set.VisitAll(func(flag *pflag.Flag) {
		flag.Annotations = map[string][]string{sectionKey: {title}}
		flags.AddFlag(flag)
	})
}

// useSections has the help list a command's own flags first, and then each section.
func useSections(root *cobra.Command) {
	cobra.AddTemplateFunc("sections", func(flags *pflag.FlagSet) string {
		var text []string
		for _, title := range []string{"Flags", aboutWork, aboutOptions, aboutReport} {
			set := pflag.NewFlagSet(title, pflag.ContinueOnError)
			flags.VisitAll(func(flag *pflag.Flag) {
				if cmp.Or(strings.Join(flag.Annotations[sectionKey], ""), "Flags") == title {
					set.AddFlag(flag)
				}
			})
			if set.HasAvailableFlags() {
				text = append(text, title+":\n"+set.FlagUsages())
			}
		}
		return strings.Join(text, "\n")
	})
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), "Flags:\n{{.LocalFlags.FlagUsages", "{{sections .LocalFlags", 1))
}
