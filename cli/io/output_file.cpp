#include "cli/io/output_file.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <utility>

#include "cli/io/error.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kEndingSignals[] = {SIGINT, SIGTERM, SIGHUP};

OutputFile* open_files = nullptr;  // A linked list, since a signal handler walks it.

void remove_temporaries_and_die(int signal) {
  OutputFile::remove_temporaries();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// Keeps the signals that would end the process waiting, while it lives.
class SignalDelay {
 public:
  SignalDelay() {
    const auto note = [](int signal) { waiting_ = signal; };
    for (const int signal : kEndingSignals) handle(signal, note);
  }
  ~SignalDelay() {
    for (const int signal : kEndingSignals) handle(signal, remove_temporaries_and_die);
    if (waiting_ != 0) remove_temporaries_and_die(waiting_);
  }

 private:
  static void handle(int signal, void (*handler)(int)) {
    if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
  }

  static inline volatile std::sig_atomic_t waiting_ = 0;
};

/// Nothing if there is no such file yet. Fails on a loop of links.
std::optional<struct stat> status_of_writable(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT) return std::nullopt;
    throw system_failure("write", path);
  }
  if (!S_ISREG(status.st_mode)) throw Failure("cannot write " + path + ": it is not a regular file");
  if (access(path.c_str(), W_OK) != 0) throw system_failure("write", path);
  return status;
}

/// Also where the last link leads to a file that is yet to be made.
fs::path follow_links(const std::string& path) {
  try {
    fs::path followed = fs::absolute(path);
    while (fs::is_symlink(followed)) followed = followed.parent_path() / fs::read_symlink(followed);
    return fs::canonical(followed.parent_path()) / followed.filename();
  } catch (const fs::filesystem_error& error) {
    throw Failure("cannot write " + path + ": " + error.code().message());
  }
}

mode_t default_permissions() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

/// Makes a new file fit to replace an old one, if it can be: other names and access lists would not carry over.
bool make_like(int descriptor, const std::string& old_path, const struct stat& old) {
  if (old.st_nlink > 1 || getxattr(old_path.c_str(), "system.posix_acl_access", nullptr, 0) > 0) return false;
  return fchown(descriptor, old.st_uid, old.st_gid) == 0 && fchmod(descriptor, old.st_mode & 0777) == 0;
}

/// Claims the space first, so that a full disk leaves the old contents.
bool overwrite(const std::string& path, const std::string& source_path) {
  const SignalDelay delay;
  const int source = open(source_path.c_str(), O_RDONLY);
  const int target = open(path.c_str(), O_WRONLY);
  struct stat status {};
  bool succeeded = source >= 0 && target >= 0 && fstat(source, &status) == 0;
  if (succeeded && fallocate(target, FALLOC_FL_KEEP_SIZE, 0, status.st_size) != 0) {
    succeeded = errno != ENOSPC && errno != EDQUOT;
  }
  for (off_t done = 0; succeeded && done < status.st_size;) {
    succeeded = sendfile(target, source, &done, status.st_size - done) > 0;
  }
  succeeded = succeeded && ftruncate(target, status.st_size) == 0;
  if (source >= 0) close(source);
  return target >= 0 && close(target) == 0 && succeeded;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  const std::optional<struct stat> old = status_of_writable(path_);
  const fs::path followed = follow_links(path_);
  destination_ = followed;
  temporary_ = followed.parent_path() / ".lanewise-XXXXXX";

  const SignalDelay delay;
  const int descriptor = mkstemp(temporary_.data());
  if (descriptor < 0) throw system_failure("write", path_);
  next_ = std::exchange(open_files, this);
  if (old) {
    overwrites_ = !make_like(descriptor, destination_, *old);
  } else {
    fchmod(descriptor, default_permissions());
  }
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
  if (overwrites_) {
    if (!overwrite(destination_, temporary_)) throw system_failure("write", path_);
    return;
  }
  if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) throw system_failure("write", path_);
  temporary_.clear();
}

void OutputFile::remove_temporaries() {
  for (const OutputFile* file = open_files; file; file = file->next_) unlink(file->temporary_.c_str());
}

}  // namespace lanewise::cli
