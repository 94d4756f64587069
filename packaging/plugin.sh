#!/bin/sh
# Builds the ALSA plugin for one architecture: plugin.sh arm64|armhf|amd64 FOLDER
# It needs that architecture's gcc, and ALSA's headers and library for this machine. CFLAGS adds to the compiler's flags.
set -eu

fail() {
	echo "plugin.sh: $*" >&2
	exit 1
}

[ $# -eq 2 ] || fail "usage: plugin.sh arm64|armhf|amd64 FOLDER"
arch=$1 folder=$2
case $arch in
arm64) triplet=aarch64-linux-gnu flags= ;;
amd64) triplet=x86_64-linux-gnu flags= ;;
armhf) triplet=arm-linux-gnueabihf flags="-marm -march=armv6 -mfpu=vfp -mfloat-abi=hard" ;;
*) fail "unknown architecture $arch: want arm64, armhf or amd64" ;;
esac
cc=$triplet-gcc
sources=$(dirname "$0")/../clients/alsa

command -v "$cc" >/dev/null ||
	fail "$cc is missing: sudo apt install gcc-$(echo $triplet | tr _ -) libc6-dev-$arch-cross (or gcc, on $arch itself)"
[ -f "$("$cc" -print-file-name=libc.so)" ] || fail "the C library for $arch is missing: sudo apt install libc6-dev-$arch-cross"
alsa=
for library in /usr/lib/*/libasound.so; do
	[ -f "$library" ] && alsa=$library
done
if [ -z "$alsa" ] || [ ! -f /usr/include/alsa/pcm_external.h ]; then
	fail "ALSA's headers are missing: sudo apt install libasound2-dev"
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# ALSA's headers are the same for every architecture, but the rest of /usr/include is not.
mkdir -p "$work/include" "$folder"
ln -s /usr/include/alsa "$work/include/alsa"

compile() {
	# shellcheck disable=SC2086 # the flags are lists
	"$cc" $flags -fPIC "$@" ${CFLAGS:-}
}

# Lists a library's symbols as "name@version", or "name@@version" for a default version, oldest first.
symbols() {
	readelf --dyn-syms --wide "$1" | awk '$4 ~ /FUNC|OBJECT/ && $7 ~ /^[0-9]/ { print $8, $4 }' | sort -t @ -k 1,1 -k 2V
}

# Makes a library to link against, from lines of "name version type". Only its name and its versions end up in the plugin.
stub() {
	awk -v code="$work/$1.c" '
		!seen[$1]++ { print ($3 == "FUNC" ? "void " $1 "(void) {}" : "void *" $1 ";") >code; names[$2] = names[$2] $1 "; " }
		END { for (version in names) print version " { " names[version] "};" }' >"$work/$1.map"
	compile -w -shared -nostdlib -Wl,-soname,"$1" -Wl,--version-script,"$work/$1.map" -o "$work/$1" "$work/$1.c"
}

# A reference with no version would bind to ALSA's oldest, whose functions take other arguments.
symbols "$alsa" | sed -n 's/@@/ /p' | stub libasound.so.2
# glibc 2.34 moved these into libc under new versions. The old ones work with every glibc.
symbols "$("$cc" -print-file-name=libc.so.6)" | grep -v @@ |
	grep -E '^pthread_(create|join|sigmask|mutexattr_(init|destroy|setprotocol))@' | tr @ ' ' | stub libpthread.so.0

# Debian's armhf start files and static libgcc are for ARMv7, so the plugin uses neither, but the device's own libgcc_s.
# With nodelete, the thread of a device that is still open survives an app's dlclose of ALSA.
compile -std=gnu11 -O2 -ftree-vectorize -fvect-cost-model=dynamic -Wall -Wextra -Werror -fvisibility=hidden \
	-fstack-protector-strong -isystem "$work/include" -shared -nostdlib -s \
	-Wl,--as-needed,-z,defs,-z,nodelete,-z,relro,-z,now,-z,noexecstack \
	-o "$folder/libasound_module_pcm_agentd.so" "$sources"/*.c \
	"$work/libasound.so.2" "$work/libpthread.so.0" -lc "$("$cc" -print-file-name=libgcc_s.so.1)"
