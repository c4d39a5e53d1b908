#include "cli/commands/call.h"

#include <algorithm>

#include "cli/io/error.h"

namespace lanewise::cli {
namespace {

/// Bytes that are one for each bit, and all 0 or 1, are more likely truth values than packed bits.
void refuse_unpacked_bytes(const Array& bits, const char* name) {
  const bool has_byte_for_each = bits.count() > 1 && bits.count() == bits.elements.size();
  const auto is_truth_value = [](char byte) { return byte == 0 || byte == 1; };
  if (!has_byte_for_each || !std::ranges::all_of(bits.elements.bytes(), is_truth_value)) return;
  throw Failure("argument " + quote(name) + ": uint8 stands for packed bits, but this has a 0 or 1 for each bit; " +
                "save it as bool, or pack it with numpy.packbits(..., bitorder='little')");
}

}  // namespace

Call::Call(const Kernel& kernel, const std::map<std::string, Array>& given) : arguments_(kernel.parameters().size()) {
  const std::span<const lw_parameter> parameters = kernel.parameters();
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    const auto found = given.find(parameters[index].name);
    if (found == given.end()) {
      argument_values_.push_back({.type = parameters[index].type, .rank = parameters[index].rank});
    } else {
      arguments_[index] = found->second;
      argument_values_.push_back(value_of(arguments_[index]));
      if (arguments_[index].length_is_open) argument_values_[index].shape = nullptr;
    }
  }
  find_bit_lengths(kernel);
  kernel.check_output_memory(argument_values_);
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (given.contains(parameters[index].name)) continue;
    const auto type = static_cast<lw_type>(parameters[index].type);
    arguments_[index] = Array::zeros(type, kernel.output_shape(argument_values_, index));
    argument_values_[index] = value_of(arguments_[index]);
  }
  for (const std::int32_t type : kernel.result_types())
    results_.push_back(Array::zeros(static_cast<lw_type>(type), {}));
  for (const Array& result : results_) result_values_.push_back(value_of(result));
}

void Call::find_bit_lengths(const Kernel& kernel) {
  for (std::size_t index = 0; index < arguments_.size(); ++index) {
    Array& bits = arguments_[index];
    if (!bits.length_is_open) continue;
    bits.shape[0] = kernel.bit_length(argument_values_, index, static_cast<std::int64_t>(bits.elements.size()));
    bits.length_is_open = false;
    refuse_unpacked_bytes(bits, kernel.parameters()[index].name);
    argument_values_[index] = value_of(bits);
  }
}

lw_value Call::value_of(const Array& array) {
  const std::int64_t* strides = array.column_major ? strides_.emplace_back(array.strides()).data() : nullptr;
  return {array.elements.data(), array.type, array.rank(), array.shape.data(), strides};
}

}  // namespace lanewise::cli
