#pragma once

#include <cstddef>
#include <span>

/// Areas of whole pages between inaccessible ones. They are numbered and reused, since mapping costs more than a call.
namespace lanewise::differential::guarded {

/// A writable area of at least `bytes`. It replaces what was last returned for that `number`.
std::span<std::byte> area(std::size_t number, std::size_t bytes);

void set_writable(std::size_t number, bool writable);
bool is_writable(std::size_t number);

/// While this lives, a write to a read-only area makes it writable instead of crashing.
class LearnWrites {
 public:
  LearnWrites();
  ~LearnWrites();
  LearnWrites(const LearnWrites&) = delete;
  LearnWrites& operator=(const LearnWrites&) = delete;
};

}  // namespace lanewise::differential::guarded
