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
  /// Replaces the file at the path, keeping its permissions and any symbolic link that leads to it.
  void commit();

  const std::string& destination() const { return destination_; }

  /// For a signal handler that ends the process.
  static void remove_temporaries();

 private:
  std::string path_;
  std::string destination_;
  std::string temporary_;
  std::FILE* file_ = nullptr;
  OutputFile* next_ = nullptr;
};

}  // namespace lanewise::cli
