package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/variant"
	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/harness/inspect"
	"github.com/shaderdb/shaderdb/harness/verify"
)

// choices lists the values of a flag, which means the same in every command and on either side.
// It returns nil if the shell's own guess, a file, is as good as any.
func choices(cmd *cobra.Command, flag string) (values []string) {
	switch strings.TrimPrefix(strings.TrimPrefix(flag, "base-"), "head-") {
	case "target":
		return targetChoices(cmd)
	case "disable", "passes":
		for _, pass := range compiler.Passes() {
			if pass.Optional || flag == "passes" {
				values = append(values, cobra.CompletionWithDesc(pass.Name, pass.Summary))
			}
		}
	case "variant":
		for _, setting := range variant.Settings() {
			values = append(values, setting.Name)
		}
	case "metric":
		for _, t := range compiler.Targets() {
			for _, m := range t.Metrics {
				values = append(values, m.Name)
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(values)))
	case "dump":
		return inspect.DumpChoices()
	case "format":
		if format, ok := cmd.Flag(flag).Value.(*formatFlag); ok {
			return format.names
		}
	}
	return values
}

func targetChoices(cmd *cobra.Command) []string {
	values := []string{harness.AllTargets}
	for _, t := range compiler.Targets() {
		values = append(values, cobra.CompletionWithDesc(t.Name, t.Hardware))
	}
	if cmd.Name() == "verify" || cmd.Name() == "fuzz" || cmd.Name() == "reduce" {
		return append(values, verify.Interpreter)
	}
	if path := cmd.Flag("config"); path != nil {
		if c, err := config.Load(path.Value.String()); err == nil {
			values = slices.AppendSeq(values, maps.Keys(c.Drivers))
		}
	}
	return values
}

// completeFlags lets a shell complete a command's flags, and the last item of a list such as "xe,adr".
func completeFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.NoOptDefVal != "" {
			return
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, func(cmd *cobra.Command, _ []string, typed string) (fitting []string, _ cobra.ShellCompDirective) {
			values, earlier := choices(cmd, flag.Name), typed[:strings.LastIndexByte(typed, ',')+1]
			if values == nil {
				return nil, cobra.ShellCompDirectiveDefault
			}
			for _, value := range values {
				if strings.HasPrefix(earlier+value, typed) {
					fitting = append(fitting, earlier+value)
				}
			}
			return fitting, cobra.ShellCompDirectiveNoFileComp
		}) // the flag exists, and this is its only function
	})
}
