#pragma once

#include <string>
#include <vector>

#include "callable.h"

/// Kernels as NumPy's universal functions.
namespace lanewise::python {

/// A `numpy.ufunc` with a loop for each of the `instances`, which are of one kernel that has no `mut` parameter. Its
/// inputs are the other parameters, and its outputs the results and then the `out` arrays. `core_signature` is empty
/// if it is element-wise. `infers_sizes` says that the inputs' shapes alone give those of the outputs.
nb::object make_ufunc(const Callable& kernel, const std::vector<Callable>& instances, const std::string& core_signature,
                      bool infers_sizes, nb::handle recipe);

/// What `make_ufunc` was given, or None for any other ufunc.
nb::object recipe_of_ufunc(nb::handle ufunc);

}  // namespace lanewise::python
