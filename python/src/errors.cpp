#include "errors.h"

#include "callback.h"
#include "values.h"

namespace lanewise::python {
namespace {

nb::object exception_for(const Error& error) {
  if (const nb::handle original = exception_behind(error); original.is_valid()) return nb::borrow(original);
  return call_package("lanewise._errors", "from_library", static_cast<int>(error.kind()), decode(error.what()),
                      error.line(), error.column(), decode(error.report()));
}

/// Making the exception runs Python code, so a signal handler may raise another in its place.
void set_python_error(const Error& error) noexcept {
  try {
    const nb::object exception = exception_for(error);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  } catch (nb::python_error& other) {
    other.restore();
  } catch (const std::exception&) {
    PyErr_NoMemory();
  }
}

}  // namespace

void raise_in_python() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    set_python_error(error);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

}  // namespace lanewise::python
