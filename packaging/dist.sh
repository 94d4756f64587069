#!/bin/sh
# Usage: dist.sh VERSION FOLDER ARCH...
# Builds a .deb and a tarball for each of arm64, armhf and amd64 that is named. It first installs
# the C compiler for that architecture, if it is missing.
set -eu
umask 022
version=$1 out=$2
shift 2
# To dpkg, a tilde marks a version as coming before its release.
deb_version=$(echo "$version" | tr - '~')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out"

install_compiler() {
	case $1 in
	"$(dpkg --print-architecture)") set -- gcc libc6-dev ;;
	arm64) set -- gcc-aarch64-linux-gnu libc6-dev-arm64-cross ;;
	armhf) set -- gcc-arm-linux-gnueabihf libc6-dev-armhf-cross ;;
	amd64) set -- gcc-x86-64-linux-gnu libc6-dev-amd64-cross ;;
	*)
		echo "unknown architecture $1: use arm64, armhf or amd64" >&2
		exit 2
		;;
	esac
	scripts/install-packages.sh "$@" libasound2-dev
}

# A tarball is laid out like the source tree, so that one installer serves both.
make_tarball() {
	cp -R --parents README.md CHANGELOG.md docs blueprints configs/*.yaml configs/alsa/5* clients/c/agentd.h clients/python/agentd.py \
		packaging/install.sh packaging/apply-rules.sh packaging/user-monitors.sh systemd/agentd* systemd/*.rules systemd/user "$tree"
	ln -s packaging/install.sh "$tree/install.sh"
	ln -s bin/THIRD-PARTY-NOTICES "$tree"
	tar -C "$work" --owner=0 --group=0 --mode=go=rX --sort=name -czf "$out/$name.tar.gz" "$name"
	echo "$out/$name.tar.gz"
}

# A route makes every ALSA program load the plugin, so a 32-bit program needs a 32-bit one.
# Debian's loader reads $LIB as lib/TRIPLET, for the program's own architecture.
add_32_bit_plugin() {
	install_compiler armhf
	packaging/plugin.sh armhf "$work/plugin"
	install -D -m 644 -t "$root/usr/lib/agentd/lib/arm-linux-gnueabihf" "$work"/plugin/*.so
	install -d "$root/usr/lib/agentd/lib/aarch64-linux-gnu"
	ln -sr "$root"/usr/lib/agentd/*.so "$root/usr/lib/agentd/lib/aarch64-linux-gnu"
	sed -i "s#/usr/lib/agentd/#&\$LIB/#" "$root/etc/alsa/conf.d/51-agentd-plugin.conf"
}

make_deb() {
	root=$work/$arch
	BIN=$tree/bin PREFIX=/usr DESTDIR=$root packaging/install.sh
	[ "$arch" != arm64 ] || add_32_bit_plugin
	size=$(du -sk --apparent-size "$root" | cut -f1)
	mkdir "$root/DEBIAN"
	# 51-agentd-plugin.conf is no conffile, so that it goes with the plugin that it names.
	printf '%s\n' /etc/agentd/agentd.yaml /etc/alsa/conf.d/50-agentd.conf >"$root/DEBIAN/conffiles"
	(cd "$root" && find usr etc/alsa/conf.d/51-agentd-plugin.conf -type f -exec md5sum {} + | sort -k2 >DEBIAN/md5sums)
	install packaging/debian/postinst packaging/debian/prerm packaging/debian/postrm "$root/DEBIAN"
	sed "s/@VERSION@/$deb_version/; s/@ARCH@/$arch/; s/@SIZE@/$size/" packaging/debian/control >"$root/DEBIAN/control"
	dpkg-deb --root-owner-group -Zgzip --build "$root" "$out/$name.deb" >/dev/null
	echo "$out/$name.deb"
}

for arch; do
	name=agentd_${version}_$arch
	tree=$work/$name
	install_compiler "$arch"
	case $arch in
	# Raspberry Pi OS's armhf is ARMv6, for the Pi Zero and the Pi 1.
	armhf) GOOS=linux GOARCH=arm GOARM=6 packaging/build.sh "$version" "$tree/bin" ;;
	*) GOOS=linux GOARCH=$arch packaging/build.sh "$version" "$tree/bin" ;;
	esac
	make_tarball
	make_deb
done
(cd "$out" && sha256sum agentd_"$version"_* >SHA256SUMS)
