#!/bin/bash
# Builds and runs the C and C++ examples in each way that a user can get the library.
# Usage: tests/package/check.sh BUILD_DIR [--embedded]
# With --embedded it also builds the library afresh inside a host project, which takes minutes.
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..")
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# expect TEXT COMMAND...
expect() {
  local output
  output=$("${@:2}")
  if [[ $output != *"$1"* ]]; then
    echo "expected '$1' from ${*:2}, but got: $output" >&2
    exit 1
  fi
}

# The price is the textbook one; the other figures are NumPy's for the same formulas.
price='strike 100, 1 year: 10.4506'
run_examples() {
  expect "$price" "$1/option_pricing"
  expect '29968 orders, revenue 21063186.50' "$1/query_filter" '(region == 3) & (price * quantity > 500)'
  expect '3456 pixels lie on an edge' "$1/image_pipeline" "$work/edges.pgm"
}

cmake --install "$build" --prefix "$work/staged" >/dev/null
prefix=$work/moved
mv "$work/staged" "$prefix"
libdir=$(dirname "$(find "$prefix" -name liblanewise.so)")

echo "exported symbols"
if nm -D --defined-only "$libdir/liblanewise.so" | grep -v ' lw_'; then
  echo "the library exports symbols that are not its own" >&2
  exit 1
fi

for library in lanewise static; do
  echo "find_package: lanewise::$library"
  cmake -S "$root/examples/embedding" -B "$work/find" -DCMAKE_PREFIX_PATH="$prefix" -DLANEWISE_LIBRARY=$library >/dev/null
  cmake --build "$work/find" >/dev/null
  run_examples "$work/find"
done

echo "pkg-config"
export PKG_CONFIG_PATH=$libdir/pkgconfig
read -ra flags <<<"$(pkg-config --cflags --libs lanewise)"
cc -std=c99 -Wall -Wextra -Wpedantic -Werror "$root/examples/embedding/option_pricing.c" "${flags[@]}" -o "$work/shared"
expect "$price" env LD_LIBRARY_PATH="$libdir" "$work/shared"
rm "$libdir"/liblanewise.so*
read -ra flags <<<"$(pkg-config --static --cflags --libs lanewise)"
cc "$root/examples/embedding/option_pricing.c" "${flags[@]}" -o "$work/static"
expect "$price" "$work/static"

echo "Debian package"
cpack --config "$build/CPackConfig.cmake" -B "$work/deb" >/dev/null
expect libc6 dpkg-deb --field "$work"/deb/*.deb Depends
dpkg-deb --extract "$work"/deb/*.deb "$work/unpacked"
expect "$price" env LD_LIBRARY_PATH="$(dirname "$(find "$work/unpacked" -name liblanewise.so)")" "$work/shared"

if [[ ${2:-} == --embedded ]]; then
  echo "FetchContent"
  cmake -S "$root/tests/package/embedded" -B "$work/host" >/dev/null
  cmake --build "$work/host" --parallel "$(nproc)" >/dev/null
  run_examples "$work/host/examples"
fi
echo "all passed"
