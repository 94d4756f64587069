# A config of the first release. Every later one must load it unchanged.
device: {id: kitchen, name: Kitchen speaker}
socket: /run/agentd/agentd.sock
state_dir: /var/lib/agentd
leds:
  board: respeaker-2mic
  brightness: 0.5
  theme: {name: calm, thinking: {pattern: blink, color: orange, period: 600ms}}
playback:
  monitor: pulse
  max_tail: 20s
  pulse: {application: mpv}
mqtt:
  broker: tcp://localhost:1883
  transcripts: true
sources:
  rtm: {library: /opt/agora/libagora-rtc-sdk.so, app_id: "abc", user_id: kitchen-leds, channel: kitchen, token_file: /etc/agentd/rtm-token}
  wyoming: {listen: "tcp://127.0.0.1:10500"}
  lva: {url: "ws://127.0.0.1:6055"}
