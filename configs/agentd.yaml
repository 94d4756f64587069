# agentd's config. Every key is here: remove the # before the ones that you want to change.
# A value that is shown is the default, unless its comment starts with "e.g.".
# Check the file with `agentd check`, and apply it with `sudo systemctl reload agentd`.
# Files in agentd.yaml.d/, beside this one, override it key by key. See docs/commands.md.

device:
  # id: kitchen                     # e.g. Names the MQTT topics. Default: read from id_from
  # id_from: hostname               # Also machine-id, or a file such as /proc/device-tree/serial-number
  # name: Kitchen speaker           # e.g. Shown in Home Assistant. Default: the id

# socket: /run/agentd/agentd.sock   # e.g. Default: this path, or $XDG_RUNTIME_DIR/agentd/agentd.sock for a user
# state_dir: /var/lib/agentd        # Keeps the light's settings. A user's service has its own

# With nothing set here, no pin is touched. Name a board, or a driver and its keys. See docs/leds.md.
leds:
  # board: respeaker-2mic           # e.g. Also respeaker-4mic, respeaker-6mic, adafruit-voice-bonnet,
  #                                 # aiy-v1, raspiaudio, blinkt, act, respeaker-xvf3800, respeaker-usb, mycroft-mark2,
  #                                 # pi5-pio, or a file such as ./ring.yaml. Any key below overrides the board's
  # driver: gpio                    # e.g. Also apa102, ws2812, sk6812, ws2812-pio, sysfs, multicolor, xvf3800,
  #                                 # respeaker-usb, wled, sj201, file, terminal, none
  # pins:                           # For gpio. GPIO17, "gpiochip1:12" or a line's name: see docs/pins.md. One of three groups:
  #   led: GPIO25                   # e.g. A single LED
  #   red: GPIO17                   # e.g. Or one RGB LED
  #   green: GPIO27                 # e.g.
  #   blue: GPIO22                  # e.g.
  #   listening: GPIO17             # e.g. Or one LED a state
  #   thinking: GPIO27              # e.g.
  #   speaking: GPIO22              # e.g.
  #   idle: GPIO5                   # e.g.
  #   muted: GPIO6                  # e.g. This one also goes beside any other LEDs, with any driver
  #   offline: GPIO13               # e.g.
  #   error: GPIO26                 # e.g.
  # active_low: false               # e.g. For gpio: true if the LEDs light when their pins are low
  # names: {led: ACT}               # e.g. For sysfs and multicolor: folders of /sys/class/leds, with the keys of pins
  # dimmable: true                  # e.g. For sysfs: false if the LED is only on or off
  # spi: /dev/spidev0.0             # e.g. For strips, and their default
  # data_pin: GPIO5                 # e.g. For apa102 on any two pins, instead of spi
  # clock_pin: GPIO6                # e.g.
  # order: grb                      # e.g. The colours on the wire. Default: the driver's usual order
  # path: /run/agentd/frames        # e.g. For file. For ws2812-pio, whose default is /dev/leds0
  # host: wled.local                # e.g. For wled: its name or address, and perhaps :port
  # i2c: /dev/i2c-1                 # e.g. For sj201, and its default
  # max_current_ma: 500             # e.g. For strips: a frame that would draw more is dimmed. Default: no limit
  # count: 12                       # e.g. For strips, wled, file and terminal: 1 to 240
  # rotation: 3                     # e.g. The LED on which patterns start. Default: 0
  # power_pin: GPIO5                # e.g. Held high while the LEDs are in use
  # brightness: 0.5                 # e.g. From 0 to 1, or 50%. Default: 1
  # i2s: true                       # e.g. Refuses GPIO18 to GPIO21. Default: true on audio boards
  # timer_arc: false                # e.g. Keeps a running timer dark, for a bedroom. A ringing one still shows. Default: true
  # theme:                          # See docs/themes.md
  #   name: calm                    # e.g. Also contrast, or a file such as ./theme.yaml. Default: default
  #   listening:                    # Likewise each look below
  #     pattern: breathe            # e.g. Also solid, blink, spin, level, beacon, dots, off
  #     color: "#0090ff"            # e.g. Or a name, such as blue
  #     period: 2s                  # e.g.
  #   idle: {}
  #   thinking:
  #     keyframes: [{colors: [magenta, white], hold: 200ms, fade: 100ms}, {colors: [white, magenta], hold: 200ms}]   # e.g. Instead of a pattern
  #   speaking:
  #     color2: "#303030"           # e.g. Shows where the pattern would be dark. Not for listening or muted
  #   muted: {}
  #   offline: {}
  #   error: {}
  #   timer: {}
  #   paused: {}
  #   ringing: {}
  #   volume: {}
  #   speaker_muted: {}
  #   notices:                      # A look for each notice's id
  #     doorbell: {pattern: blink, color: magenta}   # e.g.
  # button:                         # The action button. See docs/controls.md
  #   pin: GPIO17                   # e.g. A press stops the bell, or stops the turn, or starts listening
  #   active_low: true              # e.g. Default: true, for a button to ground
  #   pull: up                      # e.g. Also down, none. Default: away from the active level
  #   device: gpio-keys             # e.g. Instead of those three: an input device's name or path,
  #   key: KEY_ASSISTANT            # e.g. and one of its keys or switches
  #   single: stop                  # e.g. Default: auto. Also none, toggle_mute, interrupt, listen, listen_stop,
  #                                 # mute, unmute, timer_stop, volume_up, volume_down
  #   double: volume_up             # e.g. Default: none, as for triple and long
  #   triple: volume_down           # e.g.
  #   long: toggle_mute             # e.g.
  #   push_to_talk: false           # true listens while the button is held, instead of the four gestures

