#!/bin/sh
# Runs piglit's .shader_test files through `shaderdb verify`, except for the repetitive ones in
# vs_in folders. Arguments go to that command:
#
#   scripts/piglit.sh -t interp
#   scripts/piglit.sh -t xe --force-spill --shard 1/10
#
# PIGLIT names the folder of piglit's files, and SHADERDB a program to use in place of a fresh build.
set -eu
piglit=${PIGLIT:-/usr/lib/x86_64-linux-gnu/piglit}
if [ ! -d "$piglit/generated_tests" ]; then
	echo "piglit is not in $piglit: install Debian's package, or set PIGLIT" >&2
	exit 2
fi
if [ -z "${SHADERDB:-}" ]; then
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	SHADERDB=$work/shaderdb
	go build -C "$(dirname "$0")/.." -o "$SHADERDB" ./cmd/shaderdb
fi
cd "$piglit"
"$SHADERDB" verify tests generated_tests --only '\.shader_test$' --except /vs_in/ "$@"
