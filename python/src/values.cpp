// NumPy arrays are read through NumPy's C API, which costs a tenth of what DLPack or the buffer protocol does.
#include "values.h"

#include <nanobind/stl/string.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL lanewise_numpy_api  // NOLINT(readability-identifier-naming): shared with ufunc.cpp
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace lanewise::python {
namespace {

static_assert(std::is_same_v<npy_intp, std::int64_t>);

struct ElementType {
  int numpy_number;
  char numpy_kind;
  int size;
  const char* numpy_name;
};

/// In the order of lw_type.
constexpr ElementType kElementTypes[] = {
    {NPY_BOOL, 'b', 1, "bool"},       {NPY_INT8, 'i', 1, "int8"},       {NPY_INT16, 'i', 2, "int16"},
    {NPY_INT32, 'i', 4, "int32"},     {NPY_INT64, 'i', 8, "int64"},     {NPY_UINT8, 'u', 1, "uint8"},
    {NPY_UINT16, 'u', 2, "uint16"},   {NPY_UINT32, 'u', 4, "uint32"},   {NPY_UINT64, 'u', 8, "uint64"},
    {NPY_FLOAT32, 'f', 4, "float32"}, {NPY_FLOAT64, 'f', 8, "float64"}, {NPY_HALF, 'f', 2, "float16"},
    {NPY_UINT16, 'u', 2, "bfloat16"}, {NPY_UINT8, 'u', 1, "uint8"},
};

constexpr const char* kStorage = "lanewise._storage";

bool is_half(std::int32_t type) { return type == LW_F16 || type == LW_BF16; }

bool holds(PyArrayObject* array, const ElementType& element) {
  return PyArray_DESCR(array)->kind == element.numpy_kind && PyArray_ITEMSIZE(array) == element.size;
}

template <class T>
Scalar pack(T value) {
  Scalar scalar{};
  std::memcpy(scalar.bytes, &value, sizeof value);
  return scalar;
}

template <class T>
nb::object unpack(const Scalar& scalar) {
  T value;
  std::memcpy(&value, scalar.bytes, sizeof value);
  return nb::cast(value);
}

Error wrong_scalar(nb::handle object, const char* name, std::int32_t type) {
  // A signal handler may have raised while the object converted itself.
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) throw nb::python_error();
  PyErr_Clear();
  const std::string given = PyLong_Check(object.ptr()) || PyFloat_Check(object.ptr())
                                ? nb::repr(object).c_str()
                                : std::string("a value of type ") + Py_TYPE(object.ptr())->tp_name;
  return argument_error(name, std::string("is a scalar of type ") + lw_type_name(type) + ", and cannot be " + given);
}

Scalar read_float(nb::handle object, const char* name, std::int32_t type) {
  const double value = parking_at_exit([&] { return PyFloat_AsDouble(object.ptr()); });
  const bool overflows = type == LW_F32 && std::isinf(static_cast<float>(value)) && !std::isinf(value);
  if (overflows || (value == -1 && PyErr_Occurred())) throw wrong_scalar(object, name, type);
  if (is_half(type)) {
    const nb::object bits = call_package(kStorage, "pack_half", value, type == LW_BF16);
    if (bits.is_none()) throw wrong_scalar(object, name, type);
    return pack(nb::cast<std::uint16_t>(bits));
  }
  return type == LW_F32 ? pack(static_cast<float>(value)) : pack(value);
}

/// The low bytes of a 64-bit integer are the narrower one, on a little-endian CPU.
Scalar read_integer(nb::handle object, const char* name, std::int32_t type) {
  if (PyArray_IsScalar(object.ptr(), Bool)) return pack<std::uint64_t>(PyObject_IsTrue(object.ptr()));
  const nb::object integer = nb::steal(parking_at_exit([&] { return PyNumber_Index(object.ptr()); }));
  if (!integer.is_valid()) throw wrong_scalar(object, name, type);
  const int unused_bits = type == LW_BOOL ? 63 : 64 - 8 * kElementTypes[type].size;
  if (kElementTypes[type].numpy_kind == 'i') {
    const std::int64_t value = PyLong_AsLongLong(integer.ptr());
    const std::int64_t largest = std::numeric_limits<std::int64_t>::max() >> unused_bits;
    if (value <= largest && value >= -largest - 1 && !PyErr_Occurred()) return pack(value);
  } else {
    const std::uint64_t value = PyLong_AsUnsignedLongLong(integer.ptr());
    if (value <= std::numeric_limits<std::uint64_t>::max() >> unused_bits && !PyErr_Occurred()) return pack(value);
  }
  throw wrong_scalar(object, name, type);
}

Error wrong_dtype(const lw_parameter& parameter, const std::string& given) {
  const std::string wanted = kElementTypes[parameter.type].numpy_name;
  return argument_error(parameter.name, "needs dtype " + wanted + " (" + lw_type_name(parameter.type) +
                                            "), but has dtype " + given + "; convert it with .astype('" + wanted +
                                            "')");
}

Error read_only(const lw_parameter& parameter, PyArrayObject* array) {
  const bool is_tensor = PyArray_BASE(array) && PyCapsule_CheckExact(PyArray_BASE(array));
  return argument_error(parameter.name,
                        std::string("is written by the kernel, but the array is read-only") +
                            (is_tensor ? ", or its library is too old to say otherwise by DLPack" : ""));
}

void check_rank(const lw_parameter& parameter, int rank) {
  if (rank == parameter.rank) return;
  throw argument_error(parameter.name,
                       "needs rank " + std::to_string(parameter.rank) + ", but has rank " + std::to_string(rank));
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

int numpy_number_of(std::int32_t type) { return kElementTypes[type].numpy_number; }

TypeClaim claim_of(nb::handle object, const lw_parameter& parameter) {
  if (parameter.rank != 0 && PyArray_CheckExact(object.ptr())) {
    for (std::int32_t type = 0; type <= LW_F16; ++type) {
      if (holds(reinterpret_cast<PyArrayObject*>(object.ptr()), kElementTypes[type]))
        return {TypeClaim::kOfArray, type};
    }
  }
  const nb::object claim = call_package("lanewise._generics", "claim_of", object, parameter.name, parameter.rank != 0);
  return {nb::cast<int>(claim[0]), nb::cast<std::int32_t>(claim[1])};
}

nb::object view_memory(void* data, nb::handle dtype, std::span<const std::int64_t> shape,
                       std::span<const std::int64_t> strides, bool is_writable, nb::handle owner) {
  PyArray_Descr* descriptor = nullptr;
  if (!PyArray_DescrConverter(dtype.ptr(), &descriptor)) throw nb::python_error();
  nb::object view = checked([&] {
    return PyArray_NewFromDescr(&PyArray_Type, descriptor, static_cast<int>(shape.size()), shape.data(),
                                strides.empty() ? nullptr : strides.data(), data, is_writable ? NPY_ARRAY_WRITEABLE : 0,
                                nullptr);
  });
  if (!data) return view;  // An empty tensor, for which NumPy has made its own memory.
  if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(view.ptr()), owner.inc_ref().ptr()) < 0) {
    throw nb::python_error();
  }
  return view;
}