# More buttons, and a switch. Each is a pin, or is wired with the keys of leds.button. See docs/controls.md.
controls:
  # volume_up: GPIO22               # e.g. Repeats while it is held
  # volume_down: GPIO23             # e.g.
  # mute_button: {device: gpio-keys, key: KEY_MICMUTE}   # e.g. Each press mutes or unmutes
  # mute_switch:                    # Nothing can unmute while it is on
  #   pin: GPIO26                   # e.g.
  #   active_low: true              # e.g. Default: true, for a switch to ground
  #   pull: up                      # e.g.

# How agentd hears the speaker. See docs/monitors.md.
playback:
  # monitor: auto                   # Also pulse (for PipeWire too), alsa, tap, player, none
  # max_tail: 1h                    # The longest that a voice keeps "speaking" on after the server is done
  # blind_tail: 700ms               # Under auto: how long a reply that nothing can hear outlasts the server's estimate
  # pulse:
  #   server: ""                    # Written as PULSE_SERVER is. Empty finds the server as other clients do
  #   sink: ""                      # Follow only this sink
  #   application: ""               # Follow only this application
  # alsa:
  #   device: ""                    # Watch only this card, such as hw:1,0
  #   proc: /proc

# See docs/mqtt.md and docs/home-assistant.md.
mqtt:
  # broker: tcp://localhost:1883    # Or a host alone. mqtts:// for TLS. off turns MQTT off
  # port: 1883                      # e.g. For a broker that is written without one
  # username: ""
  # password_file: ""               # A path, or the name of a systemd credential
  # tls:
  #   ca_file: ""                   # For a private certificate authority
  #   cert_file: ""                 # For a client certificate
  #   key_file: ""
  # topic_prefix: agentd            # Topics are <topic_prefix>/<device.id>/…
  # transcripts: false              # Whether what people say is published
  # error_text: false               # Whether an error's text is published. It may quote keys, or what people said
  # open_microphone: false          # Whether MQTT may start listening and unmute
  # discovery: true                 # Whether the device announces itself to Home Assistant
  # discovery_prefix: homeassistant

# The socket is always on. Each of these is off unless it is named.
sources:
  # rtm:                            # agentd's own login to Agora. See docs/agora.md
  #   library: /opt/agora/libagora-rtc-sdk.so   # e.g.
  #   app_id: "0123456789abcdef0123456789abcdef"   # e.g.
  #   user_id: kitchen-leds         # e.g. One that nothing else logs in with
  #   channel: kitchen              # e.g. Or leave it to rtm.join
  #   token_file: /etc/agentd/rtm-token   # e.g. A path, or the name of a systemd credential
  #   token_url: ""                 # e.g. Instead of token_file, and only for user_id
  #   license_file: ""              # e.g. For projects that need a device licence
  #   agent_id: ""                  # e.g. Heed only this publisher
  # wyoming:                        # See docs/satellites.md
  #   listen: tcp://127.0.0.1:10500   # e.g. wyoming-satellite's --event-uri
  # lva:
  #   url: ws://127.0.0.1:6055      # e.g. linux-voice-assistant's peripheral API
