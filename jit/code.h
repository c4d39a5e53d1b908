#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <system_error>

#include "ir/frame.h"

namespace lanewise::jit {

/// The system would not give us executable memory.
struct MapError : std::system_error {
  using std::system_error::system_error;
};

/// A compiled function and its constants, in pages that are never writable and executable at once.
class Code {
 public:
  Code() = default;
  /// Copies `image`, which starts with the entry point. Throws `MapError`.
  explicit Code(std::span<const std::uint8_t> image, std::size_t stack_bytes = 0);

  ir::frame::Entry entry() const { return reinterpret_cast<ir::frame::Entry>(pages_.get()); }
  std::span<const std::uint8_t> bytes() const { return {pages_.get(), pages_.get_deleter().size}; }
  /// The size of its stack frame, but for saved registers and alignment.
  std::size_t stack_bytes() const { return stack_bytes_; }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(std::uint8_t* pages) const;
  };
  std::unique_ptr<std::uint8_t, Unmap> pages_{nullptr, Unmap{0}};
  std::size_t stack_bytes_ = 0;
};

}  // namespace lanewise::jit
