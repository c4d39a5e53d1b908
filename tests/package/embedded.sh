#!/bin/bash
# Builds the library inside a host project, and runs that project's programs. Usage: embedded.sh BUILD_DIR
source "$(dirname "$0")/common.sh"
prepare_variant "$1"

echo "FetchContent"
quietly cmake -S "$here/embedded" -B "$work/host" -DLIBRARY_BUILD="$variant" "${like_build[@]}" \
  -DCMAKE_CXX_COMPILER_LAUNCHER="$here/embedded/ccache_in.sh;$variant"
quietly cmake --build "$work/host" --parallel "$(nproc)"
run_examples "$work/host/examples"
run_c_host "$work/host/c_host"
