package setup

import (
	"context"
	_ "embed" // for the sentence
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"agentd/cmd/agentd/client"
	"agentd/daemon/socket"
	"agentd/internal/retry"
	"agentd/protocol"
	"agentd/state"
)

// sentence is "The light should stay on until I stop talking", with no silence at either end. It was made with:
//
//	flite -voice slt -t "The light should stay on until I stop talking." -o raw.wav
//	sox -D raw.wav sentence.wav silence 1 0.01 0.5% reverse silence 1 0.01 0.5% reverse norm -6
//
//go:embed sentence.wav
var sentence string

const (
	// thinkingTime lets the monitors start to record, as a real turn does.
	thinkingTime = 500 * time.Millisecond
	// serverTime is the soonest that speaking=false is sent, since a sound server's player reads seconds ahead at once.
	serverTime  = 700 * time.Millisecond
	turnTimeout = 40 * time.Second
)

// turn is when each part of the test turn stopped, counted from the start of speaking.
type turn struct {
	server, sound, light time.Duration
	endedBy              state.EndedBy
}

// player prepares the first of the programs that can play the way the app does. Each takes a WAV on stdin.
func (s *session) player(ctx context.Context) (*exec.Cmd, error) {
	u := s.speaker.user
	if s.speaker.stack == bareALSA {
		if aplay := s.host.command(ctx, u, "aplay", "-q", "-D", s.speaker.device); aplay.Err == nil {
			return aplay, nil
		}
		return nil, errors.New("the test needs aplay: sudo apt install alsa-utils, and run setup again")
	}
	server := u.serverSocket()
	if s.speaker.stack == systemServer {
		server = systemServerSocket
	}
	paplay, pwPlay := []string{"paplay", "--server=unix:" + s.host.path(server)}, []string{"pw-play"}
	// The monitor follows only what these two keys name.
	if sink := s.current.Playback.Pulse.Sink; sink != "" {
		paplay, pwPlay = append(paplay, "--device="+sink), append(pwPlay, "--target="+sink)
	}
	if name := s.current.Playback.Pulse.Application; name != "" {
		paplay, pwPlay = append(paplay, "--client-name="+name), append(pwPlay, fmt.Sprintf("--properties={application.name=%q}", name))
	}
	if cmd := s.host.command(ctx, u, paplay...); cmd.Err == nil {
		return cmd, nil
	}
	if cmd := s.host.command(ctx, u, append(pwPlay, "/dev/stdin")...); cmd.Err == nil && s.host.exists(u.runtimeDir()+"/pipewire-0") {
		return cmd, nil
	}
	return nil, errors.New("the test needs paplay: sudo apt install pulseaudio-utils, and run setup again")
}

// playTurn acts as a voice app for one turn, and leaves the daemon idle however that goes.
func (h Host) playTurn(ctx context.Context, player *exec.Cmd) (t turn, err error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	conn, err := socket.Dial(h.socket)
	if err != nil {
		return t, err
	}
	defer conn.Close()
	send := func(eventType, payload string) {
		// If the daemon has gone, the watcher says so.
		fmt.Fprintf(conn, "{\"event_type\":%q,\"payload\":%s}\n", eventType, payload)
	}
	fmt.Fprintln(conn, `{"request":"test"}`)
	ended := make(chan speakingEnd, 1)
	go func() { ended <- awaitSpeakingEnd(ctx, conn) }()
	defer func() {
		if err != nil {
			fmt.Fprintln(conn, `{"object":"message.interrupt"}`)
			send("conversation.ended", "{}")
		}
	}()

	send("state.thinking", `{"value":true}`)
	if !retry.Sleep(ctx, thinkingTime) {
		return t, ctx.Err()
	}
	send("state.speaking", `{"value":true}`)
	send("state.thinking", `{"value":false}`)
	start := time.Now()
	err = play(ctx, player, func() {
		t.server = max(time.Since(start), serverTime)
		time.AfterFunc(time.Until(start.Add(t.server)), func() { send("state.speaking", `{"value":false,"unmeasured":true}`) })
	})
	if t.sound = time.Since(start); err != nil {
		return t, err
	}
	end := <-ended
	t.light, t.endedBy = end.at.Sub(start), end.by
	return t, end.err
}

// speakingEnd is the daemon's speaking_ended event, or why it did not come.
type speakingEnd struct {
	at  time.Time
	by  state.EndedBy
	err error
}

func awaitSpeakingEnd(ctx context.Context, conn *net.UnixConn) (end speakingEnd) {
	err := client.Follow(ctx, conn, "watch", func(line string) error {
		var event protocol.Event
		if err := json.Unmarshal([]byte(line), &event); err != nil || event.Type != state.SpeakingEnded {
			return err
		}
		end = speakingEnd{at: time.Now(), by: event.EndedBy}
		return io.EOF
	})
	if end.at.IsZero() {
		end.err = errors.Join(errors.New("the light did not stop"), err)
	}
	return end
}

// play feeds the sentence to a player, and waits for it to exit. It calls halfway once the player has read half,
// which is well before the sound ends however long the player took to start.
func play(ctx context.Context, player *exec.Cmd, halfway func()) error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer writer.Close()
	// The smallest pipe makes a write wait for the player. pw-play opens it anew, as the user.
	_, err = unix.FcntlInt(reader.Fd(), unix.F_SETPIPE_SZ, 1)
	var output strings.Builder
	player.Stdin, player.Stdout, player.Stderr = reader, &output, &output
	if err = errors.Join(err, reader.Chmod(0o644)); err == nil {
		err = player.Start()
	}
	if reader.Close(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = player.Process.Kill() })()
	// A write only fails if the player has exited, and then Wait has the cause.
	if _, err := writer.WriteString(sentence[:len(sentence)/2]); err == nil {
		halfway()
		_, _ = writer.WriteString(sentence[len(sentence)/2:])
	}
	writer.Close()
	if err := player.Wait(); err != nil {
		return fmt.Errorf("%w: %s", err, client.Plain(strings.Join(strings.Fields(output.String()), " ")))
	}
	return nil
}
