#!/bin/bash
# Builds and runs the examples against what `cmake --install` and `cpack` deliver. Usage: installed.sh BUILD_DIR
source "$(dirname "$0")/common.sh"
build=$(realpath "$1")

# check_licences PREFIX
check_licences() {
  diff -r "$root/notices" "$1/share/doc/lanewise/notices"
  cmp "$root/LICENSE" "$1/share/doc/lanewise/LICENSE"
  # The functions of libcsv and unarr, which are under the LGPL, are imported.
  expect ' csv_parse' nm -D --undefined-only "$1/bin/lanewise"
  expect ' ar_open_zip_archive' nm -D --undefined-only "$1/bin/lanewise"
}

quietly cmake --install "$build" --prefix "$work/staged"
prefix=$work/moved
mv "$work/staged" "$prefix"
libdir=$(dirname "$(find "$prefix" -name liblanewise.so)")

echo "exported symbols, needed libraries and licences"
if nm -D --defined-only "$libdir/liblanewise.so" | grep -v ' lw_'; then
  fail "the library exports symbols that are not its own"
fi
if readelf --dynamic "$libdir/liblanewise.so" | grep NEEDED | grep -vE '\[(lib(c|m|gcc_s|stdc\+\+)\.so|ld-linux)'; then
  fail "the library needs more than the C and C++ runtimes"
fi
check_licences "$prefix"

for library in lanewise static; do
  echo "find_package: lanewise::$library"
  quietly cmake -S "$root/examples/embedding" -B "$work/find" -DCMAKE_PREFIX_PATH="$prefix" -DLANEWISE_LIBRARY=$library
  quietly cmake --build "$work/find"
  run_examples "$work/find"
done

echo "find_package: C alone, and a plug-in"
quietly cmake -S "$here/c_host" -B "$work/c" -DCMAKE_PREFIX_PATH="$prefix"
quietly cmake --build "$work/c"
run_c_host "$work/c"

echo "find_package: an unknown component"
quietly cmake "$work/c" -DMORE_COMPONENTS='OPTIONAL_COMPONENTS;bogus'
if cmake "$work/c" -DMORE_COMPONENTS=bogus >"$work/refusal" 2>&1; then fail "the component 'bogus' was accepted"; fi
expect "There is no component 'bogus'" cat "$work/refusal"

echo "pkg-config"
example=$root/examples/embedding/option_pricing.c
export PKG_CONFIG_PATH=$libdir/pkgconfig
read -ra flags <<<"$(pkg-config --cflags --libs lanewise)"
cc -std=c99 -Wall -Wextra -Wpedantic -Werror "$example" "${flags[@]}" -o "$work/shared"
expect "$price" env LD_LIBRARY_PATH="$libdir" "$work/shared"
read -ra flags <<<"$(pkg-config --static --cflags --libs lanewise)"
cc -static "$example" "${flags[@]}" -o "$work/wholly_static"
expect "$price" "$work/wholly_static"
cc -shared -fPIC "$example" "${flags[@]/#-llanewise/-l:liblanewise.a}" -o "$work/plugin.so"
run_plugin "$work/c/load" "$work/plugin.so"
rm "$libdir"/liblanewise.so*
cc "$example" "${flags[@]}" -o "$work/static"
expect "$price" "$work/static"

echo "Debian package"
quietly cpack --config "$build/CPackConfig.cmake" -B "$work/deb"
expect libc6 dpkg-deb --field "$work"/deb/*.deb Depends
dpkg-deb --extract "$work"/deb/*.deb "$work/unpacked"
expect "$price" env LD_LIBRARY_PATH="$(dirname "$(find "$work/unpacked" -name liblanewise.so)")" "$work/shared"
check_licences "$work/unpacked/usr"
