package doctor

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"agentd/cmd/agentd/client"
	"agentd/internal/health"
)

// result is the outcome of one check.
type result struct {
	name, summary string
	failures      []health.Problem
	// warnings may or may not matter on this device, and do not fail the check.
	warnings []health.Problem
}

// fail makes the check fail, unless err is nil.
func (r *result) fail(err error) {
	if err != nil {
		r.failures = append(r.failures, health.AsProblem(err))
	}
}

func (r *result) warn(problem *health.Problem) { r.warnings = append(r.warnings, *problem) }

// withProblem adds one of the daemon's problems to its part's result. It replaces doctor's own
// finding, which may only be about doctor's user.
func withProblem(results []result, problem health.Problem) []result {
	name, _, _ := strings.Cut(problem.Part, ".")
	i := slices.IndexFunc(results, func(r result) bool { return r.name == name })
	if i < 0 {
		return append(results, result{name: name, failures: []health.Problem{problem}})
	}
	// Only the daemon's problems name a part.
	fromDaemon := slices.DeleteFunc(results[i].failures, func(p health.Problem) bool { return p.Part == "" })
	results[i].failures = slices.Concat(fromDaemon, []health.Problem{problem})
	return results
}

// report prints the results, and returns how many failed.
func report(out io.Writer, results []result) (failed int) {
	width := len("playback")
	for _, r := range results {
		width = max(width, len(r.name))
	}
	line := func(verdict, name, text string) {
		fmt.Fprintf(out, "%-4s  %-*s  %s\n", verdict, width, name, client.Plain(text))
	}
	problem := func(verdict, name string, p health.Problem) {
		line(verdict, name, p.Message)
		if p.Fix != "" {
			line("", "", "fix: "+p.Fix)
		}
	}
	for _, r := range results {
		switch {
		case len(r.failures) > 0:
			failed++
			for _, failure := range r.failures {
				problem("FAIL", r.name, failure)
			}
		case len(r.warnings) > 0:
			for _, warning := range r.warnings {
				problem("warn", r.name, warning)
			}
		default:
			line("ok", r.name, r.summary)
		}
	}
	return failed
}
