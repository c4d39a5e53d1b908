#pragma once

#include "cli/arrays/array.h"
#include "cli/io/output_file.h"

namespace lanewise::cli {

bool is_npy(std::string_view bytes);

/// Reads NumPy's format, versions 1 to 3. The array lives in `file` itself, unless it is misaligned.
Array read_npy(const Buffer& file);

/// NumPy has neither bf16 nor bits, so they are written as float32 and bool, which hold them exactly.
void write_npy(const Array& array, OutputFile& file);

}  // namespace lanewise::cli
