// Package doctor is `agentd doctor`: it checks the config, the daemon and each part, and says how to fix what fails.
//
// Doctor seldom runs as the service's user, so a running daemon has the last word on what it can and cannot use.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"agentd/daemon/config"
	"agentd/daemon/parts"
	"agentd/internal/health"
	"agentd/protocol/problem"
)

// checkTimeout bounds the checks of the parts, which run side by side.
const checkTimeout = 20 * time.Second

// Run prints a line for each check, and returns an error if any failed. With no configPath it
// checks the file that the running daemon uses; with no socketPath it looks where clients do.
func Run(ctx context.Context, configPath, socketPath string, out io.Writer) error {
	cfg, svc, configErr := locate(ctx, configPath, socketPath)
	var results []result
	if configErr == nil {
		results = checkParts(ctx, cfg, svc)
	}
	if err := ctx.Err(); err != nil {
		return err
	}

	results = slices.Insert(results, 0, configResult(cfg, configErr, svc), svc.result())
	for _, reported := range svc.status.Problems {
		results = withProblem(results, reported)
	}
	if failed := report(out, results); failed > 0 {
		return fmt.Errorf("%d of %d checks failed", failed, len(results))
	}
	return nil
}

// locate finds the config and the daemon, each of which can lead to the other.
// Unlike config.InUse it asks the daemon, which starts a stopped service and so learns the file that this would use.
func locate(ctx context.Context, configPath, socketPath string) (config.Config, service, error) {
	cfg, err := load(configPath)
	svc := contact(ctx, cmp.Or(socketPath, cfg.Socket))
	switch {
	case config.IsNamed(configPath):
	case filepath.IsAbs(svc.status.Config):
		cfg, err = load(svc.status.Config)
	case !svc.system && config.UserPath() != "":
		if cfg, err = load(config.UserPath()); !svc.running() && socketPath == "" && cfg.Socket != "" {
			svc = contact(ctx, cfg.Socket)
		}
	}
	return cfg, svc, err
}

// load names the main file even if the config is bad, since the fault may be in a drop-in.
func load(path string) (config.Config, error) {
	cfg, err := config.Load(path)
	if err != nil {
		cfg.File = config.Path(path)
	}
	return cfg, err
}

func configResult(cfg config.Config, err error, svc service) result {
	files := strings.Join(cfg.Files, ", ")
	r := result{name: "config", summary: cmp.Or(files, "no file, so the defaults apply")}
	for _, warning := range cfg.Warnings {
		r.warn(&health.Problem{Message: warning})
	}
	if bad, ok := errors.AsType[*config.Error](err); ok {
		r.fail(problem.InvalidConfig.With(bad.Error(), cfg.File, svc.systemctl("reload-or-restart")))
	} else if svc.running() && svc.status.ConfigDigest != cfg.Digest {
		r.fail(problem.NotReloaded.With(cmp.Or(files, "the default config"), svc.systemctl("reload")))
	}
	return r
}

// checkParts tries each part from doctor's own process.
func checkParts(ctx context.Context, cfg config.Config, svc service) []result {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	daemon := parts.Daemon{Status: svc.status, Running: svc.running(), System: svc.system}
	daemon.Current = daemon.Running && svc.status.ConfigDigest == cfg.Digest

	results := make([]result, len(parts.Table))
	var checking sync.WaitGroup
	for i, part := range parts.Table {
		if part.Check != nil {
			checking.Go(func() {
				summary, err := part.Check(ctx, cfg.Config, daemon)
				results[i] = result{name: part.Name, summary: summary}
				results[i].fail(err)
			})
		}
	}
	checking.Wait()
	if daemon.Running {
		sources := result{name: "sources", summary: "a source has sent events"}
		switch {
		case svc.status.SourceSeen:
		case svc.status.NothingSaved:
			sources.warn(problem.NoSourceSinceStart)
		default:
			sources.fail(problem.NoSource)
		}
		results = append(results, sources)
	}
	return slices.DeleteFunc(results, func(r result) bool { return r.summary == "" && r.failures == nil })
}
