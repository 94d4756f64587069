"""Forwards Agora RTM events to agentd, from an app that holds the login itself.

Copy the class into your app. Any thread may call it. While agentd is away it drops what it is given.

To try it:  python3 forward.py < messages.jsonl
"""

import json
import os
import select
import socket
import sys
import threading


class Agentd:
    def __init__(self, path=None):
        self._path = path or os.environ.get("AGENTD_SOCKET", "/run/agentd/agentd.sock")
        self._lock = threading.RLock()
        self._socket = None
        self._link = None  # said again on each new connection

    def link(self, up):
        """Call when the subscription comes or goes. From then on, agentd also shows offline if the app dies."""
        with self._lock:
            self._link = {"event_type": "link.connected", "payload": {"value": bool(up)}}
            self.send(self._link)

    def message(self, channel, publisher, body):
        """Call for each message on the channel. The body is str or bytes."""
        if not isinstance(body, str):
            body = bytes(body).decode(errors="replace")
        self.send({"channelName": channel, "publisher": publisher, "message": body})

    def send(self, line):
        """Sends any of agentd's lines. A connection that a restart has broken is replaced, and the line sent again."""
        with self._lock:
            for _ in range(2):
                try:
                    if not self._socket:
                        self._connect()
                    self._write(line)
                    return
                except OSError:
                    if self._socket:
                        self._socket.close()
                    self._socket = None

    def _connect(self):
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(0.25)  # a frozen agentd must not hang the app
        self._socket.connect(self._path)
        if self._link:
            self._write(self._link)

    def _write(self, line):
        if select.select([self._socket], [], [], 0)[0]:  # agentd answers only what it rejects
            sys.stderr.write(self._socket.recv(4096).decode(errors="replace"))
        self._socket.sendall(json.dumps(line).encode() + b"\n")


if __name__ == "__main__":
    # Stands in for the SDK: each line of stdin is one message from the agent.
    agentd = Agentd()
    agentd.link(True)
    for body in sys.stdin.buffer:
        agentd.message("kitchen", "agent", body)
