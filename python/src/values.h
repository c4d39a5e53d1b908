#pragma once

#include <nanobind/nanobind.h>

#include <lanewise/lanewise.hpp>

#include "exit.h"

namespace lanewise::python {

namespace nb = nanobind;

void import_numpy();

/// NumPy's number for the dtype that holds an lw_type: uint16 for bf16, and uint8 for bits.
int numpy_number_of(std::int32_t type);

/// What an argument says of a type variable. The strongest claim wins, and among equals the first.
struct TypeClaim {
  static constexpr int kOfArray = 5;  // The strongest, as in _generics.py.

  int strength = 0;
  std::int32_t type = 0;
};
TypeClaim claim_of(nb::handle object, const lw_parameter& parameter);

/// Thrown for an array that would do but for its byte order.
struct SwappedBytes {};

/// Takes the new reference that a call of Python's C API gives, or throws its exception.
template <class Call>
nb::object checked(Call call) {
  PyObject* result = parking_at_exit(call);
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

/// A message may quote source text that was cut inside a character.
inline nb::object decode(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

/// Calls a function of the Python package.
template <class... Args>
nb::object call_package(const char* module, const char* name, const Args&... args) {
  const nb::object function = checked([&] { return PyImport_ImportModule(module); }).attr(name);
  const nb::tuple arguments = nb::make_tuple(args...);
  return checked([&] { return PyObject_CallObject(function.ptr(), arguments.ptr()); });
}

/// A NumPy array on memory that `owner` keeps alive. The strides are in bytes, and empty if it is dense.
nb::object view_memory(void* data, nb::handle dtype, std::span<const std::int64_t> shape,
                       std::span<const std::int64_t> strides, bool is_writable, nb::handle owner);

/// Holds a scalar of any type.
struct Scalar {
  alignas(8) char bytes[8];
};

Scalar read_scalar(nb::handle object, const char* name, std::int32_t type);
nb::object to_python(const Scalar& scalar, std::int32_t type);

/// What an lw_value points to, and what keeps that alive.
class Argument {
 public:
  /// A view of `object`, which is copied only if it is a list or a misaligned input. For bits it has no shape yet.
  lw_value read(nb::handle object, const lw_parameter& parameter);
  std::int64_t byte_count() const { return shape_[0]; }
  /// Gives the bits in `value` their shape.
  void set_bit_length(lw_value& value, std::int64_t length);
  lw_value allocate(const lw_parameter& parameter, const std::int64_t* shape, bool zeroed);
  /// The same, not cleared, and with its `axes` in this order in memory.
  lw_value allocate_in_order(const lw_parameter& parameter, const std::int64_t* shape,
                             std::span<const std::int32_t> axes);

  /// The array that was given or allocated.
  nb::handle object() const { return object_; }
  /// Gives an allocated array of bf16 its dtype.
  void view_as(nb::handle dtype);

 private:
  lw_value read_numpy(nb::handle array, const lw_parameter& parameter);

  nb::object object_;
  nb::object converted_;  // The NumPy array that the kernel sees, if that is not `object_`.
  Scalar scalar_;
  std::int64_t shape_[LW_MAX_RANK];  // A copy, since another thread may reshape the array during the call.
  std::int64_t strides_[LW_MAX_RANK];
};

Error argument_error(const char* name, const std::string& problem);

}  // namespace lanewise::python
