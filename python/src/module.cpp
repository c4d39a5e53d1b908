// The extension module lanewise._core. What needs no speed is written in Python, on top of it.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "callable.h"
#include "callback.h"
#include "errors.h"
#include "float_mode.h"
#include "interrupt.h"
#include "tensor.h"
#include "ufunc.h"

namespace lanewise::python {
namespace {

using namespace nb::literals;

/// A name, a type, a rank, and the literal that stands for it, if any.
using Operand = std::tuple<std::string, std::int32_t, std::int32_t, std::optional<std::string>>;

void translate_error(const std::exception_ptr& exception, void*) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error&) {
    raise_in_python();
  }
}

nb::object call_in_any_byte_order(PyObject* self, PyObject* args, PyObject* keywords) {
  try {
    return nb::inst_ptr<Callable>(self)->call(args, keywords);
  } catch (const SwappedBytes&) {  // NOLINT(bugprone-empty-catch): the call is made below, outside the handler
  }
  return call_package("lanewise._byte_order", "call_on_copies", nb::handle(self), nb::handle(args),
                      keywords ? nb::borrow<nb::dict>(keywords) : nb::dict());
}

/// A type slot rather than a bound method, which would cost as much again as a short call.
PyObject* call_kernel(PyObject* self, PyObject* args, PyObject* keywords) {
  const DefaultFloatMode mode;
  try {
    if (!nb::inst_ready(self)) throw Error(LW_ERROR_USAGE, "the kernel has not been initialised");
    return call_in_any_byte_order(self, args, keywords).release().ptr();
  } catch (const std::exception&) {
    raise_in_python();
  }
  return nullptr;
}

nb::list describe_parameters(const Callable& self) {
  nb::list parameters;
  for (const lw_parameter& each : self.kernel().parameters()) {
    const std::vector<std::string> dimensions(each.dimensions, each.dimensions + each.rank);
    parameters.append(nb::make_tuple(each.name, each.type, dimensions, each.mode));
  }
  return parameters;
}

nb::list describe_loops(const Callable& self) {
  nb::list loops;
  for (const lw_remark& remark : self.kernel().explain()) {
    const std::vector<std::uint32_t> culprits(remark.culprit_lines, remark.culprit_lines + remark.culprit_line_count);
    const std::vector<std::string> details(remark.details, remark.details + remark.detail_count);
    loops.append(nb::make_tuple(remark.line, remark.vectorized != 0, remark.lanes, remark.unroll, remark.reason,
                                remark.advice, remark.trip_count, nb::tuple(nb::cast(culprits)),
                                nb::tuple(nb::cast(details))));
  }
  return loops;
}

Callable specialize(const Callable& self, const std::map<std::string, nb::object>& values) {
  const DefaultFloatMode mode;
  const std::span<const lw_parameter> parameters = self.kernel().parameters();
  std::vector<Scalar> scalars;
  scalars.reserve(values.size());
  std::vector<lw_binding> bindings;
  for (const auto& [name, value] : values) {
    const auto parameter = std::ranges::find(parameters, name, &lw_parameter::name);
    const std::int32_t type = parameter == parameters.end() ? LW_I64 : parameter->type;  // Dimensions are i64.
    if (type >= LW_TYPE_VARIABLE || type == LW_BIT)
      throw argument_error(name.c_str(), "is not a scalar with a type of its own");
    scalars.push_back(read_scalar(value, name.c_str(), type));
    bindings.push_back({name.c_str(), {scalars.back().bytes, type}});
  }
  lw_module* module = nullptr;
  throw_if(lw_kernel_specialize(self.kernel().get(), bindings.data(), bindings.size(), &module));
  return Callable(Module(module).kernels().front());
}

void add_function(Options& options, const std::string& name, std::uintptr_t address, std::int32_t result,
                  const std::vector<std::int32_t>& parameters) {
  throw_if(lw_options_add_function(options.get(), name.c_str(), reinterpret_cast<lw_function>(address), result,
                                   parameters.data(), parameters.size()));
}

