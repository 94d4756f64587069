package e2e

import (
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"agentd/test/testbed"
)

// fault breaks something, and returns how to mend it.
type fault func() (mend func())

// attachment is something around the daemon. Before one round in odds, it gets one of its faults or is mended.
type attachment struct {
	odds   int
	faults []fault
}

func (s *soak) attachments(rounds int) []attachment {
	return []attachment{
		{4, []fault{
			func() func() { s.broker.Kill(); return s.broker.Restart },
			func() func() { s.broker.Freeze(); return s.broker.Thaw },
		}},
		{4, s.soundFaults(s.sound)},
		{8, s.soundFaults(s.userSound)},
		{4, []fault{
			func() func() { s.monitor.Kill(); return s.startMonitor },
			func() func() { return s.freeze(s.monitor.PID()) },
		}},
		{4, []fault{
			func() func() { s.player.Stop(); return s.startPlayer },
			func() func() { return s.freeze(s.player.PID()) },
		}},
		// The bridge's restarts back off, so it is broken less often than the others.
		{max(8, rounds/4), []fault{
			func() func() { s.login.Crash(); return s.loseLogin() },
			func() func() {
				s.freeze(s.login.PID)
				mend := s.loseLogin()
				return func() { _ = syscall.Kill(s.login.PID, syscall.SIGKILL); mend() }
			},
		}},
		{max(4, rounds/16), []fault{
			func() func() { s.lva.Stop(); return s.lva.Resume },
		}},
		{4, []fault{
			// The satellite dies in mid-frame. Or it freezes there, and its successor connects beside it.
			func() func() { mend := s.cutWyoming(); s.wyoming.Close(); return mend },
			func() func() { frozen, mend := s.wyoming, s.cutWyoming(); return func() { mend(); frozen.Close() } },
		}},
		{4, []fault{s.restartApp(0), s.restartApp(1), s.restartApp(2)}},
		{2, []fault{
			// A watcher that never reads, a link's owner that dies in mid-line, and a tap that dies in mid-reply.
			s.client(watchRequest + "\n"),
			s.client(linkUpLine + "\n" + `{"event_ty`),
			s.client(`{"event_type":"playback.monitor","payload":{"monitor":"tap","sign":"levels","db":[-9,-9]}}` + "\n"),
		}},
		// The daemon itself is held up, while the monitors and the plugin go on.
		{max(8, rounds/16), []fault{func() func() {
			thaw := s.freeze(s.PID())
			time.Sleep(time.Duration(s.traffic.random.IntN(1500)) * time.Millisecond)
			thaw()
			return func() {}
		}}},
	}
}

func (s *soak) soundFaults(server *testbed.SoundServer) []fault {
	return []fault{
		func() func() { server.Kill(); return server.Restart },
		func() func() { server.Signal(syscall.SIGSTOP); return func() { server.Signal(syscall.SIGCONT) } },
		func() func() { return server.Play(s.speech.Path).Stop },
	}
}

func (s *soak) freeze(pid int) (thaw func()) {
	require.NoError(s.t, syscall.Kill(pid, syscall.SIGSTOP))
	return func() { require.NoError(s.t, syscall.Kill(pid, syscall.SIGCONT)) }
}

func (s *soak) loseLogin() (mend func()) {
	s.loginDown = true
	return func() { s.login, s.loginDown = s.agora.AwaitLogin(), false }
}

func (s *soak) cutWyoming() (mend func()) {
	frame := testbed.WyomingFrame(`transcript {"text":"half of it"}`)
	s.wyoming.SendRaw(frame[:s.traffic.random.IntN(len(frame))])
	s.wyomingDown = true
	return func() { s.dialWyoming(); s.wyomingDown = false }
}

// restartApp has an app die with its turn, timers and notices standing, and come straight back.
func (s *soak) restartApp(i int) fault {
	return func() func() {
		s.apps[i].Close()
		s.dialApp(i)
		return func() {}
	}
}

func (s *soak) client(text string) fault {
	return func() func() {
		conn := s.Dial()
		_, err := conn.Write([]byte(text))
		require.NoError(s.t, err)
		return func() { conn.Close() }
	}
}
