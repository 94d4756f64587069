"""The client of agentd for Python apps. This file is all of it.

    client = agentd.Client(on_event=handle)
    client.link(True)
    client.forward(channel, publisher, body)    # each message from Agora's agent
    client.openai(event)                        # or gemini, pipecat, livekit or xiaozhi
    client.pcm(samples, rate=24000)             # each buffer that goes to the speaker

Any thread may make any call, and only close ever waits. The client reconnects by itself, and then says again what
still holds: the link, the mute, the flags, each playing sound, the PCM stream, the volume, and the timers, notices and
stack's turn that were given by their own calls. Thinking holds for 90 s, a sound for 3 minutes, and speaking as long or
until a barge-in. Other lines, such as errors and transcripts, are sent once, and are dropped while the daemon is away.
"""

from __future__ import annotations

import array
import collections
import collections.abc
import contextlib
import dataclasses
import enum
import functools
import itertools
import json
import logging
import math
import os
import re
import select
import socket
import sys
import threading
import time
import weakref
from typing import TYPE_CHECKING, Awaitable, Callable, Coroutine, Iterator, Mapping

if TYPE_CHECKING:
    import asyncio

__all__ = ["Client", "Event"]

SYSTEM_SOCKET = "/run/agentd/agentd.sock"

_MAX_LINE = 256 << 10  # This is the daemon's limit.
_MAX_OUTPUT = 512 << 10
_MAX_ALIKE = 16  # This many are kept of each: sounds, timers, notices and users who have left.
_FIRST_RETRY_S, _LAST_RETRY_S = 0.05, 2.0
_LINGER_S = 0.25
# These are the daemon's deadlines.
_LIFETIMES_S = {"waiting": 8.0, "tool": 30.0, "thinking": 90.0, "speaking": 180.0, "playing": 180.0, "ringing": 900.0}
# An Agora conversation keeps its channel for this long after the agent's last word: with no flag raised, and with one.
_CHANNEL_HOLD_S, _LIT_CHANNEL_HOLD_S = 30.0, 180.0
_PCM_BYTES_PER_S, _G711_BYTES_PER_S = 48000, 8000  # These are of OpenAI's and Gemini's audio.

_LEVELS_PER_S = 100
_SILENCE_DB = -120.0
_LINE_LEVELS = 1000  # This and the next are the daemon's limits.
_MAX_QUEUED_S = 300.0
_HISTORY_S = 6.0  # The daemon learns the noise floor from this much of the past.
_QUIET_LEVELS = 300  # After this much digital silence, no more of it is sent.
_JITTER_S = 0.03  # A smaller step in the play time is no gap.
_SETTLE_S = 10.0  # An app that writes without a break has filled its buffer by then.
_FASTEST_CLOCK = 1.001  # A card's clock runs no faster than this.
_SAMPLES = {"s16": ("h", 2.0**15), "s32": ("i", 2.0**31), "float": ("f", 1.0), "double": ("d", 1.0)}

_log = logging.getLogger("agentd")


@dataclasses.dataclass(frozen=True)
class Event:
    """One of agentd's events, such as interrupt_requested. Fields has all of its JSON.

    Each action that a person asks for is an event whose type ends in _requested.
    """

    type: str
    state: str
    fields: Mapping[str, object]


