#include "cli/report/preview.h"

#include "cli/arrays/number.h"
#include "cli/io/error.h"

namespace lanewise::cli {
namespace {

/// How many entries to show at each end of an axis.
std::int64_t edge_size(const Array& array, int axis) {
  const int axes_inside = array.rank() - 1 - axis;
  if (axes_inside == 0) return array.rank() == 1 ? 5 : 4;
  return axes_inside == 1 ? 3 : 1;
}

std::string preview_axis(const Array& array, int axis, std::size_t position) {
  if (axis == array.rank()) return format_element(array, position);
  const std::int64_t extent = array.shape[axis];
  const std::int64_t stride = array.strides()[axis];
  const std::int64_t edge = edge_size(array, axis);
  std::vector<std::string> entries;
  for (std::int64_t index = 0; index < extent; ++index) {
    if (index == edge && extent > 2 * edge + 1) {
      entries.emplace_back("...");
      index = extent - edge;
    }
    entries.push_back(preview_axis(array, axis + 1, position + index * stride));
  }
  const bool is_row = axis + 1 == array.rank();
  return "[" + join(entries, is_row ? ", " : ",\n" + std::string(axis + 1, ' ')) + "]";
}

}  // namespace

std::string preview(const Array& array) { return array.count() == 0 ? "[]" : preview_axis(array, 0, 0); }

}  // namespace lanewise::cli