Error argument_error(const char* name, const std::string& problem) {
  return {LW_ERROR_ARGUMENT, "argument '" + std::string(name) + "' " + problem};
}

Scalar read_scalar(nb::handle object, const char* name, std::int32_t type) {
  return type == LW_F32 || type == LW_F64 || is_half(type) ? read_float(object, name, type)
                                                           : read_integer(object, name, type);
}

nb::object to_python(const Scalar& scalar, std::int32_t type) {
  switch (type) {
    case LW_BOOL: return nb::bool_(scalar.bytes[0] != 0);
    case LW_I8: return unpack<std::int8_t>(scalar);
    case LW_I16: return unpack<std::int16_t>(scalar);
    case LW_I32: return unpack<std::int32_t>(scalar);
    case LW_I64: return unpack<std::int64_t>(scalar);
    case LW_U8: return unpack<std::uint8_t>(scalar);
    case LW_U16: return unpack<std::uint16_t>(scalar);
    case LW_U32: return unpack<std::uint32_t>(scalar);
    case LW_U64: return unpack<std::uint64_t>(scalar);
    case LW_F32: return unpack<float>(scalar);
    case LW_F16:
    case LW_BF16: return call_package(kStorage, "unpack_half", unpack<std::uint16_t>(scalar), type == LW_BF16);
    default: return unpack<double>(scalar);
  }
}

