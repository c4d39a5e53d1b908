#include "cli/report/json.h"

#include "cli/arrays/number.h"
#include "cli/report/terminal.h"

namespace lanewise::cli {

void JsonOutput::finish() {
  writer_.EndObject();
  stream_.Flush();
  print("\n");
}

void JsonOutput::member(const char* key, const char* text) {
  writer_.Key(key);
  writer_.String(text);
}

void JsonOutput::member(const char* key, std::int64_t number) {
  writer_.Key(key);
  writer_.Int64(number);
}

void JsonOutput::member(const char* key, double number) {
  writer_.Key(key);
  writer_.Double(number);
}

void JsonOutput::array(const Array& array) { subarray(array, array.strides(), 0, 0); }

void JsonOutput::subarray(const Array& array, const Shape& strides, int axis, std::size_t position) {
  if (axis < array.rank()) {
    writer_.StartArray();
    for (std::int64_t i = 0; i < array.shape[axis]; ++i)
      subarray(array, strides, axis + 1, position + i * strides[axis]);
    writer_.EndArray();
    return;
  }
  const std::string text = format_element(array, position);
  if (text == "nan" || text.ends_with("inf")) {
    writer_.String(text.c_str());
  } else {
    writer_.RawValue(text.data(), text.size(), rapidjson::kNumberType);
  }
}

}  // namespace lanewise::cli
