#pragma once

#include "interrupt.h"
#include "values.h"

namespace lanewise::python {

/// A kernel as Python calls it.
class Callable {
 public:
  /// `cancel` is None or a `Cancel`.
  explicit Callable(Kernel kernel, nb::object cancel = nb::none());

  /// `args` is a tuple, and `keywords` a dict or null. Returns the results and then the `out` arrays.
  nb::object call(PyObject* args, PyObject* keywords) const;

  const Kernel& kernel() const { return kernel_; }
  const UserCancel* cancel() const { return cancel_; }

  /// A formula's result needs no clearing.
  bool is_formula = false;

 private:
  struct Slot;

  void match_arguments(PyObject* args, PyObject* keywords, std::span<Slot> slots) const;
  Kernel instance_for(std::span<const Slot> slots) const;
  void allocate_outputs(std::span<Slot> slots, std::span<lw_value> values) const;
  std::size_t parameter_named(PyObject* name) const;
  void run(std::span<const lw_value> args, std::span<const lw_value> results) const;
  Error misuse(const std::string& problem) const;

  Kernel kernel_;
  nb::object cancel_owner_;
  const UserCancel* cancel_;
  std::span<const lw_parameter> parameters_;
  std::span<const std::int32_t> result_types_;
  std::size_t return_count_;
};

}  // namespace lanewise::python
