#!/bin/sh
# Usage: image.sh FOLDER
# Makes the kernel, device tree, initramfs and SD card of a Debian 12 Raspberry Pi 3B for QEMU, unless
# FOLDER already has them. It needs root, and uses sudo to get it.
set -eu
here=$(dirname "$(readlink -f "$0")")
out=$(realpath -m "$1")
recipe=$(cat "$here/image.sh" "$here"/guest/*.* "$here"/guest/bin/* | sha256sum)
packages=linux-image-arm64,base-files,base-passwd,systemd,systemd-sysv,udev,dbus,libpam-systemd,kmod,passwd
packages=$packages,dpkg,init-system-helpers,perl-base,libc-bin,coreutils,dash,grep,sed,diffutils,findutils,gzip
packages=$packages,util-linux,mount,login,sudo,apt,busybox-static,alsa-utils,mosquitto
packages=$packages,pulseaudio,pulseaudio-utils,pipewire,pipewire-pulse,wireplumber,dbus-user-session
# The first are for mounting the SD card. The watchdog is how a Pi reboots.
boot_modules='bcm2835 crc32c_generic ext4'
modules='bcm2835_wdt spi-gpio snd-aloop leds-gpio'
# These load when a step asks for them, or when udev finds their device.
other_modules='evdev uinput gpio_keys i2c-gpio i2c-dev uhid hid-generic hid-playstation cuse'
other_modules="$other_modules dummy_hcd libcomposite usb_f_fs configfs usb_f_uac1 snd-usb-audio"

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
	systemd-sysusers --root="$root" --inline 'u mosquitto -' 'g input -' 'g kvm -' 'g render -' 'g sgx -'
	printf '%s required pam_permit.so\n' account auth session >etc/pam.d/other
	for part in account auth password session session-noninteractive; do
		echo "${part%-*} required pam_permit.so" >etc/pam.d/common-$part
	done
	echo 'session optional pam_systemd.so' >>etc/pam.d/common-session
	echo raspberrypi >etc/hostname
	echo '127.0.0.1 localhost raspberrypi' >etc/hosts
	systemd-machine-id-setup --root="$root"
	systemctl --root="$root" mask ldconfig.service systemd-hwdb-update.service systemd-journal-catalog-update.service getty.target
	echo "$modules" | tr ' ' '\n' >etc/modules-load.d/board.conf
	echo 'options snd-aloop pcm_substreams=1' >etc/modprobe.d/board.conf
}

add_32_bit_aplay() {
	mmdebstrap --variant=extract --architectures=armhf --include=alsa-utils,libgcc-s1 bookworm "$work/armhf"
	cp -a "$work"/armhf/lib/*arm* "$work"/armhf/usr/lib/arm-linux-gnueabihf usr/lib
	install "$work/armhf/usr/bin/aplay" usr/bin/aplay-armhf
}

# As on Raspberry Pi OS, the user is in the audio group and needs no password for sudo.
add_user() {
	systemd-sysusers --root="$root" --inline 'u pi 1000 - /home/pi /bin/sh' 'm pi audio'
	install -d -o 1000 -g 1000 home/pi
	echo 'pi ALL=(ALL) NOPASSWD: ALL' >etc/sudoers.d/pi
	echo "PS1='pi@raspberrypi:\$?\$ '" >home/pi/.profile
}

add_test_programs() {
	install -t usr/bin "$here"/guest/bin/*
	install -m 644 -t etc/systemd/system "$here"/guest/*.service
	install -D -m 644 -t etc/wireplumber/main.lua.d "$here"/guest/*.lua
	systemctl --root="$root" enable serial-shell.service autologin.service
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
	# So too I2C bus 1. A pin that QEMU's GPIO releases stays low, so every byte is acknowledged.
	fdtput -p -t s "$dtb" /i2c compatible i2c-gpio
	fdtput "$dtb" /i2c sda-gpios "$gpio" 2 6
	fdtput "$dtb" /i2c scl-gpios "$gpio" 3 6
	fdtput "$dtb" /i2c i2c-gpio,scl-output-only
	fdtput -t s "$dtb" /aliases i2c1 /i2c
	# One switch, SW_MUTE_DEVICE, on GPIO12.
	fdtput -p -t s "$dtb" /buttons compatible gpio-keys
	fdtput -p "$dtb" /buttons/mute gpios "$gpio" 12 0
	fdtput "$dtb" /buttons/mute linux,input-type 5
	fdtput "$dtb" /buttons/mute linux,code 14
}

module_files() {
	modprobe -d "$root" -S "$(ls lib/modules)" -C /dev/null --show-depends -a "$@" | awk '/^insmod/ && !seen[$2]++ { print $2 }'
}

# Debian's kernel needs modules to read the SD card. A card with the file /read-only is mounted so.
make_initramfs() {
	mkdir -p "$work/initramfs/dev" "$work/initramfs/card"
	cp bin/busybox "$work/initramfs"
	echo '#!/busybox sh' >"$work/initramfs/init"
	# shellcheck disable=SC2086
	for file in $(module_files $boot_modules); do
		cp "$file" "$work/initramfs"
		echo "/busybox insmod /${file##*/}" >>"$work/initramfs/init"
	done
	cat >>"$work/initramfs/init" <<-'EOF'
		/busybox mount -t devtmpfs dev /dev
		until [ -e /dev/mmcblk0 ]; do /busybox sleep 0.1; done
		/busybox mount -t ext4 -o noatime /dev/mmcblk0 /card
		[ ! -e /card/read-only ] || /busybox mount -o remount,ro /dev/mmcblk0 /card
		exec /busybox switch_root /card /sbin/init
	EOF
	chmod +x "$work/initramfs/init"
	(cd "$work/initramfs" && find . | cpio --quiet -o -H newc) >"$out/initramfs"
}

# Without the other modules, udev loads no driver for hardware that QEMU lacks.
make_card() {
	# shellcheck disable=SC2086
	module_files $modules $other_modules | xargs touch
	find usr/lib/modules -name '*.ko' ! -newer etc/hostname -delete
	depmod -b "$root" "$(ls lib/modules)"
	mv boot/vmlinuz-* "$out/kernel"
	rm -rf usr/lib/linux-image-* usr/lib/udev/hwdb.d usr/share/doc/* usr/share/fonts usr/share/locale usr/share/man
	rm -f "$out/card"
	# QEMU takes only a card whose size is a power of two.
	mke2fs -q -t ext4 -E lazy_itable_init=0 -d "$root" "$out/card" 1G
}

"$here/../../scripts/install-packages.sh" qemu-system-arm mmdebstrap device-tree-compiler cpio e2fsprogs kmod systemd flite git
if [ "$(cat "$out/recipe" 2>/dev/null)" = "$recipe" ]; then
	exit 0
fi
mkdir -p "$out"
if [ "$(id -u)" != 0 ]; then
	exec sudo "$0" "$out"
fi

umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
root=$work/root
rm -f "$out/recipe"
unpack_root
add_32_bit_aplay
add_user
add_test_programs
make_device_tree
depmod -b "$root" "$(ls lib/modules)"
make_initramfs
make_card
echo "$recipe" >"$out/recipe"
