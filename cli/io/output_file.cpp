#include "cli/io/output_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "cli/io/error.h"

namespace lanewise::cli {
namespace {

OutputFile* open_files = nullptr;  // A linked list, since a signal handler walks it.

void remove_temporaries_and_die(int signal) {
  OutputFile::remove_temporaries();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

mode_t permissions_for(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
  }
  if (!S_ISREG(status.st_mode)) throw Failure("cannot write " + path + ": it is not a regular file");
  if (access(path.c_str(), W_OK) != 0) throw system_failure("write", path);
  return status.st_mode & 0777;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  const mode_t permissions = permissions_for(path_);
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path_), error);
  if (error) throw Failure("cannot write " + path_ + ": " + error.message());
  destination_ = resolved;
  temporary_ = resolved.parent_path() / ".lanewise-XXXXXX";

  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, remove_temporaries_and_die) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  const int descriptor = mkstemp(temporary_.data());
  if (descriptor < 0) throw system_failure("write", path_);
  next_ = std::exchange(open_files, this);
  fchmod(descriptor, permissions);
  file_ = fdopen(descriptor, "wb");
}

OutputFile::~OutputFile() {
  if (file_) std::fclose(file_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
  OutputFile** link = &open_files;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

void OutputFile::write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (!file_ || std::fwrite(bytes.data(), bytes.size(), 1, file_) != 1) throw system_failure("write", path_);
}

void OutputFile::close() {
  if (file_ && std::fclose(std::exchange(file_, nullptr)) != 0) throw system_failure("write", path_);
}

void OutputFile::commit() {
  close();
  if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) throw system_failure("write", path_);
  temporary_.clear();
}

void OutputFile::remove_temporaries() {
  for (const OutputFile* file = open_files; file; file = file->next_) unlink(file->temporary_.c_str());
}

}  // namespace lanewise::cli
