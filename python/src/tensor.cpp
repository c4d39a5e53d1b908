// Follows dlpack.h, version 1. `numpy.from_dlpack` would not do: what it asks for, and whether its result is writable,
// depend on NumPy's version.
#include "tensor.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <vector>

namespace lanewise::python {
namespace {

using nb::dlpack::dltensor;

struct VersionedTensor {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  void* manager;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  dltensor tensor;
};

constexpr std::uint64_t kIsReadOnly = 1;
constexpr std::uint64_t kIsCopied = 2;

/// The CPU's own, and the pinned and managed memory of CUDA and ROCm.
constexpr int kAddressableDevices[] = {1, 3, 11, 13};

/// Anything that NumPy takes for a dtype.
nb::object dtype_of(const dltensor& tensor) {
  constexpr std::string_view kKinds = "iuf??cb";  // By DLDataTypeCode.
  const nb::dlpack::dtype type = tensor.dtype;
  const bool is_bfloat16 = type.code == static_cast<std::uint8_t>(nb::dlpack::dtype_code::Bfloat) && type.bits == 16;
  if (is_bfloat16 && type.lanes == 1) return nb::module_::import_("lanewise._storage").attr("TENSOR_BFLOAT16");
  if (type.code >= kKinds.size() || kKinds[type.code] == '?' || type.lanes != 1 || type.bits % 8 != 0) {
    throw nb::buffer_error("NumPy has no dtype for its elements");
  }
  return nb::cast(kKinds[type.code] + std::to_string(type.bits / 8));
}

nb::object view_of(const dltensor& tensor, bool is_writable, nb::handle owner) {
  if (std::ranges::count(kAddressableDevices, tensor.device.device_type) == 0) {
    throw nb::buffer_error("it lies on another device");
  }
  const nb::object dtype = dtype_of(tensor);
  std::vector<std::int64_t> strides;
  for (int axis = 0; tensor.strides && axis < tensor.ndim; ++axis) {
    strides.push_back(tensor.strides[axis] * (tensor.dtype.bits / 8));
  }
  void* data = tensor.data ? static_cast<char*>(tensor.data) + tensor.byte_offset : nullptr;
  return view_memory(data, dtype, {tensor.shape, static_cast<std::size_t>(tensor.ndim)}, strides, is_writable, owner);
}

}  // namespace

// The capsule keeps its name, so it frees the tensor itself once the view lets go of it.
nb::object view_tensor(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor")) {
    return view_of(*static_cast<dltensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor")), false, capsule);
  }
  if (!PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned")) throw nb::buffer_error("it gives no DLPack capsule");
  const auto& versioned = *static_cast<VersionedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
  if (versioned.major_version != 1) throw nb::buffer_error("its version of DLPack is not 1");
  return view_of(versioned.tensor, (versioned.flags & (kIsReadOnly | kIsCopied)) == 0, capsule);
}

}  // namespace lanewise::python
