#pragma once

#include <rapidjson/filewritestream.h>
#include <rapidjson/writer.h>

#include "cli/arrays/array.h"

namespace lanewise::cli {

/// One JSON object on standard output.
class JsonOutput {
 public:
  JsonOutput() { writer_.StartObject(); }
  void finish();

  rapidjson::Writer<rapidjson::FileWriteStream>* operator->() { return &writer_; }

  void member(const char* key, const char* text);
  void member(const char* key, std::int64_t number);
  void member(const char* key, double number);
  /// A scalar, or nested lists. Numbers that are not finite become "nan", "inf" and "-inf".
  void array(const Array& array);

 private:
  void subarray(const Array& array, const Shape& strides, int axis, std::size_t position);

  char buffer_[1 << 14];
  rapidjson::FileWriteStream stream_{stdout, buffer_, sizeof buffer_};
  rapidjson::Writer<rapidjson::FileWriteStream> writer_{stream_};
};

}  // namespace lanewise::cli
