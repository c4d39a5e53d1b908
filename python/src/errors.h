#pragma once

/// Passes errors between C++ and Python.
namespace lanewise::python {

/// In a handler, with the GIL held: makes the C++ exception Python's.
void raise_in_python() noexcept;

}  // namespace lanewise::python
