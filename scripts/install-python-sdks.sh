#!/bin/sh
# Installs the vendors' SDKs that the Python client is tested with into .cache/python-sdks.
# Debian has none of them, so they come from conda-forge, with a Python of their own.
set -eu
cd "$(dirname "$0")/.."
packages='python=3.12 openai=2.29.0 google-genai=1.68.0 websockets'
prefix=$PWD/.cache/python-sdks

[ "$(cat "$prefix/packages" 2>/dev/null)" != "$packages" ] || exit 0
if ! command -v micromamba >/dev/null; then
	echo "Install micromamba to test with OpenAI's and Google's SDKs. Without it, those tests are skipped, or fail in CI." >&2
	exit 0
fi
rm -rf "$prefix"
# shellcheck disable=SC2086 # The list is meant to be split.
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge $packages
echo "$packages" >"$prefix/packages"
