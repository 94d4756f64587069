#!/bin/sh
# Usage: image.sh FOLDER
# Makes the kernel, device tree and root file system of a Debian 12 Raspberry Pi 3B for QEMU, unless
# FOLDER already has them. It needs root, and uses sudo to get it.
set -eu
here=$(dirname "$(readlink -f "$0")")
out=$(realpath -m "$1")
recipe=$(cat "$here/image.sh" "$here"/guest/* | sha256sum)
packages=linux-image-arm64,base-files,base-passwd,systemd,udev,dbus,libpam-systemd,kmod,passwd
packages=$packages,dpkg,init-system-helpers,perl-base,libc-bin,coreutils,dash,grep,sed,diffutils,findutils,gzip
packages=$packages,util-linux,mount,alsa-utils,mosquitto,pulseaudio,pulseaudio-utils
modules='spi-gpio snd-aloop leds-gpio'

# Packages are only unpacked, which needs no emulation. This does what their scripts would have.
unpack_root() {
	# shellcheck disable=SC2016 # mmdebstrap gives its hook the root as $1.
	mmdebstrap --variant=extract --architectures=arm64 --include="$packages" \
		--extract-hook='for deb in "$1"/var/cache/apt/archives/*.deb; do
			dpkg-deb -f "$deb" Package Version Architecture Maintainer Description
			printf "Status: install ok installed\n\n"
			: >"$1/var/lib/dpkg/info/$(dpkg-deb -f "$deb" Package).list"
		done >"$1/var/lib/dpkg/status"' bookworm "$root"
	cd "$root"
	for dir in bin sbin lib; do
		cp -al $dir/. usr/$dir && rm -r $dir && ln -s usr/$dir $dir
	done
	cp usr/share/base-passwd/passwd.master etc/passwd
	cp usr/share/base-passwd/group.master etc/group
	systemd-sysusers --root="$root"
	systemd-sysusers --root="$root" --inline 'u pi 1000 - /home/pi /bin/sh' 'u mosquitto -'
	install -d -o 1000 -g 1000 home/pi
	printf '%s required pam_permit.so\n' account auth >etc/pam.d/common-account
	echo 'session required pam_permit.so' >etc/pam.d/common-session-noninteractive
	cat etc/pam.d/common-account etc/pam.d/common-session-noninteractive >etc/pam.d/other
	echo raspberrypi >etc/hostname
	echo '127.0.0.1 localhost' >etc/hosts
	systemd-machine-id-setup --root="$root"
	ln -s usr/lib/systemd/systemd init
	install "$here/guest/serial-shell" usr/bin
	install -m 644 "$here/guest/serial-shell.service" etc/systemd/system
	systemctl --root="$root" enable serial-shell.service
	systemctl --root="$root" mask ldconfig.service systemd-hwdb-update.service systemd-journal-catalog-update.service getty.target
	echo "$modules" | tr ' ' '\n' >etc/modules-load.d/board.conf
}

make_device_tree() {
	dtb=$out/board.dtb
	cp usr/lib/linux-image-*/broadcom/bcm2837-rpi-3-b.dtb "$dtb"
	gpio=$(fdtget "$dtb" /soc/gpio@7e200000 phandle)
	# The first UART becomes the console once Bluetooth is off it and it has a clock that ticks.
	fdtput -r "$dtb" /soc/serial@7e201000/bluetooth
	crystal=$(fdtget "$dtb" /clocks/clk-osc phandle)
	fdtput "$dtb" /soc/serial@7e201000 clocks "$crystal" "$crystal"
	fdtput -d "$dtb" /chosen stdout-path
	# QEMU lacks the GPIO expander that has the 3B's ACT LED, so it moves to where the 3B+ has it.
	fdtput "$dtb" /leds/led-act gpios "$gpio" 29 0
	# QEMU 7.2 has no SPI controller either, so the kernel bit-bangs SPI0 on its usual pins.
	fdtput -p -t s "$dtb" /spi compatible spi-gpio
	fdtput "$dtb" /spi '#address-cells' 1
	fdtput "$dtb" /spi '#size-cells' 0
	fdtput "$dtb" /spi num-chipselects 2
	fdtput "$dtb" /spi cs-gpios "$gpio" 8 1 "$gpio" 7 1
	fdtput "$dtb" /spi miso-gpios "$gpio" 9 0
	fdtput "$dtb" /spi mosi-gpios "$gpio" 10 0
	fdtput "$dtb" /spi sck-gpios "$gpio" 11 0
	for select in 0 1; do
		fdtput -p -t s "$dtb" /spi/spidev@$select compatible rohm,dh2228fv
		fdtput "$dtb" /spi/spidev@$select reg $select
		fdtput "$dtb" /spi/spidev@$select spi-max-frequency 125000000
	done
}

# The root lives in the board's 1 GiB of memory.
trim_root() {
	kernel=$(ls lib/modules)
	depmod -b "$root" "$kernel"
	# shellcheck disable=SC2086
	modprobe -d "$root" -S "$kernel" -C /dev/null --show-depends -a $modules | cut -d' ' -f2 | xargs -r touch
	find usr/lib/modules -name '*.ko' ! -newer etc/hostname -delete
	depmod -b "$root" "$kernel"
	mv boot/vmlinuz-* "$out/kernel"
	rm -rf boot usr/lib/linux-image-* usr/lib/udev/hwdb.d usr/share/doc usr/share/fonts usr/share/locale usr/share/man usr/share/perl
	cd usr/lib/aarch64-linux-gnu
	rm -rf gconv perl libperl* libicu* libav?????*.so* libcodec2* librsvg* libaom* libx26* libjxl* librav1e* libSvt* libvpx*
	cd "$root"
}

"$here/../scripts/install-packages.sh" qemu-system-arm mmdebstrap device-tree-compiler cpio kmod systemd \
	gcc-aarch64-linux-gnu libc6-dev-arm64-cross
if [ "$(cat "$out/recipe" 2>/dev/null)" = "$recipe" ]; then
	exit 0
fi
mkdir -p "$out"
if [ "$(id -u)" != 0 ]; then
	exec sudo "$0" "$out"
fi

umask 022
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
rm -f "$out/recipe"
unpack_root
make_device_tree
trim_root
find . | cpio --quiet -o -H newc >"$out/root.cpio"
echo "$recipe" >"$out/recipe"
