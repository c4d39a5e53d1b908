#!/bin/bash
# Checks which libraries a build chooses on other systems. These and the downloads are mock-ups, so nothing is built.
source "$(dirname "$0")/common.sh"

system=$work/system
mkdir -p "$system"/{lib/cmake/asmjit,include/asmjit} "$work"/{asmjit/src/asmjit/core,libcsv,unarr/{common,lzmasdk,zip}}
cat >"$system/lib/cmake/asmjit/asmjit-config.cmake" <<EOF
add_library(asmjit::asmjit SHARED IMPORTED)
set_target_properties(asmjit::asmjit PROPERTIES IMPORTED_LOCATION $system/lib/libasmjit.so
                                                INTERFACE_INCLUDE_DIRECTORIES $system/include)
EOF
cc -shared -x c /dev/null -o "$system/lib/libasmjit.so"
touch "$system"/lib/lib{csv,unarr}.a "$work"/{asmjit/src/asmjit/core/globals.cpp,libcsv/libcsv.c}
grep -oE '(common|lzmasdk|zip)/[A-Za-z0-9-]+\.c' "$root/cli/dependencies.cmake" | (cd "$work/unarr" && xargs touch)

# link_line ASMJIT_MINOR_VERSION prints how the command would be linked.
link_line() {
  echo "#define ASMJIT_LIBRARY_VERSION (1 << 16 | $1 << 8)" >"$system/include/asmjit/core.h"
  quietly cmake -S "$root" -B "$work/build" -G Ninja -DBUILD_TESTING=OFF -DLANEWISE_BENCHMARKS=OFF \
    -DCMAKE_PREFIX_PATH="$system" -DCMAKE_FIND_ROOT_PATH="$system" -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY \
    -DFETCHCONTENT_SOURCE_DIR_LANEWISE_ASMJIT="$work/asmjit" -DFETCHCONTENT_SOURCE_DIR_LIBCSV="$work/libcsv" \
    -DFETCHCONTENT_SOURCE_DIR_UNARR="$work/unarr"
  ninja -C "$work/build" -t commands -s lanewise
}

echo "asmjit 1.17 is used, and 1.18 passed over"
expect "$system/lib/libasmjit.so" link_line 17
link_line 18 >"$work/link"
expect_no libasmjit cat "$work/link"
expect "$work/asmjit/src/asmjit/core/globals.cpp" ninja -C "$work/build" -t commands lanewise_shared

echo "LGPL libraries are shared, though the system has only archives"
expect cli/libcsv.so cat "$work/link"
expect cli/libunarr.so cat "$work/link"
expect_no 'lib(csv|unarr)\.a' cat "$work/link"