class Client:
    """A connection to the daemon, which need not be running yet.

    The socket is path, or else $AGENTD_SOCKET, or else this user's daemon's and then the system's. on_event and
    on_error run on the client's thread; under asyncio, pass their work on with loop.call_soon_threadsafe. Without
    on_error, each line that the daemon rejects is logged. After a fork, the child needs a client of its own.

    on_interrupt is called with no arguments when a person asks to stop the turn, and may be a coroutine function. It
    runs on the asyncio loop in which the client was made, or else first called. Without one, it runs as on_event does.
    """

    def __init__(
        self,
        path: str | None = None,
        on_event: Callable[[Event], object] | None = None,
        on_error: Callable[[str], object] | None = None,
        on_interrupt: Callable[[], object] | None = None,
    ) -> None:
        self._paths = _socket_paths(path)
        self._on_event, self._on_error = on_event, on_error
        self._on_interrupt = _LoopCallback(on_interrupt) if on_interrupt else None
        self._lock = threading.RLock()
        self._state, self._stream = _State(), _Stream()
        self._socket: socket.socket | None = None
        self._output = bytearray()
        self._dialed = -math.inf
        self._closed = False
        self._asked_to_listen = False
        self._wake, self._woken = socket.socketpair()
        self._wake.setblocking(False)
        self._dial()
        self._thread = threading.Thread(target=self._run, name="agentd", daemon=True)
        self._thread.start()
        _clients.add(self)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def forward(self, channel: str, publisher: str, body: str | bytes) -> bool:
        """Forwards a message from Agora's RTM, and returns False if it was dropped.

        The body goes as a string inside an envelope, so nobody on the channel can send agentd lines of their own.
        """
        text = body if isinstance(body, str) else bytes(body).decode(errors="replace")
        envelope = {"channelName": channel, "publisher": publisher, "message": text}
        return self._submit(_line(envelope), _agora_kind(_parse(text)), channel)

    def send(self, message: Mapping[str, object] | str | bytes) -> bool:
        """Sends any object that the socket takes, or its JSON, and returns False if it was dropped."""
        if isinstance(message, Mapping):
            return self._submit(_line(dict(message)), _kind(message), _channel(message))
        text = message if isinstance(message, str) else bytes(message).decode(errors="replace")
        line, parsed = text.replace("\n", " ").encode(errors="replace") + b"\n", _parse(text)
        return self._submit(line, _kind(parsed), _channel(parsed))

    def openai(self, event: object) -> None:
        """Forwards a server event of OpenAI's Realtime API.

        This and the next four take the SDK's own object, a dict, or JSON. They pass on only the fields that agentd
        reads, so no words or keys, and the size of audio in place of the audio. They ignore what they do not know.
        """
        with _logging_failure("reading an event"):
            event = _parse_if_json(event)
            # This answer to a late cancel is harmless, and may have no code by which the daemon could tell.
            if not str(_field(_field(event, "error"), "message")).startswith("Cancellation failed"):
                self._forward("openai", _OPENAI, event)

    def gemini(self, message: object) -> None:
        """Forwards a message of Gemini Live, in either direction, or the APIError that ended its session."""
        with _logging_failure("reading an event"):
            if isinstance(message, Exception) and _field(message, "code") != 1000:  # That is a normal close.
                message = {"error": message}
            self._forward("gemini", _GEMINI, _parse_if_json(message))

    def pipecat(self, message: object) -> None:
        """Forwards an RTVI message of Pipecat, or the frame that carries it."""
        with _logging_failure("reading an event"):
            self._forward("pipecat", _PIPECAT, _parse_if_json(getattr(message, "message", message)))

    def livekit(self, event: object) -> None:
        """Forwards an event of LiveKit's AgentSession, or the changed attributes of the agent's participant."""
        with _logging_failure("reading an event"):
            event = _parse_if_json(event)
            if state := _object(event).get("lk.agent.state"):
                event = {"type": "agent_state_changed", "new_state": state}
            self._forward("livekit", _LIVEKIT, event)

    def xiaozhi(self, message: object) -> None:
        """Forwards a XiaoZhi message. agentd needs both those that the device gets and those that it sends."""
        with _logging_failure("reading an event"):
            self._forward("xiaozhi", _XIAOZHI, _parse_if_json(message))

    def link(self, up: bool) -> None:
        """Reports the app's link to its agent. After True, agentd also shows offline if the app dies."""
        self._set("link.connected", up)

    def muted(self, muted: bool) -> None:
        """Reports the microphone's real mute state."""
        self._set("device.muted", muted)

    def listening(self, value: bool) -> None:
        """Sets the flag, for an app that has no messages to forward. Thinking and speaking do likewise."""
        self._set("state.listening", value)

    def thinking(self, value: bool) -> None:
        self._set("state.thinking", value)

    def speaking(self, value: bool) -> None:
        self._set("state.speaking", value)

    def speaking_done(self, audio_ms: float) -> None:
        """Sets speaking to False, and gives the exact length of the reply's audio.

        Call it as soon as all of that audio is known, however much has yet to play.
        """
        length = int(audio_ms + 0.5) if 0 < audio_ms < 2**31 - 1 else 0  # Zero is unknown.
        self.send({"event_type": "state.speaking", "payload": {"value": False, "audio_ms": length}})

    def interrupted(self) -> None:
        """Reports that the app has cut the reply short."""
        self.send({"event_type": "agent.interrupted"})

    def conversation_ended(self) -> None:
        """Reports that the call is over, as when the user hangs up. This clears the flags, without going offline."""
        self.send({"event_type": "conversation.ended"})

    def playback_started(self, id: str | None = None) -> None:
        """Reports that the first sample of a sound has played. Give each sound its own id."""
        self.send({"event_type": "playback.started", "payload": {"id": id}})

    def playback_finished(self, id: str | None = None) -> None:
        """Reports that the last sample of a sound has played."""
        self.send({"event_type": "playback.finished", "payload": {"id": id}})

    def timer_set(self, id: str, total_s: float, left_s: float, name: str | None = None, paused: bool = False) -> None:
        """Starts or changes a timer. agentd counts it down, so call this only when something changes."""
        payload = {"id": id, "name": name, "paused": bool(paused), "total_s": total_s, "left_s": left_s}
        self._keep("timer.set", payload, _Kind(f"timer {id}", countdown="" if paused else "left_s"))

    def timer_ringing(self, id: str) -> None:
        """Reports that a timer rings. On timer_stop_requested, silence it and call timer_cleared."""
        self._keep("timer.ringing", {"id": id}, _Kind(f"timer {id}", activity="ringing"))

    def timer_cleared(self, id: str) -> None:
        """Reports that a timer has been cancelled, or has stopped ringing."""
        self._keep("timer.cleared", {"id": id}, _Kind(f"timer {id}", once=True))

    def volume(self, value: float, muted: bool = False) -> None:
        """Reports the speaker's volume, from 0 to 1. The first report shows nothing, so make one at the start."""
        self.send({"event_type": "device.volume", "payload": {"muted": bool(muted), "value": value}})

    def notice_show(
        self,
        id: str,
        pattern: str | None = None,
        color: str | None = None,
        progress: float | None = None,
        seconds: float | None = None,
        priority: int = 0,
    ) -> None:
        """Shows or changes a notice, for some seconds or else until notice_clear.

        What is left out comes from the theme's look of that id, such as updating. Progress is from 0 to 1.
        """
        payload = dict(id=id, pattern=pattern, color=color, progress=progress, priority=priority, seconds=seconds)
        self._keep("notice.show", payload, _Kind(f"notice {id}".lower(), countdown="seconds" if seconds else ""))

    def notice_clear(self, id: str) -> None:
        self._keep("notice.clear", {"id": id}, _Kind(f"notice {id}".lower(), once=True))

    def button_pressed(self, gesture: str = "single") -> None:
        """Reports a single, double, triple or long press of a button that the app reads."""
        self.send({"event_type": "button.pressed", "payload": {"gesture": gesture}})

    def pcm(
        self,
        samples: bytes | bytearray | memoryview,
        rate: float,
        channels: int = 1,
        sample: str | None = None,
        queued_ms: float | None = None,
    ) -> None:
        """Measures sound that the app has just handed to the speaker. Only a peak for each 10 ms leaves the process.

        Samples are interleaved s16, s32, float or double in the machine's byte order, and may be cut anywhere. An
        array, such as numpy's, tells its own type, and plain bytes are s16 unless sample says otherwise. queued_ms is
        how long it will be until the last of them has been played. Without it, they are taken to play now, or straight
        after those of the last call.
        """
        view = memoryview(samples)
        sample = _sample_of(view, sample)
        if rate < _LEVELS_PER_S or channels < 1:
            raise ValueError(f"want a rate from 100 and at least one channel; got {rate} and {channels}")
        with self._call():
            self._stream.add(view.tobytes(), _Format(sample, round(rate), channels), queued_ms)

    def pcm_stop(self) -> None:
        """Says that the sound has stopped now: it has drained, or what was queued has been dropped."""
        with self._call():
            self._stream.stop()

    def close(self) -> None:
        """Gives waiting lines up to 250 ms to leave, and hangs up. Later calls do nothing."""
        with self._call():
            self._closed = True
            self._wake_thread()
        if threading.current_thread() is not self._thread:
            self._thread.join(2 * _LINGER_S)

    def _abandon(self) -> None:
        """Runs in a child after a fork. Its copy of the socket would hide the parent's death from the daemon."""
        for copy in (self._socket, self._wake, self._woken):
            if copy:
                copy.close()
        self._lock, self._socket, self._closed = threading.RLock(), None, True

    def _set(self, event_type: str, value: bool) -> None:
        self.send({"event_type": event_type, "payload": {"value": bool(value)}})

    def _keep(self, event_type: str, payload: Mapping[str, object], kind: _Kind) -> None:
        given = {key: value for key, value in payload.items() if value is not None}
        self._submit(_line({"event_type": event_type, "payload": given}), kind)

    def _forward(self, stack: str, rules: Mapping[str, _Rule], event: object) -> None:
        name = _field(event, "type")
        rule = rules.get("" if name is None else str(_scalar(name)))
        if not rule:
            return
        payload = _object(_pick(event, rule.fields))
        line = _line({"event_type": stack, "payload": payload})
        kind = next((kind for text, kind in rule.cases.items() if text in line), rule.kind)
        if not kind or len(line) > _MAX_LINE or self._closed:
            return
        with self._call():
            sent = self._state.tell(self._append) and self._append(line)
            if stack in ("openai", "gemini"):
                self._state.follow_audio(stack, kind, payload, line, told=self._socket is not None)
                kind = _PASSING if kind == _AUDIO and self._state.cut else kind
            # An end must reach a frozen daemon, but would be old news, or an old error, to a new one.
            self._state.keep(kind, _for_new_daemon(kind, line), told=sent or kind.once and not self._socket)

    def _submit(self, line: bytes, kind: _Kind | None, channel: str = "") -> bool:
        if len(line) > _MAX_LINE or self._closed:
            return False
        with self._call():
            if kind == _BARGE_IN:
                self._state.forget_speech()
            elif kind and self._state.follow_channel(kind, channel):
                self._state.keep(kind, line)
                return True
            return self._state.tell(self._append) and self._append(line)

    @contextlib.contextmanager
    def _call(self) -> Iterator[None]:
        """Surrounds each of the app's calls, and sends from the app's thread whatever the socket takes at once."""
        with self._lock:
            if self._on_interrupt:
                self._on_interrupt.find_loop()
            if not self._socket and not self._closed and time.monotonic() >= self._dialed + _FIRST_RETRY_S:
                self._dial()
            yield
            self._flush()
            if self._output:
                self._wake_thread()

    def _wake_thread(self) -> None:
        with contextlib.suppress(OSError):  # It has been woken already, or has ended.
            self._wake.send(b".", socket.MSG_NOSIGNAL)

    def _dial(self) -> None:
        self._dialed = time.monotonic()
        for path in self._paths:
            with contextlib.suppress(OSError), contextlib.ExitStack() as failure:
                connection = failure.enter_context(socket.socket(socket.AF_UNIX))
                connection.setblocking(False)
                connection.connect(path)
                failure.pop_all()
                self._socket = connection
                if self._on_event or self._on_interrupt:
                    self._append(_line({"request": "watch"}))
                self._flush()
                self._wake_thread()
                return

    def _hang_up(self) -> None:
        if self._socket:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)  # A child that C code forked may hold a copy.
            self._socket.close()
        self._socket = None
        self._output.clear()
        self._state.forget_told()
        self._stream.forget_told()

    def _append(self, line: bytes) -> bool:
        fits = self._socket is not None and len(self._output) + len(line) <= _MAX_OUTPUT
        if fits:
            self._output += line
        return fits

    def _flush(self) -> None:
        # A play time must be fresh, so levels wait as levels while the socket is full, and not as lines.
        while self._socket:
            self._state.tell(self._append)
            if not self._output:
                self._output += self._stream.next_line()
            if not self._output:
                return
            try:
                del self._output[: self._socket.send(self._output, socket.MSG_NOSIGNAL)]
            except OSError:
                return  # The socket is full, or else the client's thread is about to read its end.

    def _run(self) -> None:
        retry_s, received = _FIRST_RETRY_S, b""
        while not self._closed:
            poll = select.poll()
            poll.register(self._woken, select.POLLIN)
            with self._lock:
                if not self._socket and time.monotonic() >= self._dialed + retry_s:
                    self._dial()
                    retry_s = min(2 * retry_s, _LAST_RETRY_S)
                self._flush()
                connection = self._socket
                if connection:
                    poll.register(connection, select.POLLIN | (select.POLLOUT if self._output else 0))
            ready = dict(poll.poll(None if connection else 1000 * max(0, self._dialed + retry_s - time.monotonic())))
            if self._woken.fileno() in ready:
                self._woken.recv(4096)
            if not connection or not ready.get(connection.fileno(), 0) & ~select.POLLOUT:
                continue
            data = b""
            with contextlib.suppress(OSError):
                data = connection.recv(1 << 16)
            *lines, received = (received + data).split(b"\n") if data else [b""]
            for line in lines:
                self._deliver(_parse(line))
            if not data:
                with self._lock:
                    self._hang_up()
                if self._asked_to_listen:  # The release of a push-to-talk button can no longer come.
                    self._deliver({"event_type": "listen_stop_requested", "state": "offline"})
                if time.monotonic() > self._dialed + _LAST_RETRY_S:
                    retry_s = _FIRST_RETRY_S
        self._linger()

    def _linger(self) -> None:
        deadline = time.monotonic() + _LINGER_S
        while self._socket and self._output and time.monotonic() < deadline:
            time.sleep(0.005)
            with self._lock:
                self._flush()
        with self._lock:
            self._hang_up()
            self._wake.close()
            self._woken.close()

    def _deliver(self, answer: Mapping[str, object]) -> None:
        if answer.get("event_type") == "interrupt_requested" and self._on_interrupt:
            with _logging_failure("a callback"):
                self._on_interrupt.call()
        with _logging_failure("a callback"):
            if "levels" in answer:
                with self._lock:
                    self._stream.wanted = bool(answer["levels"])
            elif "event_type" in answer and self._on_event:
                if answer["event_type"] in ("listen_requested", "listen_stop_requested", "listening_ended"):
                    self._asked_to_listen = answer["event_type"] == "listen_requested"
                self._on_event(Event(str(answer["event_type"]), str(answer.get("state")), answer))
            elif "error" in answer and self._on_error:
                self._on_error(str(answer["error"]))
            elif "error" in answer:
                _log.warning("agentd: %s", answer["error"])