lw_value Argument::read(nb::handle object, const lw_parameter& parameter) {
  if (parameter.rank == 0) {
    scalar_ = read_scalar(object, parameter.name, parameter.type);
    return {scalar_.bytes, parameter.type, 0, nullptr, nullptr};
  }
  object_ = nb::borrow(object);
  const bool is_plain = PyArray_CheckExact(object.ptr()) &&
                        (parameter.type < LW_BF16 ||
                         holds(reinterpret_cast<PyArrayObject*>(object.ptr()), kElementTypes[parameter.type]));
  if (!is_plain) {
    converted_ = call_package("lanewise._arrays", "as_argument", object, parameter.name, parameter.type,
                              parameter.mode != LW_MODE_IN);
  }
  lw_value value = read_numpy(is_plain ? object : nb::handle(converted_), parameter);
  if (parameter.type == LW_BIT) value.shape = nullptr;
  return value;
}

void Argument::set_bit_length(lw_value& value, std::int64_t length) {
  if (value.strides != nullptr)
    throw Error(LW_ERROR_ARGUMENT, "the bytes of a `bit` array must lie side by side; pass a .copy()");
  shape_[0] = length;
  value.shape = shape_;
}

void Argument::view_as(nb::handle dtype) { object_ = object_.attr("view")(dtype); }

lw_value Argument::allocate(const lw_parameter& parameter, const std::int64_t* shape, bool zeroed) {
  const int type = kElementTypes[parameter.type].numpy_number;
  const bool holds_bits = parameter.type == LW_BIT;
  const std::int64_t bytes = holds_bits ? shape[0] / 8 + (shape[0] % 8 != 0 ? 1 : 0) : 0;
  const std::int64_t* sizes = holds_bits ? &bytes : shape;
  object_ = checked([&] {
    return zeroed ? PyArray_ZEROS(parameter.rank, sizes, type, 0) : PyArray_EMPTY(parameter.rank, sizes, type, 0);
  });
  lw_value value = read_numpy(object_, parameter);
  if (holds_bits) set_bit_length(value, shape[0]);
  return value;
}

lw_value Argument::allocate_in_order(const lw_parameter& parameter, const std::int64_t* shape,
                                     std::span<const std::int32_t> axes) {
  const ElementType& element = kElementTypes[parameter.type];
  std::array<npy_intp, LW_MAX_RANK> strides{};
  std::size_t stride = element.size;  // NumPy refuses a shape for which this wraps.
  for (std::size_t k = axes.size(); k-- > 0;) {
    strides[axes[k]] = static_cast<npy_intp>(stride);
    stride *= std::max<std::int64_t>(shape[axes[k]], 1);
  }
  object_ = checked([&] {
    return PyArray_New(&PyArray_Type, parameter.rank, shape, element.numpy_number, strides.data(), nullptr, 0, 0,
                       nullptr);
  });
  return read_numpy(object_, parameter);
}

lw_value Argument::read_numpy(nb::handle object, const lw_parameter& parameter) {
  auto* array = reinterpret_cast<PyArrayObject*>(object.ptr());
  const ElementType& element = kElementTypes[parameter.type];
  if (!holds(array, element)) {
    const nb::object dtype = checked([&] { return PyObject_Str(reinterpret_cast<PyObject*>(PyArray_DESCR(array))); });
    throw wrong_dtype(parameter, nb::cast<std::string>(dtype));
  }
  check_rank(parameter, PyArray_NDIM(array));
  if (parameter.mode != LW_MODE_IN && !PyArray_ISWRITEABLE(array)) throw read_only(parameter, array);
  if (!PyArray_ISNOTSWAPPED(array)) throw SwappedBytes{};
  if (!PyArray_ISALIGNED(array)) {
    if (parameter.mode != LW_MODE_IN)
      throw argument_error(parameter.name, "is not aligned to its dtype; pass a .copy()");
    // Arrays that came over a network, as Dask's do, often lie at odd addresses.
    converted_ = checked([&] { return PyArray_NewCopy(array, NPY_CORDER); });
    return read_numpy(converted_, parameter);
  }

  const bool is_dense = PyArray_IS_C_CONTIGUOUS(array);
  for (int axis = 0; axis < parameter.rank; ++axis) {
    shape_[axis] = PyArray_DIM(array, axis);
    if (!is_dense) strides_[axis] = PyArray_STRIDE(array, axis) / element.size;
  }
  return {PyArray_DATA(array), parameter.type, parameter.rank, shape_, is_dense ? nullptr : strides_};
}

}  // namespace lanewise::python
