#pragma once

#include "cli/csv/sample.h"

// Signs that a delimiter has cut numbers apart, as in "1,5" or "1 250".
namespace lanewise::cli {

/// Whether each row, as the file has it, also reads as one number.
bool read_as_single_numbers(const Sample& sample, SampleRows rows, std::optional<char> decimal);

/// Whether two neighbouring columns after the first read as one number in each row, as in "tea,1,5".
bool have_split_column(const Sample& sample, SampleRows rows);

/// Whether a row has "05" at its end or "1 250" at its start, which are odd as cells of their own.
bool has_piece_of_number(const SampleRow& row);

}  // namespace lanewise::cli
