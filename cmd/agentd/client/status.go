package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"slices"
	"strings"
	"time"

	"agentd/led"
	"agentd/playback"
	"agentd/protocol"
	"agentd/state"
)

var errAnswered = errors.New("answered")

// Status is `agentd status`.
func Status(ctx context.Context, conn *net.UnixConn, asJSON bool, out io.Writer) error {
	if err := conn.SetDeadline(time.Now().Add(answerTimeout)); err != nil {
		return err
	}
	var answer string
	err := Follow(ctx, conn, "status", func(line string) error {
		answer = line
		return errAnswered
	})
	if !errors.Is(err, errAnswered) {
		return errors.Join(errors.New("the daemon gave no status"), err)
	}
	if asJSON {
		_, err := fmt.Fprintln(out, answer)
		return err
	}
	var status protocol.Status
	if err := json.Unmarshal([]byte(answer), &status); err != nil {
		return err
	}
	printStatus(status, out)
	return nil
}

func printStatus(s protocol.Status, out io.Writer) {
	row := func(name, text string) { fmt.Fprintf(out, "%-9s %s\n", name, Plain(text)) }
	row("state", fmt.Sprintf("%s%s, since %s", s.State.State, either(s.Muted, " and muted", ""), s.Since))
	for _, timer := range s.Timers {
		row("timer", describeTimer(timer))
	}
	if s.Volume != nil {
		row("volume", describeVolume(*s.Volume))
	}
	for i, notice := range s.Notices {
		row("notice", describeNotice(notice)+either(i == 0, "", ", waiting"))
	}
	row("daemon", fmt.Sprintf("agentd %s as %s, up %s", s.Version, cmp.Or(s.Device, "a device with no id yet"), time.Duration(s.UptimeS)*time.Second))
	row("monitor", fmt.Sprintf("%s: %s", s.Playback.Monitor, s.Playback.Why))
	for _, m := range s.Playback.Monitors {
		row("  "+string(m.Monitor), describeMonitor(m))
	}
	if p := s.Playback; p.EndedBy != "" {
		row("last end", fmt.Sprintf("by %s (%s); speaking has resumed after %s", p.EndedBy, p.Reason, count(p.Resumed, "early end", "early ends")))
	}
	if ends := describeEnds(s.Totals.EndedBy); ends != "" {
		row("ended by", ends)
	}
	if l := s.Playback.Learned; l.Replies > 0 {
		row("learned", fmt.Sprintf("from %s: the best estimate is %s; pauses may last %d ms", count(l.Replies, "reply", "replies"), l.Estimate, l.PauseMS))
		row("", fmt.Sprintf("sound starts after %d ms, and is %d ms %s than the server says",
			l.DelayMS, max(l.BiasMS, -l.BiasMS), either(l.BiasMS < 0, "shorter", "longer")))
		row("", fmt.Sprintf("voice at %d dBFS, noise under %d dBFS", l.LoudnessDBFS, l.FloorDBFS))
	}
	row("leds", either(s.LEDs.Driver == string(led.None), "none",
		fmt.Sprintf("%d on %s; %d frames, %d failed writes", s.LEDs.Count, s.LEDs.Driver, s.LEDs.Frames, s.LEDs.FailedWrites)))
	row("mqtt", either(s.MQTT.Broker == "", either(s.Device == "", "off while there is no id", "off"),
		fmt.Sprintf("%s to %s; %d published, %d dropped", connection(s.MQTT.Connected), s.MQTT.Broker, s.MQTT.Published, s.MQTT.Dropped)))
	row("socket", fmt.Sprintf("%d connected; %d lines accepted, %d unknown, %d rejected",
		s.Socket.Clients, s.Socket.Accepted, s.Socket.Unknown, s.Socket.Rejected))
	for _, source := range s.Sources {
		link := connection(source.Connected)
		if login := source.Login; login != nil {
			link = either(login.Channel == "", "waiting for rtm.join", fmt.Sprintf("%s, as %s in %s", login.Phase, login.UserID, login.Channel))
		}
		row(source.Name, fmt.Sprintf("%s; %d messages", link, source.Messages))
	}
	for _, problem := range s.Problems {
		row("problem", problem.Part+": "+problem.Message)
		if problem.Fix != "" {
			row("", "fix: "+problem.Fix)
		}
	}
}

func describeEnds(totals protocol.EndedByTotals) string {
	var counts []string
	for _, by := range state.Endings() {
		if n := totals.Of(by); n > 0 {
			counts = append(counts, fmt.Sprintf("%s %d", by, n))
		}
	}
	return strings.Join(counts, ", ")
}

func describeTimer(t protocol.Timer) string {
	text := fmt.Sprintf("%s left of %s%s", wholeSeconds(t.LeftS), wholeSeconds(t.TotalS), either(t.Paused, ", paused", ""))
	return cmp.Or(t.Name, t.ID, "unnamed") + ": " + either(t.Ringing, "ringing", text)
}

func describeVolume(v protocol.Volume) string {
	return percent(v.Value) + either(v.Muted, ", muted", "")
}

func describeNotice(n protocol.Notice) string {
	facts := []string{n.Pattern, n.Color}
	if n.Progress != nil {
		facts = append(facts, percent(*n.Progress))
	}
	facts = append(facts, fmt.Sprint("priority ", n.Priority), either(n.Seconds == 0, "until cleared", wholeSeconds(n.Seconds).String()+" left"))
	return n.ID + ": " + strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), ", ")
}

func wholeSeconds(s float64) time.Duration { return time.Duration(math.Ceil(s)) * time.Second }

func percent(share float32) string { return fmt.Sprintf("%.0f%%", 100*share) }

func describeMonitor(m protocol.MonitorStatus) string {
	condition := either(m.Ready, "ready", "not there")
	if m.Monitor == playback.Player {
		condition = either(m.Ready, "reports replies", "does not report")
	} else if m.Ready {
		condition += fmt.Sprintf(", %d playing", m.Streams)
	}
	return fmt.Sprintf("%s; %d replies heard, %d missed", condition, m.Heard, m.Missed)
}

func count(n int, one, many string) string { return fmt.Sprintf("%d %s", n, either(n == 1, one, many)) }

func connection(up bool) string { return either(up, "connected", "not connected") }

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
