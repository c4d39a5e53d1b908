#!/bin/bash
# Builds the library with LANEWISE_THREAD_FREE, and runs it. Usage: thread_free.sh BUILD_DIR
source "$(dirname "$0")/common.sh"
build=$(realpath "$1")
prepare_variant "$build"

echo "thread-free"
quietly cmake -S . -B "$variant" -G Ninja -DLANEWISE_THREAD_FREE=ON "${like_build[@]}" \
  -DBUILD_TESTING=OFF -DLANEWISE_BENCHMARKS=OFF -DLANEWISE_CLI=OFF
quietly cmake --build "$variant" --parallel "$(nproc)"
quietly cmake --install "$variant" --prefix "$work/prefix"

expect pthread_create nm -D "$build/liblanewise.so"
expect_no 'pthread_create|_M_start_thread' nm -D "$variant/liblanewise.so"

export PKG_CONFIG_PATH=$(find "$work/prefix" -name pkgconfig)
read -ra flags <<<"$(pkg-config --static --cflags --libs lanewise)"
cc -std=c99 -Wall -Wextra -Werror -static "$here/thread_free.c" "${flags[@]}" -o "$work/host"
expect_no pthread_create nm "$work/host"  # Nor does it come in through asmjit or libstdc++.
"$work/host" >"$work/report"
expect 'no executor: the same bits' cat "$work/report"
expect 'an executor: the same bits from 4 tasks' cat "$work/report"
expect 'the call was cancelled' cat "$work/report"
expect 'no timeout: accepted' cat "$work/report"
expect 'needs a thread, and this library was built with LANEWISE_THREAD_FREE' cat "$work/report"
expect 'threads: 1.' cat "$work/report"
