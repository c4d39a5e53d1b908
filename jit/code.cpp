#include "jit/code.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>

namespace lanewise::jit {

Code::Code(std::span<const std::uint8_t> image, std::size_t stack_bytes) : stack_bytes_(stack_bytes) {
  void* pages = mmap(nullptr, image.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED) throw MapError(errno, std::generic_category(), "cannot map memory for machine code");
  pages_ = {static_cast<std::uint8_t*>(pages), Unmap{image.size()}};
  std::memcpy(pages_.get(), image.data(), image.size());
  if (mprotect(pages, image.size(), PROT_READ | PROT_EXEC) != 0) {
    throw MapError(errno, std::generic_category(), "cannot make machine code executable");
  }
}

void Code::Unmap::operator()(std::uint8_t* pages) const { munmap(pages, size); }

}  // namespace lanewise::jit
