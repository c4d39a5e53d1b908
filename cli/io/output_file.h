#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace lanewise::cli {

/// A file that appears whole or not at all. It is written under a temporary name, which is removed if the object is
/// destroyed, or a signal ends the process, before `commit`.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Reports any delayed write error, so that a group of files can all be closed before any is committed.
  void close();
  /// Replaces the file at the path, keeping its owner, its permissions and the links to it. Where a renamed file could
  /// not keep them, the contents are copied over the old ones.
  void commit();

  const std::string& destination() const { return destination_; }

  /// For a signal handler that ends the process.
  static void remove_temporaries();

 private:
  std::string path_;
  std::string destination_;
  std::string temporary_;
  bool overwrites_ = false;
  std::FILE* file_ = nullptr;
  OutputFile* next_ = nullptr;
};

}  // namespace lanewise::cli
