#!/bin/sh
# Usage: build.sh VERSION FOLDER
# Builds both programs, their libraries' licence notices and the ALSA plugin, for the machine that GOARCH and GOARM
# name, or else for this one.
set -eu
flags="-s -w -X agentd/internal/version.Version=$1"
export CGO_ENABLED=0
arch=$(go env GOARCH | sed 's/^arm$/armhf/')

packaging/plugin.sh "$arch" "$2"
packaging/notices.sh ./cmd/agentd ./cmd/agentd-rtm >"$2/THIRD-PARTY-NOTICES"
go build -trimpath -buildvcs=false -ldflags "$flags" -o "$2/agentd" ./cmd/agentd

# agentd-rtm is linked dynamically, and Go's default loader for 32-bit ARM is the soft-float one.
if [ "$arch" = armhf ]; then
	flags="$flags -I /lib/ld-linux-armhf.so.3"
fi
go build -trimpath -buildvcs=false -ldflags "$flags" -o "$2/agentd-rtm" ./cmd/agentd-rtm
