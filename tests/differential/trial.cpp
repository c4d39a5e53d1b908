#include "differential/trial.h"

#include <algorithm>
#include <cstring>

#include "differential/guarded_memory.h"
#include "differential/sizes.h"

namespace lanewise::differential {
namespace {

constexpr std::int64_t kCanaryBytes = 256;
constexpr std::byte kCanary{0x5A};
constexpr Range kExactFloats{-3, 4};
constexpr std::size_t kScratchIfUnknown = 4 << 20;

std::int64_t size_of(std::int32_t type) { return static_cast<std::int64_t>(lw_type_size(type)); }

std::int32_t type_called(const std::string& name) {
  for (std::int32_t type = 0; lw_type_name(type) != nullptr; ++type) {
    if (name == lw_type_name(type)) return type;
  }
  throw std::invalid_argument("no type is called " + name);
}

/// The arrays keep their distances, at addresses that must not be touched.
std::vector<lw_value> moved_far(std::vector<lw_value> values) {
  constexpr std::uintptr_t kFar = std::uintptr_t{1} << 48;
  for (lw_value& value : values) {
    if (value.rank != 0) value.data = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(value.data) + kFar);
  }
  return values;
}

std::vector<void*> data_of(std::span<const lw_value> values) {
  std::vector<void*> data;
  for (const lw_value& value : values) data.push_back(value.data);
  return data;
}

/// For dense arrays that do not overlap. Being the latest example, its code is what runs.
void prepare_larger(Prepared& prepared, std::span<const lw_value> args) {
  std::vector<lw_value> larger(args.begin(), args.end());
  std::vector<std::array<std::int64_t, LW_MAX_RANK>> shapes(args.size());
  for (std::size_t k = 0; k < args.size(); ++k) {
    if (args[k].rank == 0) continue;
    for (int axis = 0; axis < args[k].rank; ++axis) shapes[k][axis] = args[k].shape[axis] + 3;
    larger[k] = {nullptr, args[k].type, args[k].rank, shapes[k].data()};
  }
  prepared.prepare_also(larger);
}

}  // namespace

Kernel instance_of(const Kernel& kernel, const Settings& settings) {
  std::vector<std::int32_t> types;
  for (const char* variable : kernel.type_variables()) {
    types.push_back(settings.contains(variable) ? type_called(settings.at(variable)) : LW_F32);
  }
  return types.empty() ? kernel : kernel.instantiate(types);
}

Trial::Trial(const Kernel& reference, Settings settings, const Settings& ranges)
    : settings_(std::move(settings)),
      seed_(std::stoull(settings_.at("seed"))),
      is_fast_(reference.signature().is_fast != 0),
      parameter_count_(reference.parameters().size()) {
  const std::string& layout =
      settings_
          .emplace("layout", Random(seed_, "layout").pick({"dense", "dense", "dense", "same", "strided", "overlap"}))
          .first->second;
  if (layout != "dense" && layout != "strided" && layout != "overlap" && layout != "same")
    throw std::invalid_argument("no layout is called " + layout);
  choose_sizes(reference.signature(), seed_, settings_);

  const Kernel instance = instance_of(reference, settings_);
  for (const lw_parameter& parameter : instance.parameters()) arguments_.push_back(describe(parameter, ranges));
  for (std::int32_t type : instance.result_types()) {
    arguments_.push_back({"result" + std::to_string(arguments_.size() - parameter_count_ + 1), type, true});
  }
  for (std::size_t k = 0; k < arguments_.size(); ++k) {
    arguments_[k].buffer = k;
    lay_out(arguments_[k]);
  }
  if (layout == "overlap") overlap_some();
  if (layout == "same") coincide_some();
  buffers_.resize(arguments_.size());
  for (std::size_t k = 0; k < buffers_.size(); ++k) allocate(k);
  run_reference(instance);
}

