#include "cli/io/buffer.h"

#include <sys/mman.h>

#include <algorithm>

#include "cli/io/error.h"

namespace lanewise::cli {
Buffer Buffer::zeros(std::size_t size) {
  if (size == 0) return {};
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw system_failure("allocate", std::to_string(size) + " bytes");
  madvise(pages, size, MADV_HUGEPAGE);  // Fewer page faults and TLB misses, if the system agrees.
  return {std::shared_ptr<char>(static_cast<char*>(pages), [size](char* start) { munmap(start, size); }), size};
}

Buffer Buffer::copy_of(std::string_view bytes) {
  Buffer copy = zeros(bytes.size());
  std::ranges::copy(bytes, copy.data());
  return copy;
}

Buffer Buffer::slice(std::size_t offset, std::size_t size) const {
  return {std::shared_ptr<char>(data_, data() + offset), size};
}

}  // namespace lanewise::cli
