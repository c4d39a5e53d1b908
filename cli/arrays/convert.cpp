#include "cli/arrays/convert.h"

#include <algorithm>

#include "cli/arrays/bits.h"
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

template <class From, class To>
Conversion round_floats(const Array& source, Array result) {
  auto* elements = reinterpret_cast<To*>(result.elements.data());
  bool rounded = false;
  for (std::size_t position = 0, count = source.count(); position < count; ++position) {
    const double before = source.at<From>(position);
    elements[position] = static_cast<To>(before);
    const double after = elements[position];
    if (std::isinf(after) && !std::isinf(before)) throw changed_value(source, position, result.type);
    rounded |= after != before && !std::isnan(before);
  }
  return {std::move(result), rounded};
}

Conversion convert_floats(const Array& source, const Array& result) {
  Conversion conversion;
  with_type(source.type, [&]<class From>(From) {
    with_type(result.type, [&]<class To>(To) {
      if constexpr (!std::is_integral_v<From> && !std::is_integral_v<To>) {
        conversion = round_floats<From, To>(source, result);
      }
    });
  });
  return conversion;
}

}  // namespace

Conversion convert(const Array& source, lw_type type) {
  if (source.type == type) return {source};
  if (type == LW_BIT) return {pack_bits(convert(source, LW_BOOL).array)};
  Array result = Array::zeros(type, source.shape);
  result.column_major = source.column_major;
  if (is_float(source.type) && is_float(type)) return convert_floats(source, result);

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