nb::list kernels_of(const Module& module) {
  nb::list kernels;
  for (const Kernel& kernel : module.kernels()) kernels.append(Callable(kernel));
  return kernels;
}

nb::list warnings_of(const Module& module) {
  nb::list reports;
  for (const lw_diagnostic& warning : module.warnings()) reports.append(decode(warning.report));
  return reports;
}

/// The kernel, and the reports of its warnings.
nb::tuple compile_operands(std::string_view expression, const std::vector<Operand>& operands, const Options& options) {
  std::vector<lw_operand> described;
  for (const auto& [name, type, rank, literal] : operands) {
    described.push_back({name.c_str(), type, rank, literal ? literal->c_str() : nullptr});
  }
  lw_module* compiled = nullptr;
  throw_if(lw_check_expression(expression.data(), expression.size(), described.data(), described.size(), options.get(),
                               &compiled));
  const Module module(compiled);
  Callable callable(module.kernels().front());
  callable.is_formula = true;
  return nb::make_tuple(callable, warnings_of(module));
}

bool expression_uses(std::string_view expression, const std::string& name) {
  return lw_expression_uses(expression.data(), expression.size(), name.c_str()) != 0;
}

template <class Item, class Items>
std::vector<Item> list_of(const Items& items) {
  return {items.begin(), items.end()};
}

void bind_kernel(nb::module_& module) {
  static const PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(call_kernel)}, {0, nullptr}};
  const auto copy = [](Callable* self, const Callable& other, nb::object cancel) {
    new (self) Callable(other.kernel(), std::move(cancel));
  };
  nb::class_<Callable>(module, "Kernel", nb::type_slots(slots))
      .def("__init__", copy, "kernel"_a, "cancel"_a.none())
      .def_prop_ro("name", [](const Callable& self) { return self.kernel().name(); })
      .def_prop_ro("signature", [](const Callable& self) { return self.kernel().signature().text; })
      .def("_parameters", describe_parameters)
      .def("_result_types", [](const Callable& self) { return list_of<std::int32_t>(self.kernel().result_types()); })
      .def("_type_variables", [](const Callable& self) { return list_of<std::string>(self.kernel().type_variables()); })
      .def("_instantiate",
           [](const Callable& self, const std::vector<std::int32_t>& types) {
             return Callable(self.kernel().instantiate(types));
           })
      .def("_loops", describe_loops)
      .def("_emit", [](const Callable& self, const std::string& stage) { return self.kernel().emit(stage).text; })
      .def("_specialize", specialize);
}

}  // namespace

NB_MODULE(_core, module) {
  import_numpy();
  prepare_for_interrupts();
  nb::register_exception_translator(translate_error);
  nb::set_leak_warnings(false);  // Caches and other libraries' globals rightly hold kernels until exit.

  nb::class_<Options>(module, "Options")
      .def(nb::init<>())
      .def("set", [](Options& self, const std::string& name, const std::string& value) { self.set(name, value); })
      .def("add_function", add_function);
  nb::class_<UserCancel>(module, "Cancel", "A request to stop, which any thread may make. See Kernel.cancellable.")
      .def(nb::init<>())
      .def("request", &UserCancel::request, "Fail the calls that use this token, now and until it is reset.")
      .def("reset", &UserCancel::reset);
  nb::class_<Module>(module, "Module")
      .def_prop_ro("target", &Module::target)
      .def("kernels", kernels_of)
      .def("warnings", warnings_of);
  bind_kernel(module);

  module.def("compile", &compile, nb::call_guard<Unlocked>());
  module.def("compile_expression", compile_operands);
  module.def("make_ufunc", make_ufunc);
  module.def("recipe_of_ufunc", recipe_of_ufunc);
  module.def("call_back", call_back);
  module.def("view_tensor", view_tensor);
  module.def("expression_uses", expression_uses);
  module.def("version", &version);
  module.def("host_target", &host_target, "What the target 'auto' means on this CPU.");
  module.def("host_supports", &host_supports, "target"_a, "Whether this CPU runs the target.");
}

}  // namespace lanewise::python
