#!/bin/bash
# Compiles through ccache from the library's own build folder, so that it sees the paths of a top-level build.
# Usage: ccache_in.sh FOLDER COMPILER ARGUMENT...
set -euo pipefail

command=("$2")
for argument in "${@:3}"; do
  [[ ${command[-1]} != -o && ${command[-1]} != -MF ]] || argument=$(realpath "$argument")
  command+=("$argument")
done
exec env -C "$1" ccache "${command[@]}"
