"""Runs one stack's lines from the docs inside a small app. Usage: app.py STACK SNIPPET.

Each line of stdin is a message of that stack, and the end of stdin closes the session. The line "drop" makes a mock
server fail instead. The app prints "ready", each thing that it is made to do, and "closed". It then stays alive, so
that only the snippet can end the conversation.

OpenAI's and Google's SDKs are the real ones, and talk to a mock server on loopback. The other three are stand-ins.
"""

import ast
import asyncio
import enum
import inspect
import json
import os
import ssl
import sys
import threading
from collections import defaultdict
from types import SimpleNamespace


def say(*words):
    print(*words, flush=True)


def act(name):
    """Reports a call that the real SDK would take only on its own loop."""
    assert threading.current_thread() is threading.main_thread()
    say(name)


async def run_snippet(**names):
    result = eval(compile(sys.argv[2], "snippet", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.iscoroutine(result):
        await result


async def script():
    say("ready")
    while line := await asyncio.to_thread(sys.stdin.readline):
        yield line


def objects(line):
    return json.loads(line, object_hook=lambda fields: SimpleNamespace(**fields))


player = SimpleNamespace(clear=lambda: act("player.clear"))


def mock_server(greeting=None, **options):
    from websockets.asyncio.server import serve

    async def report(socket):
        async for message in socket:
            say("server got", message)

    async def talk(socket):
        if greeting:
            await socket.recv()
            await socket.send(greeting)
        reports = asyncio.create_task(report(socket))
        async for line in script():
            await (socket.close(1011) if line == "drop\n" else socket.send(line))
        await socket.close()
        await reports

    return serve(talk, "127.0.0.1", 0, **options)


async def openai(beta=False):
    from openai import AsyncOpenAI
    from websockets import ConnectionClosedError

    async with mock_server() as server:
        sdk = AsyncOpenAI(api_key="test", websocket_base_url=f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        async with (sdk.beta if beta else sdk).realtime.connect(model="test") as connection:
            try:
                await run_snippet(connection=connection, player=player)
            except ConnectionClosedError:
                say("dropped")


async def openai_beta():
    await openai(beta=True)


async def gemini():
    from google import genai

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(os.environ["SERVER_CERT"], os.environ["SERVER_KEY"])
    async with mock_server('{"setupComplete":{}}', ssl=tls) as server:
        url = f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        sdk = genai.Client(api_key="test", http_options={"base_url": url})
        async with sdk.aio.live.connect(model="test") as session:
            try:
                await run_snippet(session=session, player=player)
            except genai.errors.APIError as error:  # This SDK raises on any close.
                if error.code != 1000:
                    say("dropped")


class Emitter:
    """Keeps handlers by the name of their event, and refuses a name that the real object does not have."""

    def __init__(self, *names):
        self.names, self.handlers = names, defaultdict(list)

    def on(self, name, handler):
        assert name in self.names, name
        self.handlers[name].append(handler)

    async def emit(self, name, *arguments):
        for handler in self.handlers[name]:
            result = handler(*arguments)
            if inspect.iscoroutinefunction(handler):
                await result


async def pipecat():
    class Processor(Emitter):
        add_event_handler = Emitter.on

        async def interrupt_bot(self):
            act("interrupt_bot")

    worker = Processor("on_pipeline_finished")
    worker.rtvi = Processor("on_before_push_frame")
    await run_snippet(worker=worker)
    async for line in script():
        for frame in SimpleNamespace(audio=bytes(640)), SimpleNamespace(message=json.loads(line)):
            await worker.rtvi.emit("on_before_push_frame", worker.rtvi, frame)
    await worker.emit("on_pipeline_finished", worker, SimpleNamespace())


async def livekit():
    class Session(Emitter):
        def interrupt(self, *, force=False):
            act("session.interrupt")
            done = asyncio.Future()
            done.set_result(None)
            return done

    session = Session("agent_state_changed", "user_state_changed", "conversation_item_added", "error", "close")
    await run_snippet(session=session)
    async for line in script():
        event = objects(line)
        await session.emit(event.type, event)
    reason = enum.Enum("CloseReason", {"USER_INITIATED": "user_initiated"}, type=str).USER_INITIATED
    await session.emit("close", SimpleNamespace(type="close", error=None, reason=reason))


async def xiaozhi():
    async def send_text(message):
        say("server got", message.strip())

    async def abort_speaking(reason):
        act("abort_speaking")

    protocol, bus = SimpleNamespace(send_text=send_text), Emitter("json", "closed")
    container = SimpleNamespace(
        protocol=SimpleNamespace(protocol=protocol),
        event_bus=bus,
        session=SimpleNamespace(abort_speaking=abort_speaking),
    )
    await run_snippet(self=container, Events=SimpleNamespace(INCOMING_JSON="json", AUDIO_CHANNEL_CLOSED="closed"))
    async for line in script():
        message = json.loads(line)
        await (protocol.send_text(line) if message["type"] in ("listen", "abort") else bus.emit("json", message))
    await bus.emit("closed")


async def main():
    await globals()[sys.argv[1]]()
    say("closed")
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main())
