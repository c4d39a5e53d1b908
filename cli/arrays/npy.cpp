#include "cli/arrays/npy.h"

#include <bit>
#include <charconv>
#include <cstring>

#include "cli/arrays/convert.h"
#include "cli/io/error.h"
#include "cli/io/text.h"

namespace lanewise::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
/// NumPy's names for the types, in the order of lw_type. The bfloat16 of ml_dtypes is saved as two raw bytes.
constexpr std::string_view kTypeCodes[] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                           "u4", "u8", "f4", "f8", "f2", "V2"};

struct Header {
  std::string_view type_code;
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
  std::size_t data_offset = 0;
};

Failure damaged(std::string_view key) { return Failure("the .npy header has no valid '" + std::string(key) + "'"); }

/// What follows `'key':` in the header, which is a Python dictionary.
std::string_view entry(std::string_view dictionary, std::string_view key) {
  const std::size_t start = dictionary.find(key);
  if (start == std::string_view::npos) throw damaged(key);
  std::string_view rest = trim(dictionary.substr(start + key.size()), "'\" ");
  if (!consume(rest, ":")) throw damaged(key);
  return trim(rest);
}

Shape parse_shape(std::string_view text) {
  if (!consume(text, "(") || text.find(')') == std::string_view::npos) throw damaged("shape");
  text = text.substr(0, text.find(')'));
  Shape shape;
  while (!(text = trim(text, ", L")).empty()) {  // Python 2 wrote long integers as 3L.
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    if (error != std::errc()) throw damaged("shape");
    text.remove_prefix(end - text.data());
  }
  return shape;
}

Header parse_header(std::string_view file) {
  if (!is_npy(file)) throw Failure("this is not a .npy file; write one with numpy.save");
  std::string_view rest = file.substr(kMagic.size());
  const auto take = [&](std::size_t size) {
    if (rest.size() < size) throw Failure("the file is truncated inside its header");
    rest.remove_prefix(size);
    return std::string_view(rest.data() - size, size);
  };
  const int version = static_cast<unsigned char>(take(2)[0]);
  if (version < 1 || version > 3) throw Failure("version " + std::to_string(version) + " of .npy is not supported");
  const std::string_view length_bytes = take(version == 1 ? 2 : 4);
  std::uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  const std::string_view dictionary = take(length);

  std::string_view type = entry(dictionary, "descr");
  if (type.starts_with('[')) throw Failure("the array has named fields; save each field as an array of its own");
  if (!consume(type, "'") && !consume(type, "\"")) throw damaged("descr");
  type = type.substr(0, type.find_first_of("'\""));
  const std::string_view order = entry(dictionary, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) throw damaged("fortran_order");
  return {.type_code = trim(type, "<>|="),
          .big_endian = type.starts_with('>'),
          .fortran_order = order.starts_with("True"),
          .shape = parse_shape(entry(dictionary, "shape")),
          .data_offset = file.size() - rest.size()};
}

}  // namespace

bool is_npy(std::string_view bytes) { return bytes.starts_with(kMagic); }

Array read_npy(const Buffer& file) {
  const Header header = parse_header(file.bytes());
  const auto* code = std::ranges::find(kTypeCodes, header.type_code);
  if (code == std::end(kTypeCodes)) {
    throw Failure("the dtype " + quote(header.type_code) +
                  " is not supported; convert the data to bool, integers or floats with NumPy's astype");
  }
  Array array = {.type = static_cast<lw_type>(code - kTypeCodes), .shape = header.shape};
  array.column_major = header.fortran_order && array.rank() > 1;

  const std::size_t element_size = lw_type_size(array.type);
  const std::size_t needed = byte_count(array.shape, element_size);
  const std::size_t present = file.size() - header.data_offset;
  if (present != needed) {
    throw Failure(std::string(present < needed ? "the file is truncated" : "the file holds more than one array") +
                  ": the shape " + format_indices(array.shape) + " needs " + std::to_string(needed) +
                  " bytes of data, and there are " + std::to_string(present));
  }
  array.elements = file.slice(header.data_offset, needed);
  if (header.data_offset % element_size != 0) array.elements = Buffer::copy_of(array.elements.bytes());
  if (header.big_endian) {
    char* bytes = array.elements.data();
    for (std::size_t at = 0; at < needed; at += element_size) std::reverse(bytes + at, bytes + at + element_size);
  }
  return array;
}

void write_npy(const Array& array, OutputFile& file) {
  if (array.type == LW_BF16) return write_npy(convert(array, LW_F32).array, file);
  if (array.type == LW_BIT) return write_npy(convert(array, LW_BOOL).array, file);

  std::string dictionary = "{'descr': '<" + std::string(kTypeCodes[array.type]) + "', 'fortran_order': ";
  dictionary += array.column_major ? "True, 'shape': (" : "False, 'shape': (";
  for (const std::int64_t extent : array.shape) dictionary += std::to_string(extent) + ", ";
  dictionary += ")}";

  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kPrefixSize = kMagic.size() + 4;
  dictionary.append(kAlignment - 1 - (kPrefixSize + dictionary.size()) % kAlignment, ' ');
  dictionary += '\n';
  const char version_and_length[] = {1, 0, static_cast<char>(dictionary.size()),
                                     static_cast<char>(dictionary.size() >> 8)};
  file.write(kMagic);
  file.write({version_and_length, sizeof version_and_length});
  file.write(dictionary);
  file.write(array.elements.bytes());
}

}  // namespace lanewise::cli
