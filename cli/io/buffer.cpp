#include "cli/io/buffer.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#include "cli/io/error.h"

namespace lanewise::cli {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const {
    if (file != stdin) std::fclose(file);
  }
};

std::string read_stream(std::FILE* file, const std::string& path) {
  std::string contents;
  char block[1 << 16];
  while (const std::size_t count = std::fread(block, 1, sizeof block, file)) contents.append(block, count);
  if (std::ferror(file)) throw system_failure("read", path);
  return contents;
}

}  // namespace

Buffer Buffer::own_mapping(void* pages, std::size_t size) {
  return {std::shared_ptr<char>(static_cast<char*>(pages), [size](char* start) { munmap(start, size); }), size};
}

Buffer Buffer::zeros(std::size_t size) {
  if (size == 0) return {};
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw system_failure("allocate", std::to_string(size) + " bytes");
  return own_mapping(pages, size);
}

Buffer Buffer::copy_of(std::string_view bytes) {
  Buffer copy = zeros(bytes.size());
  std::ranges::copy(bytes, copy.data());
  return copy;
}

Buffer Buffer::read(const std::string& path) {
  const std::unique_ptr<std::FILE, CloseFile> file(path == "-" ? stdin : std::fopen(path.c_str(), "rb"));
  struct stat status {};
  if (!file || fstat(fileno(file.get()), &status) != 0) throw system_failure("read", path);
  if (path == "-" || !S_ISREG(status.st_mode) || status.st_size == 0) return copy_of(read_stream(file.get(), path));

  const auto size = static_cast<std::size_t>(status.st_size);
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fileno(file.get()), 0);
  if (pages == MAP_FAILED) throw system_failure("map", path);
  return own_mapping(pages, size);
}

Buffer Buffer::slice(std::size_t offset, std::size_t size) const {
  return {std::shared_ptr<char>(data_, data() + offset), size};
}

}  // namespace lanewise::cli