Trial::Argument Trial::describe(const lw_parameter& parameter, const Settings& ranges) const {
  Argument argument{parameter.name, parameter.type, parameter.mode != LW_MODE_IN};
  for (const char* dimension : std::span(parameter.dimensions, parameter.rank)) {
    argument.shape.push_back(std::max<std::int64_t>(0, evaluate_size(dimension, settings_)));
  }
  if (parameter.rank == 0 && settings_.contains(argument.name)) {
    const std::int64_t value = evaluate_size(argument.name, settings_);
    argument.range = {value, value};  // An empty range gives its start, which may be the largest integer.
  } else if (const auto range = ranges.find(argument.name); range != ranges.end()) {
    const std::size_t dots = range->second.find("..");
    if (dots == std::string::npos) throw std::invalid_argument("expected first..end, not " + range->second);
    argument.range = {evaluate_size(range->second.substr(0, dots), settings_),
                      evaluate_size(range->second.substr(dots + 2), settings_)};
  } else if (is_fast_ && is_float(argument.type) && !settings_.contains("shift")) {
    argument.range = kExactFloats;
  }
  return argument;
}

void Trial::lay_out(Argument& argument) const {
  if (argument.type == LW_BIT) {
    argument.bytes = (argument.shape[0] + 7) / 8;
    return;
  }
  Random random(seed_, argument.name + " strides");
  const std::size_t rank = argument.shape.size();
  argument.is_dense =
      settings_.at("layout") == "dense" || random.percent(settings_.at("layout") == "strided" ? 40 : 90);
  const auto varies = [&](int chance) { return !argument.is_dense && random.percent(chance); };
  const bool is_transposed = varies(30);

  argument.strides.resize(rank);
  std::int64_t span = 1;
  for (std::size_t k = 0; k < rank; ++k) {
    const std::size_t axis = is_transposed ? k : rank - 1 - k;
    std::int64_t stride = std::max<std::int64_t>(span, 1) + (varies(60) ? random.between(1, 3) : 0);
    if (!argument.is_written && varies(8)) stride = 0;
    const std::int64_t reach = stride * (argument.shape[axis] - 1);
    span = argument.shape[axis] == 0 || span == 0 ? 0 : span + reach;
    const bool is_reversed = varies(30);
    argument.strides[axis] = is_reversed ? -stride : stride;
    if (is_reversed) argument.origin += reach * size_of(argument.type);
  }
  argument.bytes = span * size_of(argument.type);
  if (span == 0) argument.origin = 0;
}

// Floats overlap only their own type, since the bits of a NaN are left open. Data with a range must keep it.
void Trial::overlap_some() {
  Random random(seed_, "overlap");
  const auto may_overlap = [](const Argument& argument) { return !argument.shape.empty() && !argument.range; };
  for (std::size_t k = 0; k < arguments_.size(); ++k) {
    const Argument& host = arguments_[k];
    if (!may_overlap(host) || !host.is_written || host.buffer != k) continue;
    for (std::size_t other = 0; other < arguments_.size(); ++other) {
      Argument& guest = arguments_[other];
      const bool is_free = guest.buffer == other && (other > k || !guest.is_written);
      const bool mixes_integers = !is_float(host.type) && !is_float(guest.type);
      const int chance = guest.type == host.type ? 60 : mixes_integers ? 20 : 0;
      if (other == k || !is_free || !may_overlap(guest) || !random.percent(chance)) continue;
      const std::int64_t last = host.bytes / size_of(guest.type) - 1;
      const auto distance = random.pick<std::int64_t>({0, 0, 0, 1, 1, 2, 3, 7, 17, 63, 130, last, last + 1});
      guest.buffer = k;
      guest.offset = distance * random.pick({-1, 1}) * size_of(guest.type);
    }
  }
}

void Trial::coincide_some() {
  Random random(seed_, "same");
  const auto may_coincide = [](const Argument& argument) { return !argument.shape.empty() && !argument.range; };
  for (std::size_t k = 0; k < arguments_.size(); ++k) {
    const Argument& host = arguments_[k];
    if (!may_coincide(host) || !host.is_written || host.buffer != k) continue;
    for (std::size_t other = 0; other < arguments_.size(); ++other) {
      Argument& guest = arguments_[other];
      const bool is_free = guest.buffer == other && (other > k || !guest.is_written);
      const bool is_alike = guest.type == host.type && guest.shape == host.shape;
      if (!is_free || !is_alike || !may_coincide(guest) || !random.percent(85)) continue;
      guest.buffer = k;
      guest.strides = host.strides;
      guest.is_dense = host.is_dense;
      guest.origin = host.origin;
      guest.bytes = host.bytes;
    }
  }
}

