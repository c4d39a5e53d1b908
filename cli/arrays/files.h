#pragma once

#include <string>

#include "cli/arrays/array.h"
#include "cli/csv/table.h"
#include "cli/io/output_file.h"

namespace lanewise::cli {

enum class Origin { command_line, table, npy };

struct Value {
  Array array;
  Origin origin;
};

/// Reads a scalar, a list, PATH or PATH:COLUMN. Text is read as the request says; a .npy file keeps its own type.
Value read_value(const std::string& text, TableRequest request);

/// A file that will take an array, in the format that its ending names.
class ArrayFile {
 public:
  /// Fails now, before any work is done, if an array of this rank cannot be written there.
  ArrayFile(const std::string& path, int rank);

  /// The file appears only on `commit`.
  void write(const Array& array);
  void commit() { file_.commit(); }
  const std::string& destination() const { return file_.destination(); }

 private:
  std::optional<char> delimiter_;  // None for .npy.
  OutputFile file_;
};

}  // namespace lanewise::cli
