#!/bin/sh
# Usage: user-monitors.sh start|stop
# Starts, restarts or stops agentd-monitor.service for each user who is logged in.
set -u
unit=agentd-monitor.service

as_user() { runuser -u "$user" -- env XDG_RUNTIME_DIR="$folder" systemctl --user --quiet "$@"; }

start() {
	as_user daemon-reload
	if as_user is-enabled $unit && as_user is-active pipewire.service pulseaudio.service; then
		as_user restart $unit
	else
		as_user try-restart $unit
	fi
}

for folder in /run/user/*; do
	[ -S "$folder/systemd/private" ] || continue
	user=$(id -nu "${folder##*/}") || continue
	case $1 in
	start) start ;;
	stop) as_user stop $unit ;;
	esac
done
# One user's broken session must not fail an install.
exit 0
