#!/bin/sh
# Builds a folder that brings its own `build` and `run` scripts, as in an ICPC package.
set -eu
if [ -e build ]; then
    ./build
fi
if [ ! -f run ]; then
    echo "error: the build script left no file named run"
    exit 1
fi
chmod +x run
