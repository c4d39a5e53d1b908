#pragma once

#include "values.h"

namespace lanewise::python {

/// Calls a Python function for an `extern fn`, and converts its result as the ctypes type `result_type` does. An
/// exception fails the kernel's call. This is not written in Python, where Ctrl-C could strike outside any `try`.
nb::object call_back(nb::handle function, nb::handle result_type, const nb::args& args);

/// The exception that `call_back` caught, if that is what `error` reports. Otherwise it is not valid.
nb::handle exception_behind(const Error& error);

}  // namespace lanewise::python
