#include "callback.h"

#include "exit.h"

namespace lanewise::python {
namespace {

void release_exception(void* exception) {
  const Locked locked;
  Py_DECREF(static_cast<PyObject*>(exception));
}

}  // namespace

nb::object call_back(nb::handle function, nb::handle result_type, const nb::args& args) {
  try {
    const nb::object result = checked([&] { return PyObject_CallObject(function.ptr(), args.ptr()); });
    return checked([&] { return PyObject_CallOneArg(result_type.ptr(), result.ptr()); }).attr("value");
  } catch (const nb::python_error& error) {
    lw_fail_call("it raised an exception", error.value().inc_ref().ptr(), release_exception);
    return nb::int_(0);
  }
}

nb::handle exception_behind(const Error& error) { return static_cast<PyObject*>(error.cause()); }

}  // namespace lanewise::python
