// NumPy calls a ufunc's loop for a run of elements, without the GIL unless they are few. Each run is one call of a
// batch of the kernel (`lw_kernel_batch`), so the loop over the run is compiled, and may give the lanes.
#include "ufunc.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define NPY_TARGET_VERSION NPY_2_1_API_VERSION     // Its one new field is set only where NumPy has it.
#define PY_ARRAY_UNIQUE_SYMBOL lanewise_numpy_api  // NOLINT(readability-identifier-naming): imported by values.cpp
#define NO_IMPORT_ARRAY
#include <numpy/arrayobject.h>
#include <numpy/ufuncobject.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <deque>

#include "errors.h"

namespace lanewise::python {
namespace {

constexpr const char* kCapsuleName = "lanewise.ufunc";

/// One operand of the ufunc.
struct Operand {
  std::size_t place;  // Among the kernel's parameters, followed by its results.
  std::int32_t type;
  int rank;
};

/// The ufunc for one instance of the kernel.
class Loop {
 public:
  Loop(Kernel kernel, const UserCancel* cancel) : kernel_(std::move(kernel)), cancel_(cancel) {
    const std::span<const lw_parameter> parameters = kernel_.parameters();
    const auto add_parameters = [&](lw_mode mode) {
      for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].mode == mode) operands.push_back({i, parameters[i].type, parameters[i].rank});
      }
    };
    add_parameters(LW_MODE_IN);
    input_count = operands.size();
    for (std::size_t i = 0; i < kernel_.result_types().size(); ++i) {
      operands.push_back({parameters.size() + i, kernel_.result_types()[i], 0});
    }
    add_parameters(LW_MODE_OUT);
  }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() {
    for (const Batch* batch = newest_; batch != nullptr;) delete std::exchange(batch, batch->older);
  }

  void run(char* const* data, const npy_intp* sizes, const npy_intp* steps) {
    std::int64_t count = sizes[0];
    std::vector<std::int32_t> flags(operands.size());
    std::vector<Extents> extents(operands.size());
    std::vector<lw_value> values(1 + operands.size(), {&count, LW_I64});
    // In a reduction, the output is also an input that changes from one element to the next.
    const bool reduces = count > 1 && std::count(steps + input_count, steps + operands.size(), 0) != 0;
    for (std::size_t k = 0; k < operands.size(); ++k) {
      const Operand& operand = operands[k];
      const bool is_input = k < input_count;
      const bool has_axis = steps[k] != 0 || count == 1 || (is_input && reduces);
      const bool is_cleared = !is_input && operand.rank != 0 && !kernel_.overwrites(operand.place);
      flags[operand.place] = (has_axis ? LW_BATCH_AXIS : 0) | (is_cleared ? LW_BATCH_CLEAR : 0);

      lw_value& value = values[1 + operand.place];
      value = {data[k], operand.type, 0, extents[k].shape.data(), extents[k].strides.data()};
      const auto add_axis = [&](npy_intp size, npy_intp step) {
        extents[k].shape[value.rank] = size;
        extents[k].strides[value.rank++] = step / static_cast<npy_intp>(lw_type_size(operand.type));
      };
      if (has_axis || (!is_input && operand.rank == 0)) add_axis(has_axis ? count : 1, steps[k]);
      for (int axis = 0; axis < operand.rank; ++axis) {
        const int core = ufunc->core_offsets[k] + axis;
        add_axis(sizes[1 + ufunc->core_dim_ixs[core]], steps[operands.size() + core]);
      }
    }
    call(batch_for(flags), values);
  }

  /// Fills in the sizes of outputs that NumPy left as -1.
  void infer_sizes(npy_intp* sizes) const {
    alignas(8) static char nothing[8];
    std::vector<Extents> extents(operands.size());
    std::vector<lw_value> args(kernel_.parameters().size());
    const auto size_at = [&](std::size_t k, int axis) -> npy_intp& {
      return sizes[ufunc->core_dim_ixs[ufunc->core_offsets[k] + axis]];
    };
    for (std::size_t k = 0; k < input_count; ++k) {
      for (int axis = 0; axis < operands[k].rank; ++axis) extents[k].shape[axis] = size_at(k, axis);
      args[operands[k].place] = {nothing, operands[k].type, operands[k].rank, extents[k].shape.data()};
    }
    for (std::size_t k = input_count; k < operands.size(); ++k) {
      for (int axis = 0; axis < operands[k].rank; ++axis) {
        if (size_at(k, axis) < 0) size_at(k, axis) = kernel_.output_shape(args, operands[k].place)[axis];
      }
    }
  }

  std::vector<Operand> operands;
  std::size_t input_count;
  const PyUFuncObject* ufunc = nullptr;

 private:
  struct Extents {
    std::array<std::int64_t, LW_MAX_RANK + 1> shape;
    std::array<std::int64_t, LW_MAX_RANK + 1> strides;
  };
  struct Batch {
    std::vector<std::int32_t> flags;
    Kernel kernel;
    const Batch* older;
  };

  /// It takes no lock, which a fork could leave held.
  const Kernel& batch_for(const std::vector<std::int32_t>& flags) {
    for (const Batch* batch = newest_; batch != nullptr; batch = batch->older) {
      if (batch->flags == flags) return batch->kernel;
    }
    auto* batch = new Batch{flags, kernel_.batch(flags), newest_};
    while (!newest_.compare_exchange_weak(batch->older, batch)) {
    }
    return batch->kernel;
  }

  void call(const Kernel& batch, std::span<const lw_value> values) const {
    if (cancel_ == nullptr && PyGILState_Check() == 0) {
      const InterruptScope interrupts(nullptr);
      return interrupts.run([&] { batch.call(values, {}, interrupts.token()); });
    }
    // However few the elements are, each may take long, or call back into Python from another thread.
    const Locked locked;
    const InterruptScope interrupts(cancel_);
    interrupts.run([&] {
      const Unlocked unlocked;
      batch.call(values, {}, interrupts.token());
    });
  }

  Kernel kernel_;
  const UserCancel* cancel_;
  std::atomic<const Batch*> newest_ = nullptr;
};

