#include "callable.h"

#include <algorithm>

namespace lanewise::python {
namespace {

/// An array that stays off the heap at usual sizes, since a short call has no time for allocation.
template <class T>
class Scratch {
 public:
  explicit Scratch(std::size_t size)
      : items_(size <= kLocalSize ? reinterpret_cast<T*>(local_) : std::allocator<T>().allocate(size), size) {
    std::uninitialized_default_construct(items_.begin(), items_.end());
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::destroy(items_.begin(), items_.end());
    if (items_.size() > kLocalSize) std::allocator<T>().deallocate(items_.data(), items_.size());
  }

  T& operator[](std::size_t index) { return items_[index]; }
  std::span<T> all() { return items_; }

 private:
  static constexpr std::size_t kLocalSize = 12;

  alignas(T) std::byte local_[kLocalSize * sizeof(T)];
  std::span<T> items_;
};

}  // namespace

struct Callable::Slot {
  PyObject* given = nullptr;
  Argument argument;
};

Callable::Callable(Kernel kernel, nb::object cancel)
    : kernel_(std::move(kernel)),
      cancel_owner_(std::move(cancel)),
      cancel_(cancel_owner_.is_none() ? nullptr : nb::cast<const UserCancel*>(cancel_owner_)),
      parameters_(kernel_.parameters()),
      result_types_(kernel_.result_types()),
      return_count_(result_types_.size() + std::ranges::count(parameters_, LW_MODE_OUT, &lw_parameter::mode)) {}

nb::object Callable::call(PyObject* args, PyObject* keywords) const {
  const std::size_t count = parameters_.size();
  Scratch<Slot> slots(count);
  match_arguments(args, keywords, slots.all());
  if (!kernel_.type_variables().empty()) return Callable(instance_for(slots.all()), cancel_owner_).call(args, keywords);

  Scratch<lw_value> values(count);
  bool allocates = false;
  for (std::size_t i = 0; i < count; ++i) {
    const lw_parameter& parameter = parameters_[i];
    if (parameter.mode == LW_MODE_OUT && (!slots[i].given || slots[i].given == Py_None)) {
      values[i] = {.type = parameter.type, .rank = parameter.rank};
      allocates = true;
    } else if (slots[i].given) {
      values[i] = slots[i].argument.read(slots[i].given, parameter);
    } else {
      throw misuse("missing argument '" + std::string(parameter.name) + "'");
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    Argument& argument = slots[i].argument;
    if (parameters_[i].type != LW_BIT || !argument.object().is_valid()) continue;
    argument.set_bit_length(values[i], kernel_.bit_length(values.all(), i, argument.byte_count()));
  }
  if (allocates) allocate_outputs(slots.all(), values.all());

  Scratch<Scalar> scalars(result_types_.size());
  Scratch<lw_value> results(result_types_.size());
  for (std::size_t i = 0; i < result_types_.size(); ++i) results[i] = {scalars[i].bytes, result_types_[i]};
  run(values.all(), results.all());
  if (return_count_ == 0) return nb::none();

  Scratch<nb::object> returned(return_count_);
  std::size_t filled = 0;
  for (; filled < result_types_.size(); ++filled) returned[filled] = to_python(scalars[filled], result_types_[filled]);
  for (std::size_t i = 0; i < count; ++i) {
    if (parameters_[i].mode == LW_MODE_OUT) returned[filled++] = nb::borrow(slots[i].argument.object());
  }
  if (return_count_ == 1) return std::move(returned[0]);
  nb::list list;
  for (const nb::object& each : returned.all()) list.append(each);
  return nb::tuple(list);
}

Kernel Callable::instance_for(std::span<const Slot> slots) const {
  const std::size_t count = kernel_.type_variables().size();
  Scratch<TypeClaim> best(count);
  // Arrays first, since they mostly settle it.
  for (const bool arrays : {true, false}) {
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const lw_parameter& parameter = parameters_[i];
      const bool is_given = slots[i].given && slots[i].given != Py_None;
      if (parameter.type < LW_TYPE_VARIABLE || (parameter.rank != 0) != arrays || !is_given) continue;
      TypeClaim& claim = best[parameter.type - LW_TYPE_VARIABLE];
      if (claim.strength == TypeClaim::kOfArray) continue;
      claim = std::ranges::max(claim, claim_of(slots[i].given, parameter), {}, &TypeClaim::strength);
    }
  }
  Scratch<std::int32_t> types(count);
  for (std::size_t k = 0; k < count; ++k) {
    if (best[k].strength == 0)
      throw misuse("no argument gives the type '" + std::string(kernel_.type_variables()[k]) + "'");
    types[k] = best[k].type;
  }
  return kernel_.instantiate(types.all());
}

void Callable::allocate_outputs(std::span<Slot> slots, std::span<lw_value> values) const {
  kernel_.check_output_memory(values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const lw_parameter& parameter = parameters_[i];
    if (parameter.mode != LW_MODE_OUT || values[i].shape) continue;
    std::int64_t shape[LW_MAX_RANK];
    std::int32_t axes[LW_MAX_RANK];
    throw_if(lw_kernel_output_layout(kernel_.get(), values.data(), values.size(), i, shape, axes));
    Argument& argument = slots[i].argument;
    if (std::is_sorted(axes, axes + parameter.rank)) {
      values[i] = argument.allocate(parameter, shape, !is_formula && !kernel_.overwrites(i));
    } else {
      values[i] = argument.allocate_in_order(parameter, shape, std::span(axes).first(parameter.rank));
    }
    if (parameter.type != LW_BF16) continue;
    nb::list given;
    for (std::size_t k = 0; k < slots.size(); ++k) {
      if (parameters_[k].type == LW_BF16 && slots[k].given) given.append(nb::handle(slots[k].given));
    }
    argument.view_as(call_package("lanewise._storage", "bfloat16_like", given));
  }
}

void Callable::match_arguments(PyObject* args, PyObject* keywords, std::span<Slot> slots) const {
  const auto positional = static_cast<std::size_t>(PyTuple_GET_SIZE(args));
  if (positional > slots.size()) throw misuse("too many arguments (" + std::to_string(positional) + ")");
  for (std::size_t i = 0; i < positional; ++i) slots[i].given = PyTuple_GET_ITEM(args, i);
  if (!keywords) return;

  PyObject* name = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(keywords, &position, &name, &value);) {
    const std::size_t index = parameter_named(name);
    if (slots[index].given) throw misuse("argument '" + std::string(parameters_[index].name) + "' is given twice");
    slots[index].given = value;
  }
}

std::size_t Callable::parameter_named(PyObject* name) const {
  const char* text = PyUnicode_AsUTF8(name);
  if (!text) throw nb::python_error();
  const auto found = std::ranges::find(parameters_, std::string_view(text), &lw_parameter::name);
  if (found == parameters_.end()) throw misuse("there is no parameter '" + std::string(text) + "'");
  return found - parameters_.begin();
}

void Callable::run(std::span<const lw_value> args, std::span<const lw_value> results) const {
  const InterruptScope interrupts(cancel_);
  interrupts.run([&] {
    const Unlocked unlocked;
    kernel_.call(args, results, interrupts.token());
  });
}

Error Callable::misuse(const std::string& problem) const {
  return {LW_ERROR_ARGUMENT, problem + " in a call of " + kernel_.signature().text};
}

}  // namespace lanewise::python
