#include "cli/arrays/convert.h"

#include <algorithm>

#include "cli/arrays/number.h"
#include "cli/io/error.h"

namespace lanewise::cli {
namespace {

Failure changed_value(const Array& source, std::size_t position, lw_type type) {
  Shape indices = source.strides();
  for (int axis = 0; axis < source.rank(); ++axis) {
    indices[axis] = static_cast<std::int64_t>(position) / indices[axis] % source.shape[axis];
  }
  const std::string place = source.shape.empty() ? "the value" : "element " + format_indices(indices);
  return Failure(place + " is " + format_element(source, position) + ", which " + lw_type_name(type) +
                 " cannot hold; declare the parameter as " + lw_type_name(source.type) +
                 ", or convert the data first with NumPy's astype");
}

Conversion round_to_f32(const Array& source, Array result) {
  auto* elements = reinterpret_cast<float*>(result.elements.data());
  bool rounded = false;
  for (std::size_t position = 0, count = source.count(); position < count; ++position) {
    const auto wide = source.at<double>(position);
    const auto narrow = static_cast<float>(wide);
    if (std::isinf(narrow) && !std::isinf(wide)) throw changed_value(source, position, LW_F32);
    rounded |= narrow != wide && !std::isnan(wide);
    elements[position] = narrow;
  }
  return {std::move(result), rounded};
}

}  // namespace

Conversion convert(const Array& source, lw_type type) {
  if (source.type == type) return {source};
  Array result = Array::zeros(type, source.shape);
  result.column_major = source.column_major;
  if (source.type == LW_F64 && type == LW_F32) return round_to_f32(source, result);

  // Going through a block of long doubles takes a loop for each type, instead of one for each pair of types.
  constexpr std::size_t kBlockSize = 512;
  long double block[kBlockSize];
  for (std::size_t start = 0, total = source.count(); start < total; start += kBlockSize) {
    const std::size_t count = std::min(kBlockSize, total - start);
    with_type(source.type, [&]<class From>(From) {
      for (std::size_t i = 0; i < count; ++i) block[i] = source.at<From>(start + i);
    });
    with_type(type, [&]<class To>(To) {
      auto* elements = reinterpret_cast<To*>(result.elements.data());
      for (std::size_t i = 0; i < count; ++i) {
        if (!convert_exactly(block[i], elements[start + i])) throw changed_value(source, start + i, type);
      }
    });
  }
  return {result};
}

}  // namespace lanewise::cli
