#pragma once

#include "values.h"

namespace lanewise::python {

/// A NumPy view of the tensor in a DLPack capsule. It is writable only if the capsule says that writes are allowed and
/// reach the original, which an unversioned one cannot. Raises BufferError if it is no array of numbers on the CPU.
nb::object view_tensor(nb::handle capsule);

}  // namespace lanewise::python
