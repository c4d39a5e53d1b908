#include "cli/arrays/bits.h"

#include "cli/io/error.h"

namespace lanewise::cli {
namespace {

void require_vector(const Array& array) {
  if (array.rank() != 1) throw Failure("a bit array has rank 1, not " + std::to_string(array.rank()));
}

}  // namespace

Array pack_bits(const Array& truths) {
  require_vector(truths);
  Array bits = Array::zeros(LW_BIT, truths.shape);
  auto* bytes = reinterpret_cast<std::uint8_t*>(bits.elements.data());
  for (std::size_t position = 0, count = truths.count(); position < count; ++position) {
    bytes[position / 8] |= static_cast<std::uint8_t>(truths.at<bool>(position) << position % 8);
  }
  return bits;
}

Array bytes_as_bits(const Array& bytes) {
  require_vector(bytes);
  return {.type = LW_BIT, .shape = {8 * bytes.shape[0]}, .elements = bytes.elements, .length_is_open = true};
}

Array bits_as_bytes(const Array& bits) {
  return {.type = LW_U8, .shape = {static_cast<std::int64_t>(bits.elements.size())}, .elements = bits.elements};
}

}  // namespace lanewise::cli
