// Any bytes are either refused by each reader, or give an array whose shape matches its elements.
#include <cstdlib>

#include "cli/arrays/convert.h"
#include "cli/arrays/list.h"
#include "cli/arrays/npy.h"
#include "cli/arrays/number.h"
#include "cli/csv/table.h"
#include "cli/io/error.h"

namespace {

using namespace lanewise::cli;

template <class Reader>
void try_reading(lw_type type, Reader read) {
  try {
    const Array array = read();
    if (byte_count(array.shape, lw_type_size(array.type)) != array.elements.size()) std::abort();
    if (array.count() > 0 && !is_number(format_element(array, array.count() - 1))) std::abort();
    convert(array, type);
  } catch (const Failure& refusal) {
    if (*refusal.what() == '\0') std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  // The size chooses the request, so that real files serve as seeds unchanged.
  const auto type = static_cast<lw_type>(size % (LW_F64 + 1));
  constexpr const char* kColumns[] = {"", "2", "close"};
  TableRequest request = {.column = kColumns[size % 3]};
  if (size % 2 == 0) request.type = type;
  if (size % 5 < 3) request.rank = static_cast<int>(size % 5);
  if (size % 7 < 2) request.options.decimal = ".,"[size % 7];
  if (size % 11 < 2) request.options.has_header = size % 11 == 0;
  if (size % 13 < 3) request.options.delimiter = ", "[size % 13];
  request.options.missing_is_nan = size % 17 < 8;

  try_reading(type, [&] { return read_npy(Buffer::copy_of(bytes)); });
  try_reading(type, [&] { return read_table(bytes, request).array; });
  try_reading(type, [&] { return read_list(bytes, request.type); });
  return 0;
}
