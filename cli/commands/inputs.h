#pragma once

#include <map>

#include "cli/arrays/files.h"
#include "cli/invocation.h"
#include "cli/io/input_file.h"

namespace lanewise::cli {

/// Reads a command's arguments, and remembers the files that they came from.
class Inputs {
 public:
  explicit Inputs(const Invocation& invocation) : invocation_(invocation) {}

  /// Reads the argument `name` from `text`: a scalar, a list, PATH or PATH:PART. It converts to `type`, if there is
  /// one, with a note where that rounds. The elements of a .npy file stay in the file, unless they are to be written.
  Value read(const std::string& name, const std::string& text, std::optional<lw_type> type,
             std::optional<int> rank = std::nullopt, bool is_written = false);

  /// Whether `text` names a NumPy file.
  bool has_own_type(const std::string& name, const std::string& text, int rank);

  /// Fails if writing to `path` would destroy columns or members of an input, beside the one that was read.
  void check_output(const std::string& path) const;
  /// The form of the table at `path`, if it was read.
  TableForm form_of(const std::string& path) const;
  /// Whether the argument `name` was read from `path`, as packed bits.
  bool is_packed_in(const std::string& name, const std::string& path) const;
  /// Fails if a file has changed since it was opened. To be called between the run and its results.
  void check_unchanged() const;

 private:
  InputFile& open(const std::string& path);

  const Invocation& invocation_;
  std::map<FileId, InputFile> files_;
  std::map<FileId, std::string> partly_read_;  // With the argument that did so.
  std::map<FileId, TableForm> forms_;
  std::map<std::string, FileId> packed_;  // By argument.
};

}  // namespace lanewise::cli
