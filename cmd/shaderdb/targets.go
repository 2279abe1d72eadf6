package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/harness/driver"
	"github.com/shaderdb/shaderdb/reports/render"
)

func targetsCommand() *cobra.Command {
	var passes bool
	cmd := &cobra.Command{
		Use:   "targets",
		Short: "List the targets and their metrics, or the passes",
		Example: `  shaderdb targets
  shaderdb targets --passes`,
		Args: arguments(0, 0),
	}
	cmd.Flags().BoolVar(&passes, "passes", false, "list the passes, in running order")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if passes {
			return passTable().WriteText(cmd.OutOrStdout())
		}
		c, err := config.Load("")
		if err != nil {
			return err
		}
		return targetTable(c.Drivers).WriteText(cmd.OutOrStdout())
	}
	return cmd
}

func targetTable(drivers map[string]driver.Target) *render.Table {
	table := render.NewTable(render.Names("target"), render.Words("hardware"), render.Words("metrics"))
	for _, t := range compiler.Targets() {
		var metrics []string
		for _, m := range t.Metrics {
			metrics = append(metrics, m.Name)
		}
		table.Add(t.Name, t.Hardware, strings.Join(metrics, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(drivers)) {
		table.Add(name, "a real "+map[driver.API]string{driver.GL: "OpenGL", driver.Vulkan: "Vulkan"}[drivers[name].API]+" driver", "whatever it reports")
	}
	return table
}

func passTable() *render.Table {
	table := render.NewTable(render.Names("pass"), render.Words("optional"), render.Words("summary"))
	for _, pass := range compiler.Passes() {
		table.Add(pass.Name, map[bool]string{true: "yes"}[pass.Optional], pass.Summary)
	}
	return table
}
