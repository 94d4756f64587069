"""A voice app in miniature. Each line of stdin stands for something that its SDK or its player would tell it.

    link on          mute off         listening on     thinking off     speaking on
    message {"event_type":"state.listening","payload":{"value":true}}
    line {"type":1001,"data":{"state":2}}
    started chime    finished chime   play reply.raw   stop             done 2400
    timer 300        pause 120        ring             cancel           volume 0.4
    press double     updating 0.5     notice doorbell  clear updating   end

play takes 16-bit mono at 16 kHz, as if the speaker had all of it queued. done takes the reply's length in ms.
timer and pause take the seconds that are left of five minutes.
"""

import pathlib
import sys
from typing import Callable

import agentd


def main() -> None:
    def on_event(event: agentd.Event) -> None:
        print("event", event.type, flush=True)
        # A real app would silence its player and tell its agent.
        if event.type == "interrupt_requested":
            client.pcm_stop()
        elif event.type == "timer_stop_requested":
            client.timer_cleared("tea")
        elif event.type in ("mute_requested", "unmute_requested"):
            client.muted(event.type == "mute_requested")

    with agentd.Client(on_event=on_event) as client:
        verbs: dict[str, Callable[[str], object]] = {
            "link": lambda rest: client.link(rest == "on"),
            "mute": lambda rest: client.muted(rest == "on"),
            "listening": lambda rest: client.listening(rest == "on"),
            "thinking": lambda rest: client.thinking(rest == "on"),
            "speaking": lambda rest: client.speaking(rest == "on"),
            "done": lambda rest: client.speaking_done(float(rest)),
            "end": lambda rest: client.conversation_ended(),
            "message": lambda rest: client.forward("kitchen", "agent", rest),
            "line": client.send,
            "started": client.playback_started,
            "finished": client.playback_finished,
            "play": lambda rest: client.pcm(pathlib.Path(rest).read_bytes(), rate=16000),
            "stop": lambda rest: client.pcm_stop(),
            "timer": lambda rest: client.timer_set("tea", 300, float(rest), "green tea"),
            "pause": lambda rest: client.timer_set("tea", 300, float(rest), "green tea", paused=True),
            "ring": lambda rest: client.timer_ringing("tea"),
            "cancel": lambda rest: client.timer_cleared("tea"),
            "volume": lambda rest: client.volume(float(rest), muted=float(rest) == 0),
            "press": client.button_pressed,
            "updating": lambda rest: client.notice_show("updating", progress=float(rest)),
            "notice": lambda rest: client.notice_show(rest, pattern="blink", color="yellow", seconds=150, priority=1),
            "clear": client.notice_clear,
        }
        for line in sys.stdin:
            verb, _, rest = line.rstrip("\r\n").partition(" ")
            if verb in verbs:
                verbs[verb](rest)
            else:
                print("unknown:", verb, flush=True)


if __name__ == "__main__":
    main()
