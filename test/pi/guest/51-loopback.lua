-- Both ends of the loopback card must use one format, and this is sound-pin's.
table.insert(alsa_monitor.rules, {
  matches = { { { "node.name", "matches", "alsa_output.*" } } },
  apply_properties = { ["audio.format"] = "S16LE", ["audio.rate"] = 16000 },
})
