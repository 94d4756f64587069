#!/bin/sh
# Usage: [PREFIX=/usr/local] [DESTDIR=] install.sh [uninstall]
# Installs agentd and starts it. With DESTDIR it only copies files. An existing config is kept.
set -eu
umask 022
tree=$(dirname "$(readlink -f "$0")")/..
: "${PREFIX:=/usr/local}" "${DESTDIR:=}" "${BIN:=$tree/bin}"
to=$DESTDIR$PREFIX
doc=$to/share/doc/agentd
lib=$to/lib/agentd
config=$DESTDIR/etc/agentd/agentd.yaml
alsa=$DESTDIR/etc/alsa/conf.d
system_units='agentd.service agentd.socket agentd-monitor.socket'
user_units='agentd.service agentd.socket agentd-monitor.service'

systemd_is_running() { [ -z "$DESTDIR" ] && [ -d /run/systemd/system ]; }

copy_with_prefix() {
	mkdir -p "$2"
	sed -E "s#/usr/(bin|lib|share/doc)/agentd#$PREFIX/\1/agentd#g" "$1" >"$2/${1##*/}"
}

# Debian's Python reads a folder of its own version everywhere but in /usr.
python_folder() {
	if [ "$PREFIX" = /usr ]; then
		echo python3
	else
		basename "$(readlink -f /usr/bin/python3)"
	fi
}

copy_files() {
	install -D -t "$to/bin" "$BIN/agentd" "$BIN/agentd-rtm"
	install -D "$tree/packaging/user-monitors.sh" "$lib/user-monitors"
	install -D "$tree/packaging/apply-rules.sh" "$lib/apply-rules"
	for unit in $system_units; do
		copy_with_prefix "$tree/systemd/$unit" "$to/lib/systemd/system"
	done
	for unit in $user_units; do
		copy_with_prefix "$tree/systemd/user/$unit" "$to/lib/systemd/user"
	done
	install -D -m 644 "$tree/systemd/agentd.sysusers" "$to/lib/sysusers.d/agentd.conf"
	install -D -m 644 -t "$to/lib/udev/rules.d" "$tree/systemd/60-agentd.rules"
	install -D -m 644 -t "$to/share/agentd" "$tree"/configs/*.yaml
	# Not with the manual, which images often leave out.
	install -m 644 -t "$to/share/agentd" "$BIN/THIRD-PARTY-NOTICES"
	install -D -m 644 -t "$to/share/agentd/blueprints" "$tree"/blueprints/*.yaml
	# The plugin comes before the file that names it, and goes after it.
	install -D -m 644 -t "$lib" "$BIN/libasound_module_pcm_agentd.so"
	install -D -m 644 -t "$alsa" "$tree/configs/alsa/50-agentd.conf"
	copy_with_prefix "$tree/configs/alsa/51-agentd-plugin.conf" "$alsa"
	install -D -m 644 -t "$to/include" "$tree/clients/c/agentd.h"
	install -D -m 644 -t "$to/lib/$(python_folder)/dist-packages" "$tree/clients/python/agentd.py"
	mkdir -p "$doc" "$config.d"
	cp -R --no-preserve=mode "$tree/README.md" "$tree/CHANGELOG.md" "$tree/docs" "$doc"
	[ -e "$config" ] || install -D -m 644 "$tree/configs/agentd.yaml" "$config"
}

install_all() {
	[ -e "$to/lib/systemd/system/agentd.service" ] && upgrade=true || upgrade=false
	[ -e "$to/lib/systemd/user/agentd-monitor.service" ] && had_monitor=true || had_monitor=false
	copy_files
	[ -z "$DESTDIR" ] || return 0
	if [ "$PREFIX" != /usr ] && [ "$PREFIX" != /usr/local ]; then
		echo "systemd and udev do not read $PREFIX/lib, so the service is not set up."
		return
	fi
	systemd-sysusers agentd.conf
	$upgrade || systemctl enable agentd.service
	$had_monitor || systemctl --global enable agentd-monitor.service
	systemd_is_running || return 0
	"$lib/apply-rules"
	systemctl daemon-reload
	if $upgrade; then
		systemctl try-restart agentd.service
	else
		systemctl start agentd.service
	fi
	"$lib/user-monitors" start
	echo "Installed. Next: sudo agentd setup"
}

uninstall_all() {
	if [ -z "$DESTDIR" ] && [ -e "$to/lib/systemd/system/agentd.service" ]; then
		# Each fails if the service was never set up, which is no reason to keep the files.
		systemctl stop agentd.socket agentd.service || true
		systemctl disable agentd.service || true
		systemctl --global disable agentd-monitor.service || true
		"$tree/packaging/user-monitors.sh" stop
	fi
	rm -f "$to/bin/agentd" "$to/bin/agentd-rtm" "$to/lib/sysusers.d/agentd.conf" "$to/lib/udev/rules.d/60-agentd.rules"
	# 50-agentd.conf stays, so that an app that names the device agentd still plays.
	rm -f "$alsa/51-agentd-plugin.conf" "$to/include/agentd.h"
	rm -f "$to"/lib/python3*/dist-packages/agentd.py "$to"/lib/python3*/dist-packages/__pycache__/agentd.*.pyc
	for unit in $system_units $user_units; do
		rm -f "$to/lib/systemd/system/$unit" "$to/lib/systemd/user/$unit"
	done
	rm -rf "$doc" "$lib" "$to/share/agentd"
	[ ! -d "$config.d" ] || rmdir --ignore-fail-on-non-empty "$config.d"
	if systemd_is_running; then
		systemctl daemon-reload
	fi
}

case ${1:-install} in
install) install_all ;;
uninstall) uninstall_all ;;
*)
	echo "usage: [PREFIX=/usr/local] [DESTDIR=] $0 [uninstall]" >&2
	exit 2
	;;
esac
