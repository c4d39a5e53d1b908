#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <lanewise/lanewise.hpp>

namespace lanewise::python {

namespace nb = nanobind;

void import_numpy();

/// Holds a scalar of any type.
struct Scalar {
  alignas(8) char bytes[8];
};

Scalar read_scalar(nb::handle object, const char* name, std::int32_t type);
nb::object to_python(const Scalar& scalar, std::int32_t type);

/// What an lw_value points to, and what keeps that alive.
class Argument {
 public:
  /// A view of `object`, which is copied only if it is a list or a misaligned input.
  lw_value read(nb::handle object, const lw_parameter& parameter);
  lw_value allocate(const lw_parameter& parameter, const std::int64_t* shape, bool zeroed);

  /// The array that was given or allocated.
  nb::handle object() const { return object_; }

 private:
  lw_value read_numpy(nb::handle array, const lw_parameter& parameter);
  bool import_tensor(nb::handle object, const lw_parameter& parameter);
  lw_value read_tensor(const lw_parameter& parameter);

  nb::object object_;
  nb::ndarray<nb::ro, nb::device::cpu> tensor_;
  Scalar scalar_;
  std::int64_t shape_[LW_MAX_RANK];  // A copy, since another thread may reshape the array during the call.
  std::int64_t strides_[LW_MAX_RANK];
};

Error argument_error(const char* name, const std::string& problem);

}  // namespace lanewise::python