void Trial::allocate(std::size_t buffer) {
  std::vector<Argument*> members;
  std::int64_t low = 0;
  std::int64_t high = 0;
  std::int64_t alignment = 1;
  for (Argument& argument : arguments_) {
    if (argument.buffer != buffer) continue;
    members.push_back(&argument);
    low = std::min(low, argument.offset);
    high = std::max(high, argument.offset + argument.bytes);
    alignment = std::max(alignment, size_of(argument.type));
  }
  const auto align = [&](std::int64_t bytes) { return (bytes + alignment - 1) / alignment * alignment; };
  low = -align(-low);

  Random random(seed_, arguments_[buffer].name + " place");
  const bool at_end = random.percent(55);
  std::int64_t slack = random.percent(15) ? random.between(1, 15) * alignment : 0;
  if (settings_.contains("shift")) slack += std::stoll(settings_.at("shift")) * random.between(1, 3) * alignment;
  const auto bytes = static_cast<std::size_t>(align(high) - low + slack + kCanaryBytes);
  const std::span<std::byte> area = guarded::area(buffer, bytes);
  const std::span<std::byte> memory = buffers_[buffer].memory = at_end ? area.last(bytes) : area.first(bytes);
  std::ranges::fill(memory, kCanary);

  const bool has_halves = std::ranges::any_of(arguments_, is_half, &Argument::type);
  for (Argument* argument : members) {
    argument->offset += (at_end ? kCanaryBytes : slack) - low;
    DataStream data(Random(seed_, argument->name), argument->type, argument->range, has_halves);
    const std::int64_t step = size_of(argument->type);
    for (std::int64_t at = 0; at < argument->bytes; at += step) data.write_next(&memory[argument->offset + at]);
  }
  buffers_[buffer].initial.assign(memory.begin(), memory.end());
}

void Trial::run_reference(const Kernel& reference) {
  if (seed_ % 4 == 0) {
    for (std::size_t k = 0; k < parameter_count_; ++k) guarded::set_writable(k, false);
  }
  {
    const guarded::LearnWrites learning;
    reference_error_ = call(reference);
  }
  for (Buffer& buffer : buffers_) buffer.expected.assign(buffer.memory.begin(), buffer.memory.end());
  // A call that fails may leave anything in the writable arrays.
  for (const Argument& argument : arguments_) {
    if (reference_error_ && argument.is_written) guarded::set_writable(argument.buffer, true);
  }
}

std::vector<lw_value> Trial::values() const {
  std::vector<lw_value> values;
  for (const Argument& argument : arguments_) {
    values.push_back({buffers_[argument.buffer].memory.data() + argument.offset + argument.origin, argument.type,
                      static_cast<std::int32_t>(argument.shape.size()), argument.shape.data(),
                      argument.is_dense ? nullptr : argument.strides.data()});
  }
  return values;
}

std::optional<Error> Trial::call(const Kernel& kernel) const {
  const std::vector<lw_value> values = this->values();
  lw_error* error = lw_call(kernel.get(), values.data(), parameter_count_, values.data() + parameter_count_,
                            values.size() - parameter_count_);
  return error == nullptr ? std::nullopt : std::optional(Error(error));
}

// The examples lie elsewhere or are larger, so the call runs on addresses and sizes that it has not seen. If it can be
// cancelled, a cancelled run comes first, after which the arrays pass through the quick tests of `lw_prepared_run`.
std::optional<Error> Trial::call_prepared(const Kernel& kernel) const {
  Random random(seed_, "prepared");
  const std::vector<lw_value> values = this->values();
  const std::span<const lw_value> args = std::span(values).first(parameter_count_);
  const std::span<const lw_value> results = std::span(values).subspan(parameter_count_);
  const std::vector<lw_value> moved = moved_far(values);
  const bool adds_larger = !is_fast_ && settings_.at("layout") == "dense" && random.percent(60);

  Cancel cancel;
  PrepareOptions options{.cancel = random.percent(50) ? &cancel : nullptr};
  std::optional<Prepared> prepared;
  while (!prepared) {
    try {
      prepared = kernel.prepare(std::span(moved).first(parameter_count_), options);
      if (adds_larger) prepare_larger(*prepared, args);
    } catch (const Error& error) {
      if (error.kind() == LW_ERROR_TARGET || std::strstr(error.what(), "`timeout-ms`") != nullptr) return call(kernel);
      if (error.kind() != LW_ERROR_USAGE || options.scratch_bytes != 0) return error;
      prepared.reset();
      options.scratch_bytes = kScratchIfUnknown;
    }
  }
  if (options.cancel == nullptr) return prepared->call(args, results) == LW_OK ? std::nullopt : prepared->take_error();

  cancel.request();
  if (prepared->call(args, results) != LW_ERROR_CANCELLED ||
      prepared->run(data_of(moved).data()) != LW_ERROR_CANCELLED) {
    return Error(LW_ERROR_INTERNAL, "a prepared call was not cancelled");
  }
  prepared->take_error();
  cancel.reset();
  return prepared->run(data_of(values).data()) == LW_OK ? std::nullopt : prepared->take_error();
}