/// All that the ufunc refers to, apart from its recipe, which the garbage collector must see.
struct Owned {
  Callable kernel;
  std::string name;
  std::deque<Loop> loops;
  std::vector<PyUFuncGenericFunction> functions;
  std::vector<void*> data;
  std::vector<char> types;
};

/// Null if the ufunc is not ours, whose `obj` holds a capsule and the recipe.
Owned* owned_by(const PyUFuncObject* ufunc) {
  if (ufunc->obj == nullptr || !PyTuple_CheckExact(ufunc->obj) || PyTuple_GET_SIZE(ufunc->obj) != 2) return nullptr;
  PyObject* capsule = PyTuple_GET_ITEM(ufunc->obj, 0);
  if (!PyCapsule_IsValid(capsule, kCapsuleName)) return nullptr;
  return static_cast<Owned*>(PyCapsule_GetPointer(capsule, kCapsuleName));
}

// NumPy looks for an exception only after the last run.
thread_local bool may_have_raised = false;

bool has_raised() {
  if (!may_have_raised) return false;
  const Locked locked;
  return may_have_raised = PyErr_Occurred() != nullptr;
}

void run_loop(char** data, const npy_intp* sizes, const npy_intp* steps, void* loop) {
  if (has_raised()) return;
  // NumPy would warn of the flags, which lanes that are off set too.
  std::fexcept_t flags;
  std::fegetexceptflag(&flags, FE_ALL_EXCEPT);
  try {
    static_cast<Loop*>(loop)->run(data, sizes, steps);
  } catch (const std::exception&) {
    const Locked locked;
    raise_in_python();
    may_have_raised = true;
  }
  std::fesetexceptflag(&flags, FE_ALL_EXCEPT);
}

int infer_core_sizes(PyUFuncObject* ufunc, npy_intp* sizes) {
  try {
    owned_by(ufunc)->loops.front().infer_sizes(sizes);
    return 0;
  } catch (const std::exception&) {
    raise_in_python();
    return -1;
  }
}

void import_ufuncs() {
  if (PyUFunc_API == nullptr && _import_umath() < 0) throw nb::python_error();
}

}  // namespace

nb::object make_ufunc(const Callable& kernel, const std::vector<Callable>& instances, const std::string& core_signature,
                      bool infers_sizes, nb::handle recipe) {
  import_ufuncs();
  const lw_signature& signature = kernel.kernel().signature();
  // NumPy and pandas would take a ufunc called `add` for their own.
  auto* owned = new Owned{kernel, std::string("lanewise.") + signature.name};
  nb::capsule capsule(owned, kCapsuleName, [](void* pointer) noexcept { delete static_cast<Owned*>(pointer); });
  for (const Callable& instance : instances) {
    Loop& loop = owned->loops.emplace_back(instance.kernel(), kernel.cancel());
    owned->functions.push_back(run_loop);
    owned->data.push_back(&loop);
    for (const Operand& operand : loop.operands)
      owned->types.push_back(static_cast<char>(numpy_number_of(operand.type)));
  }

  const Loop& first = owned->loops.front();
  const auto inputs = static_cast<int>(first.input_count);
  const auto outputs = static_cast<int>(first.operands.size()) - inputs;
  nb::object result = checked([&] {
    return PyUFunc_FromFuncAndDataAndSignature(owned->functions.data(), owned->data.data(), owned->types.data(),
                                               static_cast<int>(instances.size()), inputs, outputs, PyUFunc_None,
                                               owned->name.c_str(), signature.text, 0,
                                               core_signature.empty() ? nullptr : core_signature.c_str());
  });
  auto* ufunc = reinterpret_cast<PyUFuncObject*>(result.ptr());
  ufunc->obj = nb::make_tuple(capsule, recipe).release().ptr();
  if (PyObject_GC_IsTracked(result.ptr()) == 0) PyObject_GC_Track(ufunc);
  for (Loop& loop : owned->loops) loop.ufunc = ufunc;
  if (core_signature.empty()) return result;

  // By default NumPy would let an output be the very array that is an input, as if each element were read just once.
  std::fill_n(ufunc->op_flags + inputs, outputs,
              NPY_ITER_WRITEONLY | NPY_ITER_UPDATEIFCOPY | NPY_ITER_ALIGNED | NPY_ITER_ALLOCATE |
                  NPY_ITER_NO_BROADCAST | NPY_ITER_NO_SUBTYPE);
  if (infers_sizes && PyArray_GetNDArrayCFeatureVersion() >= NPY_2_1_API_VERSION)
    ufunc->process_core_dims_func = infer_core_sizes;
  return result;
}

nb::object recipe_of_ufunc(nb::handle ufunc) {
  import_ufuncs();
  const bool is_ufunc = PyObject_TypeCheck(ufunc.ptr(), &PyUFunc_Type) != 0;
  const auto* object = reinterpret_cast<PyUFuncObject*>(ufunc.ptr());
  return is_ufunc && owned_by(object) != nullptr ? nb::borrow(PyTuple_GET_ITEM(object->obj, 1)) : nb::none();
}

}  // namespace lanewise::python
