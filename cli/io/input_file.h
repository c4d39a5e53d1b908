#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "cli/io/buffer.h"

namespace lanewise::cli {

/// Tells files apart, whatever paths and links lead to them.
struct FileId {
  dev_t device = 0;
  ino_t inode = 0;

  /// Of standard input for "-". Nothing if there is no such file.
  static std::optional<FileId> of(const std::string& path);
  auto operator<=>(const FileId&) const = default;
};

/// A file, or standard input for "-". A regular file is mapped, so it shows what other programs do to it: touching a
/// part that was cut off ends the command with an error, and `check_unchanged` finds any other change.
class InputFile {
 public:
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Each call gives bytes of their own, and writing to them never reaches the file.
  Buffer contents();
  /// The same, but safe from whatever happens to the file later.
  Buffer copy_of_contents();
  /// Fails if what was computed from the contents cannot be trusted.
  void check_unchanged() const;

  FileId id() const { return {status_.st_dev, status_.st_ino}; }

 private:
  bool can_be_mapped() const { return path_ != "-" && S_ISREG(status_.st_mode) && status_.st_size > 0; }

  std::string path_;
  int descriptor_;
  struct stat status_ {};
  std::optional<std::string> streamed_;
};

}  // namespace lanewise::cli