std::string Trial::difference(std::size_t buffer) const {
  const std::span<const std::byte> actual = buffers_[buffer].memory;
  const std::vector<std::byte>& expected = buffers_[buffer].expected;
  if (std::memcmp(actual.data(), expected.data(), actual.size()) == 0) return "";

  for (std::int64_t at = 0; at < std::ssize(actual); ++at) {
    if (actual[at] == expected[at]) continue;
    const auto owner = std::ranges::find_if(arguments_, [&](const Argument& argument) {
      return argument.buffer == buffer && argument.is_written && at >= argument.offset &&
             at < argument.offset + argument.bytes;
    });
    if (owner == arguments_.end()) return "stray write: near " + arguments_[buffer].name;
    const std::int64_t index = (at - owner->offset) / size_of(owner->type);
    const std::int64_t start = owner->offset + index * size_of(owner->type);
    if (reference_error_ || same_element(owner->type, &actual[start], &expected[start], is_fast_)) continue;
    return "wrong value: " + owner->name + " at " + std::to_string(index) + " is " +
           element_text(owner->type, &actual[start]) + ", not " + element_text(owner->type, &expected[start]);
  }
  return "";
}

std::string Trial::difference_from(const Trial& other) const {
  if (reference_error_ || other.reference_error_) {
    return reference_error_.has_value() == other.reference_error_.has_value() ? "" : "only one call fails";
  }
  for (std::size_t k = 0; k < arguments_.size(); ++k) {
    const Argument& ours = arguments_[k];
    for (std::int64_t at = 0; at < ours.bytes; at += size_of(ours.type)) {
      const std::byte* a = &buffers_[ours.buffer].expected[ours.offset + at];
      const std::byte* b = &other.buffers_[ours.buffer].expected[other.arguments_[k].offset + at];
      if (same_element(ours.type, a, b, false)) continue;
      return ours.name + " is " + element_text(ours.type, a) + " or " + element_text(ours.type, b);
    }
  }
  return "";
}

Kernel Trial::specialize(const Kernel& kernel) const {
  std::vector<Binding> bindings;
  for (const auto& [name, value] : settings_) {
    const auto is_dimension = [&](const lw_parameter& parameter) {
      return std::ranges::count(std::span(parameter.dimensions, parameter.rank), name) != 0;
    };
    if (std::ranges::any_of(kernel.parameters(), is_dimension))
      bindings.emplace_back(name, evaluate_size(value, settings_));
  }
  return kernel.specialize(bindings);
}

std::string Trial::compare(const Kernel& kernel) {
  for (std::size_t k = 0; k < buffers_.size(); ++k) {
    if (guarded::is_writable(k)) std::ranges::copy(buffers_[k].initial, buffers_[k].memory.begin());
  }
  // Under half of the seeds, the call finds a generic kernel's instance by itself.
  const Kernel callee = settings_.contains("specialize") ? specialize(instance_of(kernel, settings_))
                        : seed_ % 2 == 0                 ? instance_of(kernel, settings_)
                                                         : kernel;
  const bool is_prepared = seed_ % 3 == 0 && callee.type_variables().empty();
  const std::optional<Error> error = is_prepared ? call_prepared(callee) : call(callee);
  if (error && error->kind() == LW_ERROR_INTERNAL) return error->what();
  if (error && !reference_error_) return std::string("false failure: ") + error->what();
  if (!error && reference_error_) return std::string("missed failure: ") + reference_error_->what();
  if (error && (error->kind() != reference_error_->kind() || (error->line() == 0) != (reference_error_->line() == 0))) {
    return std::string("wrong failure: ") + error->what() + ", not " + reference_error_->what();
  }
  for (std::size_t k = 0; k < buffers_.size(); ++k) {
    if (std::string text = difference(k); !text.empty()) return text;
  }
  return "";
}

}  // namespace lanewise::differential