_clients: weakref.WeakSet[Client] = weakref.WeakSet()


def _abandon_clients() -> None:
    for client in _clients:
        client._abandon()


os.register_at_fork(after_in_child=_abandon_clients)


class _LoopCallback:
    """A callback that runs on the app's asyncio loop. Only apps with such a callback pay for importing asyncio."""

    def __init__(self, callback: Callable[[], object]) -> None:
        self._callback = callback
        self._loop: asyncio.AbstractEventLoop | None = None
        # A loop holds its tasks only weakly.
        self._running: set[object] = set()
        self.find_loop()

    def find_loop(self) -> None:
        import asyncio

        if not self._loop or self._loop.is_closed():
            with contextlib.suppress(RuntimeError):  # This thread runs none.
                self._loop = asyncio.get_running_loop()

    def call(self) -> None:
        import asyncio

        if self._loop and not self._loop.is_closed():
            future = asyncio.run_coroutine_threadsafe(self._run(), self._loop)
            self._running.add(future)
            future.add_done_callback(self._running.discard)
        elif isinstance(result := self._callback(), Coroutine):
            asyncio.run(result)

    async def _run(self) -> None:
        with _logging_failure("a callback"):
            if isinstance(result := self._callback(), Awaitable):
                await result


@contextlib.contextmanager
def _logging_failure(work: str) -> Iterator[None]:
    """Surrounds work whose failure must end neither the connection nor the app's own loop."""
    try:
        yield
    except Exception:
        _log.exception("%s failed", work)


