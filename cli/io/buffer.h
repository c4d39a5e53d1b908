#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace lanewise::cli {

/// Writable bytes. Copies share them.
class Buffer {
 public:
  Buffer() = default;
  Buffer(std::shared_ptr<char> data, std::size_t size) : data_(std::move(data)), size_(size) {}

  /// Zero-filled pages, which cost no memory until they are touched.
  static Buffer zeros(std::size_t size);
  static Buffer copy_of(std::string_view bytes);

  char* data() const { return data_.get(); }
  std::size_t size() const { return size_; }
  std::string_view bytes() const { return {data(), size_}; }
  Buffer slice(std::size_t offset, std::size_t size) const;

 private:
  std::shared_ptr<char> data_;
  std::size_t size_ = 0;
};

}  // namespace lanewise::cli
