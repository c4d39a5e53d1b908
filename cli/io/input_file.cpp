#include "cli/io/input_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <list>
#include <utility>

#include "cli/io/error.h"
#include "cli/io/output_file.h"

namespace lanewise::cli {
namespace {

struct Mapping {
  std::string_view bytes;
  std::string complaint;  // Ready made, since a signal handler cannot allocate.
};

std::list<Mapping> mappings;

std::string changed(const std::string& path) { return path + " was truncated or changed while it was being read"; }

void on_bus_error(int signal, siginfo_t* info, void*) {
  static std::atomic_flag is_reported;
  while (is_reported.test_and_set()) pause();  // Another thread is ending the process.
  OutputFile::remove_temporaries();
  const auto* address = static_cast<const char*>(info->si_addr);
  for (const auto& [bytes, complaint] : mappings) {
    if (address < bytes.data() || address >= bytes.data() + bytes.size()) continue;
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, complaint.data(), complaint.size());
    _exit(1);
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

Buffer map(int descriptor, std::size_t size, const std::string& path) {
  struct sigaction action {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);

  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, 0);
  if (pages == MAP_FAILED) throw system_failure("map", path);
  auto* bytes = static_cast<char*>(pages);
  mappings.push_front({{bytes, size}, "lanewise: error: " + changed(path) + "\n"});
  const auto unmap = [size, mapping = mappings.begin()](char* start) {
    mappings.erase(mapping);
    munmap(start, size);
  };
  return {std::shared_ptr<char>(bytes, unmap), size};
}

std::string read_to_end(int descriptor, const std::string& path) {
  std::string contents;
  char block[1 << 16];
  while (const ssize_t count = read(descriptor, block, sizeof block)) {
    if (count < 0) throw system_failure("read", path);
    contents.append(block, count);
  }
  return contents;
}

}  // namespace

std::optional<FileId> FileId::of(const std::string& path) {
  struct stat status {};
  if ((path == "-" ? fstat(STDIN_FILENO, &status) : stat(path.c_str(), &status)) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

InputFile::InputFile(std::string path)
    : path_(std::move(path)), descriptor_(path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY)) {
  if (descriptor_ < 0 || fstat(descriptor_, &status_) != 0) throw system_failure("read", path_);
}

InputFile::~InputFile() { close(descriptor_); }

Buffer InputFile::contents() {
  if (can_be_mapped()) return map(descriptor_, status_.st_size, path_);
  if (!streamed_) streamed_ = read_to_end(descriptor_, path_);
  return Buffer::copy_of(*streamed_);
}

Buffer InputFile::copy_of_contents() {
  if (!can_be_mapped()) return contents();
  Buffer copy = Buffer::zeros(status_.st_size);
  for (off_t done = 0; done < status_.st_size;) {
    const ssize_t count = pread(descriptor_, copy.data() + done, status_.st_size - done, done);
    if (count <= 0) throw count == 0 ? Failure(changed(path_)) : system_failure("read", path_);
    done += count;
  }
  return copy;
}

void InputFile::check_unchanged() const {
  if (!S_ISREG(status_.st_mode)) return;
  struct stat now {};
  if (fstat(descriptor_, &now) != 0) throw system_failure("read", path_);
  const bool same_time = now.st_mtim.tv_sec == status_.st_mtim.tv_sec && now.st_mtim.tv_nsec == status_.st_mtim.tv_nsec;
  if (!same_time || now.st_size != status_.st_size) throw Failure(changed(path_));
}

}  // namespace lanewise::cli
