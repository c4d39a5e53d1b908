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
  bool is_part = false;  // Whether its file holds other columns or arrays.
  TableForm form = {};
};

/// PATH or PATH:PART, where the part is a table's column or an archive's member.
struct Source {
  std::string path;
  std::string part;
};

/// The file that an argument's text names. Nothing for a scalar or a list.
std::optional<Source> source_of(const std::string& text, std::optional<int> rank);

/// Whether it is meant as a .npy or .npz file.
bool is_numpy_file(const Buffer& contents, const std::string& path);

/// A table is read as the request says; a NumPy file keeps its own type.
Value read_file(const Buffer& contents, const std::string& path, const TableRequest& request);

/// A file that will take an array, in the format that its ending names.
class ArrayFile {
 public:
  /// Fails now, before any work is done, if an array of this rank cannot be written there.
  /// A table that it replaces passes on its `old_form`, if that has a head.
  ArrayFile(const std::string& path, int rank, const TableForm& old_form);

  /// The file appears only on `commit`.
  void write(const Array& array);
  void commit() { file_.commit(); }
  const std::string& destination() const { return file_.destination(); }

 private:
  std::optional<TableForm> form_;  // None for .npy.
  OutputFile file_;
};

}  // namespace lanewise::cli
