package login

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"agentd/internal/lines"
	"agentd/protocol"
	"agentd/protocol/problem"
	"agentd/rtm/bridge"
)

const (
	// loadLimit is how long the bridge may take to load the library from a slow card.
	loadLimit = 15 * time.Second
	// exitLimit is how long it may take to log out, before it is killed.
	exitLimit = 500 * time.Millisecond
)

// process is a running agentd-rtm.
type process struct {
	cmd     *exec.Cmd
	stdin   *os.File
	stdout  *os.File
	lines   chan string // closed when its output ends
	exited  chan struct{}
	version string // of the library
}

func findBridge() (string, error) {
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), bridge.Program)); err == nil {
			return path, nil
		}
	}
	path, err := exec.LookPath(bridge.Program)
	if err != nil {
		return "", problem.BridgeMissing
	}
	return path, nil
}

// startBridge returns a bridge that has loaded the library, and has not logged in.
func startBridge(ctx context.Context, library string) (*process, error) {
	path, err := findBridge()
	if err != nil {
		return nil, err
	}
	p, err := spawn(path, library)
	if err != nil {
		return nil, problem.BridgeFailed.With(err.Error())
	}
	if err := p.awaitLoaded(ctx, library); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

// libraryVersion loads the library in a bridge that never logs in.
func libraryVersion(ctx context.Context, library string) (string, error) {
	p, err := startBridge(ctx, library)
	if err != nil {
		return "", err
	}
	p.stop()
	return p.version, nil
}

func spawn(path, library string) (*process, error) {
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childOut.Close()

	p := &process{cmd: exec.Command(path, library), stdin: stdin, stdout: stdout, lines: make(chan string), exited: make(chan struct{})}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.SysProcAttr = childIn, childOut, childAttributes()
	if dir := filepath.Dir(library); filepath.IsAbs(dir) {
		// The library may need others from the same package, which the loader would not look for beside it.
		p.cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+strings.TrimSuffix(dir+":"+os.Getenv("LD_LIBRARY_PATH"), ":"))
	}
	started := make(chan error)
	go func() {
		// The kernel kills the child when the thread that started it ends, so that thread stays here.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait() // how it ended is in ProcessState
		}
	}()
	if err := <-started; err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}
	go p.read()
	return p, nil
}

func (p *process) read() {
	defer close(p.lines)
	for reader := lines.NewReader(p.stdout, protocol.MaxLine); ; {
		line, err := reader.Read()
		if err != nil {
			return
		}
		p.lines <- line
	}
}

func (p *process) awaitLoaded(ctx context.Context, library string) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(loadLimit):
		return problem.BridgeFrozen
	case line, open := <-p.lines:
		if !open {
			return p.crash()
		}
		var report bridge.Report
		if json.Unmarshal([]byte(line), &report) != nil || report.Type != bridge.Loaded {
			return loadProblem(library, report.Payload)
		}
		p.version = protocol.Clip(report.Payload.Text, maxName)
		return nil
	}
}

// send gives up on a bridge that does not read. The next ping then finds that out.
func (p *process) send(request bridge.Request) {
	_ = p.stdin.SetWriteDeadline(time.Now().Add(exitLimit))
	_ = json.NewEncoder(p.stdin).Encode(request)
}

// stop has the bridge log out, and returns once it is gone. It may be called again.
func (p *process) stop() {
	p.stdin.Close()
	select {
	case <-p.exited:
	case <-time.After(exitLimit):
		_ = p.cmd.Process.Kill() // it may just have exited
		<-p.exited
	}
	p.stdout.Close()
	for range p.lines {
		continue // draining lets the reader end
	}
}

// crash describes a bridge whose output ended with no reason given.
func (p *process) crash() error {
	p.stop()
	return problem.BridgeCrashed.With(p.cmd.ProcessState.String())
}

// loadProblem explains why the bridge could not use the library.
func loadProblem(library string, why bridge.Payload) error {
	text := protocol.Clip(why.Text, maxError)
	_, err := os.Stat(library)
	switch {
	case why.Step == bridge.Symbol:
		return problem.LibraryTooOld.With(library, text)
	case why.Step != bridge.Load:
		return problem.BridgeFailed.With("it gave an answer that agentd does not know")
	case errors.Is(err, os.ErrNotExist) && strings.HasPrefix(text, library):
		return problem.LibraryMissing.With(library)
	}
	return problem.LibraryUnusable.With(library, text)
}