def _sample_of(view: memoryview, named: str | None) -> str:
    code = view.format.lstrip("@=<" if sys.byteorder == "little" else "@=>")
    if code in ("B", "c"):
        sample = named or "s16"
    else:
        types = {("h", 2): "s16", ("i", 4): "s32", ("l", 4): "s32", ("f", 4): "float", ("d", 8): "double"}
        sample = types.get((code, view.itemsize), f"an array of {view.format!r}")
    if sample not in _SAMPLES or named not in (None, sample):
        raise ValueError(f"want samples of {named if named in _SAMPLES else 's16, s32, float or double'}; got {sample}")
    return sample


def _socket_paths(path: str | None) -> list[str]:
    named, runtime = path or os.environ.get("AGENTD_SOCKET"), os.environ.get("XDG_RUNTIME_DIR")
    if named:
        return [os.fspath(named)]
    return [os.path.join(runtime, "agentd", "agentd.sock"), SYSTEM_SOCKET] if runtime else [SYSTEM_SOCKET]


def _line(message: Mapping[str, object]) -> bytes:
    return json.dumps(message, separators=(",", ":"), ensure_ascii=False).encode(errors="replace") + b"\n"


def _parse(text: str | bytes | bytearray) -> Mapping[str, object]:
    """Returns an empty object for anything else. The daemon says what is wrong with it."""
    try:
        return _object(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def _object(value: object) -> Mapping[str, object]:
    return value if isinstance(value, Mapping) else {}


@dataclasses.dataclass(frozen=True)
class _Kind:
    """What a line is the latest word on."""

    name: str
    # A flag is cleared by a lost link, or by the end of the conversation.
    flag: bool = False
    clears_flags: bool = False
    # It is Agora's presence, which an app may also forward from channels other than the conversation's.
    presence: bool = False
    # Such a line must arrive, but a new daemon has no use for it.
    once: bool = False
    # What the line says is under way, if its end may never be reported: a key of _LIFETIMES_S.
    activity: str = ""
    # The payload's field that has the seconds for which the line holds.
    countdown: str = ""
    # The names of the other kinds that no longer hold after this one.
    ends: tuple[str, ...] = ()


_LINK_UP, _LINK_DOWN = _Kind("link", ends=("lost",)), _Kind("link down", clears_flags=True)
_LINK_FAILED = dataclasses.replace(_LINK_DOWN, once=True)
_BARGE_IN = _Kind("barge-in")
_ENDED = _Kind("ended", clears_flags=True, once=True)


def _channel(message: Mapping[str, object]) -> str:
    return str(message.get("channelName") or message.get("channel_name") or message.get("ChannelName") or "")


def _agora_kind(message: Mapping[str, object]) -> _Kind | None:
    name = message.get("event_type") or message.get("object")
    if name in ("state.listening", "state.thinking", "state.speaking"):
        raised = bool(_object(message.get("payload")).get("value"))
        flag = str(name).partition(".")[2]
        return _Kind(flag, flag=True, once=flag == "speaking" and not raised, activity=flag if raised else "")
    if name == "message.state":
        return _Kind("agent state", flag=True, activity=str(message.get("state")))
    if name in ("message.interrupt", "agent.interrupted"):
        return _BARGE_IN
    if name == "assistant.transcription" and message.get("turn_status") == 2:
        return _BARGE_IN
    return None


def _kind(message: Mapping[str, object]) -> _Kind | None:
    name, payload = message.get("event_type"), _object(message.get("payload"))
    value = str(payload.get("value")).lower()
    if name == "link.connected":
        return _LINK_UP if value == "true" else _LINK_DOWN
    if name == "device.muted":
        return _Kind("mute")
    if name == "device.volume":
        return _Kind("volume")
    if name == "conversation.ended" or message.get("type") == 1100:  # That is Alibaba's StopAgent.
        return _ENDED
    if name in ("playback.started", "playback.finished", "playback.unsure"):
        started = name == "playback.started"
        return _Kind(f"sound {payload.get('id')}", once=not started, activity="playing" if started else "")

    # Agora's SDKs each spell a change of presence in their own way.
    for key in ("stateChanged", "stateItems", "state_items", "StateItems"):
        changes = message.get(key)
        items = map(_object, changes) if isinstance(changes, list) else ()
        states = {str(item.get("key") or item.get("Key")): item.get("value", item.get("Value")) for item in items}
        states.update(_object(changes))
        if flags := [flag for flag in ("listening", "thinking", "speaking", "state") if flag in states]:
            active = [flag for flag in flags if states[flag] in ("true", True)] or [str(states.get("state"))]
            return _Kind(f"presence of {flags}", flag=True, presence=True, activity=active[-1])

    if message.get("eventType") in ("REMOTE_LEAVE", "REMOTE_TIMEOUT", "REMOTE_JOIN"):
        return _Kind(f"user {message.get('publisher')}", presence=True, once=message["eventType"] == "REMOTE_JOIN")
    if "publisher" in message and isinstance(body := message.get("message"), str):
        return _agora_kind(_parse(body))

    # These are Alibaba's call and chat agents.
    if message.get("type") in (1001, 1010):
        activity = {"2": "thinking", "3": "speaking"}.get(str(_object(message.get("data")).get("state")), "")
        return _Kind("alibaba state", flag=True, activity=activity)
    if message.get("type") == 1016:
        return _BARGE_IN
    if name == "aichat.response_state":
        return _Kind("alibaba state", flag=True, activity="thinking")
    if name == "aichat.play_state":
        playing = value == "1" or value.endswith("playing")
        return _Kind("alibaba player", once=not playing, activity="speaking" if playing else "")
    if name == "aichat.engine_state":
        if value == "4" or value.endswith("failed"):
            return _LINK_FAILED
        is_up = value == "2" or value.endswith("connected") and not value.endswith("disconnected")
        return _LINK_UP if is_up else _LINK_DOWN
    return _agora_kind(message)


def _step(name: str, activity: str = "", ends: str = "") -> _Kind:
    """A step of a stack's turn. It starts that activity in the named part of the turn, or else ends the part."""
    return _Kind(name, flag=True, once=not activity, activity=activity, ends=tuple(ends.split()))


# The parts of a turn are the user's speech, the model's work, a tool call, and the reply. The reply is "audio" while it
# arrives in the events, and "voice" when the stack plays it. "duplex" is a microphone that stays open through replies.
_LISTEN, _UNLISTEN = _step("speech", "listening", "work tool lost"), _step("speech", ends="duplex")
_DUPLEX = _step("duplex", "listening", "speech lost")
_WAIT, _THINK = _step("work", "waiting", "speech"), _step("work", "thinking", "speech tool lost")
_REST, _GIVE_UP = _step("work", ends="audio"), _step("work", ends="audio tool")
_TOOL, _TOOL_DONE = _step("tool", "tool", "work audio"), _step("tool")
_AUDIO, _AUDIO_DONE = _step("audio", "speaking", "speech work tool lost"), _step("audio")
_SPEAK, _QUIET = _step("voice", "speaking", "speech work lost"), _step("voice")
_CUT = _step("voice", ends="work tool audio")
_SESSION = _Kind("session")
_NEW_SESSION = _Kind("session", clears_flags=True, ends=("lost", _LINK_DOWN.name))
_LOST = _Kind("lost", clears_flags=True)
_READY = _Kind("lost", once=True, ends=(_LINK_DOWN.name,))
_RESTART = dataclasses.replace(_READY, clears_flags=True)
_PASSING = _Kind("passing", once=True)
_UNPLAYED = _step("unplayed", "speaking")


def _for_new_daemon(kind: _Kind, line: bytes) -> bytes:
    if kind == _LOST:  # The line itself would repeat an error.
        return _line({"event_type": "link.connected", "payload": {"value": False}})
    # After session.created, the daemon would take the rest of a reply for all of it.
    return line.replace(b'"session.created"', b'"session.updated"')


_Fields = Mapping[str, "_Fields"]


class _Rule:
    """What is passed on of one type of event, and what it means.

    Paths names the fields, with dots between levels and nothing for a list. The first of the cases whose text is in the
    resulting line gives its kind. Without a case or a kind, nothing is sent.
    """

    def __init__(self, kind: _Kind | None, paths: str = "", cases: Mapping[bytes, _Kind] | None = None) -> None:
        self.kind, self.cases = kind, cases or {}
        self.fields = self._nest(["type", *paths.split()])

    @classmethod
    def _nest(cls, paths: list[str]) -> _Fields:
        parts = [path.partition(".") for path in paths if path]
        return {name: cls._nest([rest for first, _, rest in parts if first == name]) for name, _, _ in parts}


_SESSION_FIELDS = """session.output_audio_format session.audio.output.format.type
    session.turn_detection.interrupt_response session.audio.input.turn_detection.interrupt_response"""
_TOOL_ANSWER = _Rule(None, "item.type", {b'"function_call_output"': _TOOL_DONE})
_OPENAI = {
    "session.created": _Rule(_NEW_SESSION, _SESSION_FIELDS),
    "session.updated": _Rule(_SESSION, _SESSION_FIELDS),
    "input_audio_buffer.speech_started": _Rule(_LISTEN),
    "input_audio_buffer.speech_stopped": _Rule(_WAIT),
    "input_audio_buffer.committed": _Rule(_WAIT),
    "input_audio_buffer.cleared": _Rule(_UNLISTEN),
    "response.created": _Rule(
        _THINK,
        "response.id response.conversation_id response.output_audio_format response.audio.output.format.type",
        {b'"conversation_id":null': _PASSING},
    ),
    "response.output_audio.delta": _Rule(_AUDIO, "response_id delta"),
    "response.audio.delta": _Rule(_AUDIO, "response_id delta"),
    "response.output_audio.done": _Rule(_AUDIO_DONE, "response_id"),
    "response.audio.done": _Rule(_AUDIO_DONE, "response_id"),
    "response.done": _Rule(
        _REST,
        """response.id response.status response.status_details.reason response.status_details.error.code
        response.status_details.error.type response.output.type response.output.content.type""",
        {b'"status_details":{"': _REST, b'"function_call"': _TOOL, b'"mcp_call"': _TOOL},
    ),
    "output_audio_buffer.started": _Rule(_SPEAK, "response_id"),
    "output_audio_buffer.stopped": _Rule(_QUIET, "response_id"),
    "output_audio_buffer.cleared": _Rule(_CUT),
    "conversation.item.truncated": _Rule(_AUDIO_DONE),
    "conversation.item.added": _TOOL_ANSWER,
    "conversation.item.created": _TOOL_ANSWER,
    "error": _Rule(_PASSING, "error.code error.type", {b'"session_expired"': _LOST}),
}
_GEMINI = {
    "": _Rule(  # Its messages have no type.
        None,
        """setup_complete go_away tool_call tool_call_cancellation tool_response error.code error.status
        server_content.interrupted server_content.generation_complete server_content.turn_complete
        server_content.waiting_for_input server_content.turn_complete_reason server_content.interaction_status
        server_content.model_turn.parts.inline_data.mime_type server_content.model_turn.parts.inline_data.data
        voice_activity.type voice_activity.voice_activity_type voice_activity_detection_signal.vad_signal_type
        realtime_input.activity_start realtime_input.activity_end realtime_input.audio_stream_end
        client_content.turn_complete""",
        {
            b'"setup_complete"': _RESTART,
            b'"error"': _GIVE_UP,
            b'"interrupted":true': _CUT,
            b'"client_content":{"turn_complete":true': _WAIT,
            b'"tool_call"': _TOOL,
            b'"IN_PROGRESS"': _TOOL,
            b'"IDLE"': _GIVE_UP,
            b'"turn_complete":true': _REST,
            b'"turn_complete_reason"': _REST,
            b'"waiting_for_input":true': _REST,
            b'"generation_complete":true': _REST,
            b'"data"': _AUDIO,
            b'"parts":[{': _THINK,
            b'"tool_call_cancellation"': _TOOL_DONE,
            b'"tool_response"': _TOOL_DONE,
            b'"ACTIVITY_START"': _LISTEN,
            b'"VAD_SIGNAL_TYPE_SOS"': _LISTEN,
            b'"activity_start"': _LISTEN,
            b'"ACTIVITY_END"': _WAIT,
            b'"VAD_SIGNAL_TYPE_EOS"': _WAIT,
            b'"activity_end"': _WAIT,
            b'"audio_stream_end":true': _UNLISTEN,
            b'"go_away"': _PASSING,
        },
    )
}
_PIPECAT = {
    "bot-ready": _Rule(_READY),
    "user-started-speaking": _Rule(_LISTEN),
    "user-stopped-speaking": _Rule(_WAIT),
    "bot-llm-started": _Rule(_THINK),
    "bot-llm-stopped": _Rule(_REST),
    "llm-function-call-started": _Rule(_TOOL),
    "llm-function-call-in-progress": _Rule(_TOOL),
    "llm-function-call-stopped": _Rule(_TOOL_DONE, "data.cancelled"),
    "bot-tts-started": _Rule(_PASSING),
    "bot-started-speaking": _Rule(_SPEAK),
    "bot-stopped-speaking": _Rule(_QUIET),
    "bot-interrupted": _Rule(_CUT),
    "error": _Rule(_GIVE_UP, "data.fatal", {b'"fatal":true': _LOST}),
}
_LIVEKIT = {
    "agent_state_changed": _Rule(
        _step("agent"),
        "old_state new_state",
        {
            b'"new_state":"listening"': _step("agent", "listening", "lost"),
            b'"new_state":"thinking"': _step("agent", "thinking", "lost"),
            b'"new_state":"speaking"': _step("agent", "speaking", "lost"),
        },
    ),
    "user_state_changed": _Rule(_PASSING, "new_state"),
    "conversation_item_added": _Rule(None, "item.role item.interrupted", {b'"assistant"': _PASSING}),
    "error": _Rule(_PASSING, "error.type error.recoverable"),
    "close": _Rule(_ENDED, "reason", {b'"error"': _LOST, b'"job_shutdown"': _LOST}),
}
_XIAOZHI = {
    "hello": _Rule(_RESTART),
    "goodbye": _Rule(_ENDED),
    "listen": _Rule(
        None,
        "state mode",
        {
            b'"start","mode":"realtime"': _DUPLEX,
            b'"start"': _step("speech", "listening", "duplex work voice"),
            b'"stop"': _UNLISTEN,
            b'"detect"': _PASSING,
        },
    ),
    "stt": _Rule(_WAIT),
    "tts": _Rule(None, "state", {b'"start"': _SPEAK, b'"sentence_start"': _PASSING, b'"stop"': _CUT}),
    "abort": _Rule(_CUT),
    "alert": _Rule(_REST),
}


def _parse_if_json(event: object) -> object:
    return _parse(event) if isinstance(event, (str, bytes, bytearray)) else event


def _field(event: object, name: str) -> object:
    if not isinstance(event, collections.abc.Mapping):
        return getattr(event, name, None)
    return event[name] if name in event else event.get(_camel_case(name))


@functools.lru_cache(maxsize=None)
def _camel_case(name: str) -> str:
    return name[0] + name.title().replace("_", "")[1:]


def _scalar(value: object) -> object:
    value = value.value if isinstance(value, enum.Enum) else value
    return value if isinstance(value, (str, int)) else None


def _pick(value: object, fields: _Fields) -> object:
    """Copies those fields of an object. One that has none of them is empty, since being there can be all it says."""
    if isinstance(value, (list, tuple)):
        return [_pick(item, fields) for item in value]
    if isinstance(value, (str, int, enum.Enum)):
        return None if fields else _scalar(value)
    picked: dict[str, object] = {}
    for name, inner in fields.items():
        field = _field(value, name)
        if field is None:
            # This null marks OpenAI's out-of-band responses, but a pydantic model also has None for what never came.
            if name == "conversation_id" and name in (_object(value) or getattr(value, "model_fields_set", {})):
                picked[name] = field
        elif name in ("delta", "data") and not inner:
            picked[name] = _audio_bytes(field)
        elif (field := _pick(field, inner)) is not None:
            picked[name] = field
    return picked


def _audio_bytes(audio: object) -> object:
    if isinstance(audio, str):  # It is base64, with or without padding.
        return (len(audio) - audio[-2:].count("=")) * 3 // 4
    return memoryview(audio).nbytes if isinstance(audio, (bytes, bytearray, memoryview)) else _scalar(audio)


@dataclasses.dataclass
class _Kept:
    kind: _Kind
    line: bytes
    expires: float
    told: bool = False

    def line_at(self, now: float) -> bytes:
        if not self.kind.countdown:
            return self.line
        message = json.loads(self.line)
        message["payload"][self.kind.countdown] = max(0.001, round(self.expires - now, 3))
        return _line(message)


@dataclasses.dataclass
class _Unplayed(_Kept):
    """A stack's audio that has arrived, and will have been played when this expires.

    It is said again in the stack's own events, so that a new daemon also knows what a barge-in cuts.
    """

    stack: str = ""
    response_id: object = None
    bytes_per_s: int = _PCM_BYTES_PER_S
    # While more may arrive, this is the length of the latest piece, which is kept as a line of its own.
    latest_s: float | None = None

    def line_at(self, now: float) -> bytes:
        size = int((self.expires - now - (self.latest_s or 0)) * self.bytes_per_s)
        if size <= 0:
            return b""
        events: list[Mapping[str, object]]
        if self.stack == "openai":
            events = [
                {"type": "response.output_audio.delta", "response_id": self.response_id, "delta": size},
                {"type": "response.output_audio.done", "response_id": self.response_id},
            ]
        else:
            events = [
                {"server_content": {"model_turn": {"parts": [{"inline_data": {"data": size}}]}}},
                {"server_content": {"generation_complete": True}},
            ]
        said = events if self.latest_s is None else events[:1]
        return b"".join(_line({"event_type": self.stack, "payload": event}) for event in said)


def _openai_bytes_per_s(line: bytes) -> int:
    """Returns zero if the line names no format."""
    if re.search(rb'"(g711_[ua]law|audio/pcm[ua])"', line):
        return _G711_BYTES_PER_S
    return _PCM_BYTES_PER_S if re.search(rb'"(pcm16|audio/pcm)"', line) else 0


def _audio_seconds(payload: Mapping[str, object], openai_bytes_per_s: int) -> float:
    pieces = [(payload.get("delta"), openai_bytes_per_s)]
    parts = _object(_object(payload.get("server_content")).get("model_turn")).get("parts")
    for part in parts if isinstance(parts, list) else ():
        blob = _object(_object(part).get("inline_data"))
        mime_type = str(blob.get("mime_type") or "audio/pcm").lower()
        if mime_type.startswith("audio/"):
            rate = re.search(r"rate=([1-9][0-9]{3,5})", mime_type)
            pieces.append((blob.get("data"), 2 * int(rate[1]) if rate else _PCM_BYTES_PER_S))
    return sum(size / bytes_per_s for size, bytes_per_s in pieces if isinstance(size, int) and size > 0)


class _State:
    """The latest line of each kind, in the order in which they were said."""

    def __init__(self) -> None:
        self._kept: list[_Kept] = []
        self._channel, self._heard = "", -math.inf
        # OpenAI's settings: the lines that began the session and the latest response.
        self._session = self._response = b""
        # The rest of a reply that was cut may still arrive, but is not played.
        self.cut = False

    def follow_audio(self, stack: str, kind: _Kind, payload: Mapping[str, object], line: bytes, told: bool) -> None:
        """Counts how much of OpenAI's or Gemini's audio is left, taking each piece to play straight after the last."""
        if kind.name == _SESSION.name:
            self._session = line
        elif payload.get("type") == "response.created":
            self._response = line
        unplayed = next((kept for kept in self._kept if isinstance(kept, _Unplayed)), None)
        barges_in = stack == "openai" and kind == _LISTEN and b'"interrupt_response":false' not in self._session
        response = _object(payload.get("response"))
        cancelled = unplayed and response.get("status") == "cancelled" and response.get("id") == unplayed.response_id
        if barges_in or cancelled or kind == _CUT or payload.get("type") == "conversation.item.truncated":
            self._cut_audio()
            return

        session_rate = _openai_bytes_per_s(self._session) or _PCM_BYTES_PER_S
        length = _audio_seconds(payload, _openai_bytes_per_s(self._response) or session_rate)
        if length and not self.cut:
            ends = max(unplayed.expires if unplayed else 0.0, time.monotonic()) + length
            self._kept = [kept for kept in self._kept if kept is not unplayed]
            unplayed = _Unplayed(_UNPLAYED, b"", ends, told, stack, payload.get("response_id"), session_rate, length)
            self._kept.append(unplayed)
        ends_audio = kind == _AUDIO_DONE or "audio" in kind.ends
        if ends_audio and unplayed:
            unplayed.latest_s = None
        if ends_audio or kind == _THINK or kind.clears_flags:
            self.cut = False

    def _cut_audio(self) -> None:
        self.cut = self.cut or any(kept.kind == _AUDIO for kept in self._kept)
        self._kept = [kept for kept in self._kept if kept.kind != _UNPLAYED]

    def follow_channel(self, kind: _Kind, channel: str) -> bool:
        """Notes where an Agora conversation is, and returns False for presence that the daemon ignores as another's."""
        now = time.monotonic()
        if kind.presence and channel not in ("", self._channel):
            flags = [kept for kept in self._kept if kept.kind.flag]
            lit = any(kept.kind.activity in ("listening", "thinking", "speaking") for kept in flags)
            if now < self._heard + (_LIT_CHANNEL_HOLD_S if lit else _CHANNEL_HOLD_S):
                return False
            if kind.flag and self._channel:
                self._kept = [kept for kept in self._kept if not kept.kind.flag]
        if kind.flag and channel:
            self._channel, self._heard = channel, now
        elif kind.clears_flags:
            self._channel, self._heard = "", -math.inf
        return True

    def keep(self, kind: _Kind, line: bytes, told: bool = False) -> None:
        def replaced(old: _Kept) -> bool:
            if kind == _LINK_UP and old.kind.name == _LINK_DOWN.name:
                return old.told  # A daemon that has yet to hear of the loss must still clear its flags.
            if kind.name == _LINK_DOWN.name and old.kind == _LINK_UP:
                return True
            if old.kind.name in kind.ends:
                return old.told or not old.kind.once
            return old.kind.name == kind.name or kind.clears_flags and old.kind.flag

        expires = time.monotonic() + _LIFETIMES_S.get(kind.activity, math.inf)
        if kind.countdown:
            seconds = json.loads(line)["payload"].get(kind.countdown)
            if isinstance(seconds, (int, float)) and 0 < seconds < math.inf:
                expires = time.monotonic() + seconds
            else:
                kind = _Kind(kind.name, once=True)  # It has run out, or the daemon will say what is wrong with it.
        self._kept = [old for old in self._kept if not replaced(old)]
        # A session's format must come before the audio that is in it.
        self._kept.insert(0 if kind == _SESSION else len(self._kept), _Kept(kind, line, expires, told))
        for old in self._kept:
            if kind == _LINK_UP and old.kind == _LINK_DOWN:
                old.kind = _LINK_FAILED
        alike = [kept for kept in self._kept if kept.kind.name.split()[0] == kind.name.split()[0]]
        if len(alike) > _MAX_ALIKE:
            self._kept.remove(alike[0])

    def forget_speech(self) -> None:
        """Forgets the reply, and a stack's work on it."""
        self._cut_audio()
        self._kept = [k for k in self._kept if k.kind.activity != "speaking" and k.kind.name not in ("work", "tool")]

    def tell(self, append: Callable[[bytes], bool]) -> bool:
        """Appends each line that the daemon has not been told, and returns whether there was room for all."""
        now = time.monotonic()
        for kept in list(self._kept):
            if not kept.told and now < kept.expires and not append(kept.line_at(now)):
                return False
            kept.told = True
            if kept.kind.once or now >= kept.expires:
                self._kept.remove(kept)
        return True

    def forget_told(self) -> None:
        for kept in self._kept:
            kept.told = False


@dataclasses.dataclass(frozen=True)
class _Format:
    sample: str
    rate: int
    channels: int


class _Stream:
    """The levels of the app's sound, and what the daemon has been told of them."""

    def __init__(self) -> None:
        self._format: _Format | None = None
        # The samples of the level that is not yet whole, and that level's place in its second.
        self._rest, self._phase = b"", 0
        # The levels of the last few seconds and of what is queued, of which the last has been played at _end.
        self._levels: collections.deque[float] = collections.deque()
        self._end = 0.0
        # When the queue was last empty, and the most that it held in the first seconds since.
        self._dry, self._buffer = 0.0, 0.0
        # The run of digital silence at the end, and how much of it has not been sent.
        self._quiet, self._skipped = _QUIET_LEVELS, 0
        self._opened: float | None = None
        self.forget_told()

    def forget_told(self) -> None:
        self.wanted = True
        self._told_ready = self._told_open = self._owes_closed = False
        self._unsent = len(self._levels)

    def add(self, data: bytes, format: _Format, queued_ms: float | None) -> None:
        levels, now = self._measure(data, format), time.monotonic()
        length = len(levels) / _LEVELS_PER_S
        end = self._follow(now, length) if queued_ms is None else now + max(0.0, queued_ms) / 1000
        gap = end - length - self._end
        if self._opened is None:
            self._opened = now
        elif gap > _JITTER_S and self._unsent:
            levels = [_SILENCE_DB] * int(min(gap, _HISTORY_S) * _LEVELS_PER_S) + levels
        elif gap > _JITTER_S:
            self._levels.clear()

        self._end = min(end, now + _MAX_QUEUED_S)
        self._levels += levels
        while len(self._levels) > (self._end - now + _HISTORY_S) * _LEVELS_PER_S:
            self._levels.popleft()
        for level in levels:
            self._quiet = self._quiet + 1 if level == _SILENCE_DB else 0
        if not self._unsent and self._quiet >= _QUIET_LEVELS + len(levels):
            self._skipped += len(levels)
            return
        # The daemon joins new levels to those that it still has queued, so it then needs the silence between.
        joined = self._end - (self._skipped + len(levels)) / _LEVELS_PER_S > now - _JITTER_S
        self._unsent = min(self._unsent + len(levels) + (self._skipped if joined else 0), len(self._levels))
        self._skipped = 0

    def stop(self) -> None:
        self._owes_closed = self._owes_closed or self._told_open
        self._told_open, self._opened, self._rest = False, None, b""
        self._levels.clear()
        self._unsent, self._skipped, self._end = 0, 0, 0.0

    def next_line(self) -> bytes:
        """Returns what the daemon should be told next, which then counts as told, or nothing."""
        now = time.monotonic()
        if self._format and not self._told_ready:
            self._told_ready = True
            return _line({"request": "monitor"}) + _monitor_line("ready")
        if self._owes_closed:
            self._owes_closed = False
            return _monitor_line("closed")
        if self._opened is not None and not self._told_open:
            self._told_open = True
            return _monitor_line("opened", age_ms=round(1000 * (now - self._opened)), ahead_ms=0)
        if self._end < now - _HISTORY_S:
            self._unsent = 0
        if not self._unsent or not self.wanted:
            return b""
        first = len(self._levels) - self._unsent
        db = list(itertools.islice(self._levels, first, first + _LINE_LEVELS))
        self._unsent -= len(db)
        return _monitor_line("levels", db=db, ahead_ms=round(1000 * (self._end - now - self._unsent / _LEVELS_PER_S)))

    def _follow(self, now: float, length: float) -> float:
        """Returns when sound that follows the queue will have been played."""
        if self._end <= now:
            self._dry, self._buffer = now, 0.0
        queued = max(self._end - now, 0.0) + length
        if now - self._dry < _SETTLE_S:
            self._buffer = max(self._buffer, queued)
        elif queued > self._buffer:
            # A card whose clock runs fast would otherwise seem to fall further behind for as long as it plays.
            queued -= length - length / _FASTEST_CLOCK
        return now + queued

    def _measure(self, data: bytes, format: _Format) -> list[float]:
        if format != self._format:
            self._format, self._rest, self._phase = format, b"", 0
        code, full_scale = _SAMPLES[format.sample]
        pcm, start = self._rest + data, 0
        levels: list[float] = []
        while True:
            # Each second's frames are shared among its levels, so that a rate such as 22050 does not drift.
            frames = (self._phase + 1) * format.rate // _LEVELS_PER_S - self._phase * format.rate // _LEVELS_PER_S
            samples = array.array(code)
            end = start + frames * format.channels * samples.itemsize
            if end > len(pcm):
                self._rest = pcm[start:]
                return levels
            peak = 0.0
            if pcm.count(0, start, end) < end - start:  # This is far quicker than looking at each sample.
                samples.frombytes(pcm[start:end])
                peak = max(max(samples), -min(samples)) / full_scale
            levels.append(round(20 * math.log10(min(peak, 1.0)), 1) if peak > 1e-6 else _SILENCE_DB)
            start, self._phase = end, (self._phase + 1) % _LEVELS_PER_S


def _monitor_line(sign: str, **fields: int | list[float]) -> bytes:
    return _line({"event_type": "playback.monitor", "payload": {"monitor": "tap", "sign": sign, "stream": 1, **fields}})
