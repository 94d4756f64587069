#!/bin/sh
# Prints this tree's version: from the last release tag, else the source's own with the commit.
set -eu
cd "$(dirname "$0")/.."
base=$(sed -n 's/.*Version = "\(.*\)".*/\1/p' internal/version/version.go)

if [ ! -e .git ]; then
	echo "$base"
elif tag=$(git describe --tags --match 'v[0-9]*' 2>/dev/null); then
	echo "$tag" | sed -E 's/^v//; s/-([0-9]+)-g([0-9a-f]+)$/+\1.\2/'
else
	# The commit's time comes first so that a later build sorts as an upgrade.
	commit=$(TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M%S --format=+%cd.%h 2>/dev/null || true)
	echo "$base$commit"
fi
