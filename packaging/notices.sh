#!/bin/sh
# Usage: notices.sh PROGRAM...
# Prints the licence notices of all that Go links into these programs, for the machine that GOARCH names.
# It fails if a module has no licence.
set -eu
export LC_ALL=C

heading() { printf '\n\n=== %s\n' "$1"; }

# Prints the notices in a module's folder, and in each folder down to the packages that are linked.
notices_of() {
	echo "$packages" | while read -r owner _ package folder; do
		[ "$owner" = "$1" ] || continue
		while :; do
			find "$folder" -maxdepth 1 -type f ! -name '*.go' | grep -iE '/(licen[cs]e|copying|copyright|notice|patents|authors|e[dp]l-)[^/]*$' |
				while read -r file; do echo "$package/${file##*/} $file"; done
			[ "$package" != "$owner" ] || break
			package=${package%/*} folder=${folder%/*}
		done
	done | sort -u | while read -r name file; do
		printf '\n--- %s\n\n' "$name"
		cat "$file"
	done
}

packages=$(go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{$.ImportPath}} {{$.Dir}}{{end}}{{end}}' "$@")

echo "agentd's programs contain the following software, each under its own licence."
heading "Go's runtime and standard library $(go env GOVERSION)"
# Distributions move these two files out of GOROOT. The Go project's module has the same ones.
go_notices=$(dirname "$(go list -f '{{.Dir}}' golang.org/x/sys/unix)")
for name in LICENSE PATENTS; do
	printf '\n--- %s\n\n' $name
	cat "$go_notices/$name"
done

echo "$packages" | cut -d ' ' -f 1,2 | sort -u | while read -r module version; do
	notices=$(notices_of "$module")
	if ! echo "$notices" | grep -qiE '^--- .*/(licen[cs]e|copying)[^/]*$'; then
		echo "notices.sh: $module $version has no licence file" >&2
		exit 1
	fi
	heading "$module $version"
	printf '%s\n' "$notices"
done
