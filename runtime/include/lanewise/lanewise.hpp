// The C++ API of lanewise: a header-only layer over <lanewise/lanewise.h>, which documents each operation.
//
//   const auto module = lanewise::compile(source);
//   const auto dot = module.kernel("dot").typed<float(std::span<const float>, std::span<const float>)>();
//   const float total = dot(x, y);
#pragma once

#include <memory>
#include <new>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "lanewise/lanewise.h"
#include "lanewise/view.hpp"

namespace lanewise {

namespace detail {

template <class Item, class Owner>
std::span<const Item> list(const Item* (*get)(const Owner*, std::size_t*), const Owner* owner) {
  std::size_t count = 0;
  const Item* items = get(owner, &count);
  return {items, count};
}

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <class T>
Owned<T> own(T* object, void (*release)(T*)) {
  if (object == nullptr) throw std::bad_alloc();
  return {object, release};
}

}  // namespace detail

class Error : public std::runtime_error {
 public:
  /// Takes over `error`.
  explicit Error(lw_error* error)
      : std::runtime_error(lw_error_message(error)), kind_(lw_error_get_kind(error)), error_(error, lw_error_free) {}
  Error(lw_error_kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  lw_error_kind kind() const { return kind_; }
  std::uint32_t line() const { return error_ ? lw_error_line(error_.get()) : 0; }
  std::uint32_t column() const { return error_ ? lw_error_column(error_.get()) : 0; }
  /// With source lines and carets, as a compiler would print it.
  std::string report() const { return error_ ? lw_error_report(error_.get()) : "error: " + std::string(what()) + "\n"; }
  /// What an `extern fn` gave to `lw_fail_call`, or null.
  void* cause() const { return error_ ? lw_error_cause(error_.get()) : nullptr; }
  std::span<const lw_diagnostic> diagnostics() const {
    return error_ ? detail::list(lw_error_diagnostics, error_.get()) : std::span<const lw_diagnostic>();
  }

 private:
  lw_error_kind kind_;
  std::shared_ptr<lw_error> error_;
};

/// Throws what a function of the C API returned, unless that is success.
inline void throw_if(lw_error* error) {
  if (error != nullptr) throw Error(error);
}

inline std::string_view version() { return lw_version(); }
inline std::string_view host_target() { return lw_host_target(); }
inline bool host_supports(const std::string& target) { return lw_host_supports(target.c_str()) != 0; }

class Options {
 public:
  Options& set(const std::string& name, const std::string& value) {
    throw_if(lw_options_set(get(), name.c_str(), value.c_str()));
    return *this;
  }
  Options& target(const std::string& name) { return set("target", name); }
  Options& threads(int count) { return set("threads", std::to_string(count)); }
  Options& timeout_ms(std::int64_t limit) { return set("timeout-ms", std::to_string(limit)); }

  /// Provides an `extern fn`. An exception from it fails the call, with an `Error` that quotes it.
  template <Element Result, Element... Parameters>
  Options& add_function(const std::string& name, Result (*function)(Parameters...)) {
    const std::array<std::int32_t, sizeof...(Parameters)> types{type_of<Parameters>()...};
    throw_if(lw_options_add_function(get(), name.c_str(), reinterpret_cast<lw_function>(function), type_of<Result>(),
                                     types.data(), types.size()));
    return *this;
  }

  Options& executor(lw_executor run, void* user = nullptr) {
    lw_options_set_executor(get(), run, user);
    return *this;
  }

  lw_options* get() const { return options_.get(); }

 private:
  detail::Owned<lw_options> options_ = detail::own(lw_options_new(), lw_options_free);
};

class Cancel {
 public:
  void request() { lw_cancel_request(get()); }
  void reset() { lw_cancel_reset(get()); }
  lw_cancel* get() const { return cancel_.get(); }

 private:
  detail::Owned<lw_cancel> cancel_ = detail::own(lw_cancel_new(), lw_cancel_free);
};

struct Listing {
  std::string text;
  std::vector<std::uint32_t> source_lines;  // For each line of the text; 0 if it has none.
};

/// A range of `lw_remark`.
class Remarks {
 public:
  /// Takes over `remarks`.
  explicit Remarks(lw_remarks* remarks)
      : owner_(remarks, lw_remarks_free), list_(detail::list(lw_remarks_list, remarks)) {}

  auto begin() const { return list_.begin(); }
  auto end() const { return list_.end(); }
  std::size_t size() const { return list_.size(); }
  const lw_remark& operator[](std::size_t index) const { return list_[index]; }

 private:
  detail::Owned<lw_remarks> owner_;
  std::span<const lw_remark> list_;
};

/// The value of a scalar parameter or a dimension (an `int64_t`), for `Kernel::specialize`.
class Binding {
 public:
  template <Element T>
  Binding(std::string name, T value)
      : name_(std::move(name)), type_(type_of<T>()), value_(std::make_shared<T>(value)) {}

  lw_binding get() const { return {name_.c_str(), {value_.get(), type_, 0, nullptr, nullptr}}; }

 private:
  std::string name_;
  lw_type type_;
  std::shared_ptr<void> value_;
};

/// See `lw_prepare_options`. The `cancel` must outlive the prepared call.
struct PrepareOptions {
  std::size_t scratch_bytes = 0;
  const Cancel* cancel = nullptr;
};

/// A call for a real-time thread, which reports a failure as a status. See `lw_prepare`. Keeps its module alive.
class Prepared {
 public:
  /// Takes over `prepared`.
  Prepared(std::shared_ptr<lw_module> module, lw_prepared* prepared)
      : module_(std::move(module)), prepared_(prepared, lw_prepared_free) {}

  void prepare_also(std::span<const lw_value> args) { throw_if(lw_prepare_also(get(), args.data(), args.size())); }

  [[nodiscard]] lw_status call(std::span<const lw_value> args, std::span<const lw_value> results = {}) noexcept {
    return lw_prepared_call(get(), args.data(), args.size(), results.data(), results.size());
  }
  [[nodiscard]] lw_status run(void* const* data) noexcept { return lw_prepared_run(get(), data); }

  /// Not for the real-time thread.
  std::optional<Error> take_error() {
    lw_error* error = lw_prepared_take_error(get());
    return error != nullptr ? std::optional(Error(error)) : std::nullopt;
  }

  lw_prepared* get() const { return prepared_.get(); }

 private:
  std::shared_ptr<lw_module> module_;
  detail::Owned<lw_prepared> prepared_;
};

template <class Signature>
class TypedKernel;

/// Keeps its module alive. Copies are cheap.
class Kernel {
 public:
  Kernel(std::shared_ptr<lw_module> module, const lw_kernel* kernel) : module_(std::move(module)), kernel_(kernel) {}

  const lw_signature& signature() const { return *lw_kernel_signature(kernel_); }
  std::string_view name() const { return signature().name; }
  std::span<const lw_parameter> parameters() const { return {signature().parameters, signature().parameter_count}; }
  std::span<const std::int32_t> result_types() const { return {signature().result_types, signature().result_count}; }

  std::span<const char* const> type_variables() const {
    return {signature().type_variables, signature().type_variable_count};
  }

  /// For one `lw_type` of each type variable.
  Kernel instantiate(std::span<const std::int32_t> types) const {
    const lw_kernel* instance = nullptr;
    throw_if(lw_kernel_instantiate(kernel_, types.data(), types.size(), &instance));
    return {module_, instance};
  }

  /// See `lw_kernel_batch`.
  Kernel batch(std::span<const std::int32_t> flags) const {
    lw_module* module = nullptr;
    throw_if(lw_kernel_batch(kernel_, flags.data(), flags.size(), &module));
    return {{module, lw_module_free}, lw_module_kernel_at(module, 0)};
  }

  /// A function of C++ types, which are checked here, and choose the instance of a generic kernel. A parameter is a
  /// scalar, a `std::span` or a `View`, of const elements unless it is written. The result is void, a scalar or a
  /// `std::tuple` of scalars.
  template <class Signature>
  TypedKernel<Signature> typed() const {
    return TypedKernel<Signature>(*this);
  }

  /// For types that are known only at run time.
  void call(std::span<const lw_value> args, std::span<const lw_value> results = {},
            const Cancel* cancel = nullptr) const {
    throw_if(lw_call_cancellable(kernel_, args.data(), args.size(), results.data(), results.size(),
                                 cancel != nullptr ? cancel->get() : nullptr));
  }

  Prepared prepare(std::span<const lw_value> args, const PrepareOptions& options = {}) const {
    const lw_prepare_options given{options.scratch_bytes, options.cancel != nullptr ? options.cancel->get() : nullptr};
    lw_prepared* prepared = nullptr;
    throw_if(lw_prepare(kernel_, args.data(), args.size(), &given, &prepared));
    return {module_, prepared};
  }

  std::vector<std::int64_t> output_shape(std::span<const lw_value> args, std::size_t index) const {
    std::array<std::int64_t, LW_MAX_RANK> shape{};
    throw_if(lw_kernel_output_shape(kernel_, args.data(), args.size(), index, shape.data()));
    return {shape.begin(), shape.begin() + parameters()[index].rank};
  }

  std::int64_t bit_length(std::span<const lw_value> args, std::size_t index, std::int64_t byte_count) const {
    std::int64_t length = 0;
    throw_if(lw_kernel_bit_length(kernel_, args.data(), args.size(), index, byte_count, &length));
    return length;
  }

  void check_output_memory(std::span<const lw_value> args) const {
    throw_if(lw_kernel_check_output_memory(kernel_, args.data(), args.size()));
  }

  bool overwrites(std::size_t index) const { return lw_kernel_overwrites(kernel_, index) != 0; }

  Kernel specialize(const std::vector<Binding>& bindings) const {
    std::vector<lw_binding> list;
    list.reserve(bindings.size());
    for (const Binding& binding : bindings) list.push_back(binding.get());
    lw_module* module = nullptr;
    throw_if(lw_kernel_specialize(kernel_, list.data(), list.size(), &module));
    return {{module, lw_module_free}, lw_module_kernel_at(module, 0)};
  }

  Listing emit(const std::string& stage) const {
    lw_listing* listing = nullptr;
    throw_if(lw_kernel_emit(kernel_, stage.c_str(), &listing));
    const auto owner = detail::own(listing, lw_listing_free);
    const auto lines = detail::list(lw_listing_source_lines, listing);
    return {lw_listing_text(listing), {lines.begin(), lines.end()}};
  }

  Remarks explain() const {
    lw_remarks* remarks = nullptr;
    throw_if(lw_kernel_explain(kernel_, &remarks));
    return Remarks(remarks);
  }

  const lw_kernel* get() const { return kernel_; }

 private:
  std::shared_ptr<lw_module> module_;
  const lw_kernel* kernel_;
};

namespace detail {

template <class Result>
struct Results {
  using Tuple = std::tuple<Result>;
};
template <class... Each>
struct Results<std::tuple<Each...>> {
  using Tuple = std::tuple<Each...>;
};
template <>
struct Results<void> : Results<std::tuple<>> {};

template <class... Each>
std::array<lw_value, sizeof...(Each)> values_of(const std::tuple<Each...>& tuple) {
  return std::apply([](const auto&... each) { return std::array<lw_value, sizeof...(Each)>{value_of(each)...}; },
                    tuple);
}

/// The kernel itself, unless it is generic.
inline Kernel instance_for(const Kernel& kernel, std::span<const lw_parameter> given,
                           std::span<const lw_value> results) {
  std::vector<std::int32_t> types(kernel.type_variables().size(), LW_F64);
  const auto bind = [&](std::int32_t declared, std::int32_t type) {
    if (declared >= LW_TYPE_VARIABLE) types[declared - LW_TYPE_VARIABLE] = type;
  };
  for (std::size_t i = 0; i < results.size() && i < kernel.result_types().size(); ++i)
    bind(kernel.result_types()[i], results[i].type);
  for (const bool arrays : {false, true}) {
    for (std::size_t i = 0; i < given.size() && i < kernel.parameters().size(); ++i) {
      if ((given[i].rank != 0) == arrays) bind(kernel.parameters()[i].type, given[i].type);
    }
  }
  return kernel.instantiate(types);
}

inline void check_types(const Kernel& kernel, std::span<const lw_parameter> given, std::span<const lw_value> results) {
  const auto require = [&](bool holds, const std::string& what) {
    if (holds) return;
    throw Error(LW_ERROR_ARGUMENT, "the C++ type differs from " + std::string(kernel.signature().text) + " in " + what);
  };
  require(given.size() == kernel.parameters().size(), "the number of parameters");
  require(results.size() == kernel.result_types().size(), "the number of results");
  for (std::size_t i = 0; i < given.size(); ++i) {
    const lw_parameter& declared = kernel.parameters()[i];
    const std::string name = "'" + std::string(declared.name) + "'";
    require(given[i].type == declared.type,
            "the type of " + name + ", which it gives as " + lw_type_name(given[i].type));
    require(given[i].rank == declared.rank, "the rank of " + name);
    require(declared.mode == LW_MODE_IN || given[i].mode != LW_MODE_IN,
            name + ", which is written and cannot be const");
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    require(results[i].type == kernel.result_types()[i], "the type of result " + std::to_string(i + 1));
  }
}

}  // namespace detail

/// What a typed prepared call gives. It is true if the call succeeded, and only then does `value` mean anything.
template <class Result>
struct [[nodiscard]] PreparedResult {
  lw_status status;
  Result value;

  explicit operator bool() const { return status == LW_OK; }
};

template <>
struct [[nodiscard]] PreparedResult<void> {
  lw_status status;

  explicit operator bool() const { return status == LW_OK; }
};

template <class Signature>
class TypedPrepared;

/// From `TypedKernel::prepare`. It takes `lw_prepared_run` while the shapes stay the same, and else `lw_prepared_call`.
template <class Result, class... Parameters>
class TypedPrepared<Result(Parameters...)> {
 public:
  [[gnu::always_inline]] PreparedResult<Result> operator()(
      typename detail::Argument<Parameters>::Held... args) noexcept {
    Results results{};
    const lw_status status = has_last_shapes(std::index_sequence_for<Parameters...>(), args...)
                                 ? run(std::make_index_sequence<std::tuple_size_v<Results>>(), results, args...)
                                 : call(results, args...);
    if constexpr (std::is_void_v<Result>) {
      return {status};
    } else if constexpr (std::is_same_v<Result, Results>) {
      return {status, results};
    } else {
      return {status, std::get<0>(results)};
    }
  }

  void prepare_also(typename detail::Argument<Parameters>::Held... args) {
    prepared_.prepare_also(Values{value_of(args)...});
  }
  /// Not for the real-time thread.
  std::optional<Error> take_error() { return prepared_.take_error(); }

 private:
  friend TypedKernel<Result(Parameters...)>;
  using Results = typename detail::Results<Result>::Tuple;
  using Values = std::array<lw_value, sizeof...(Parameters)>;

  explicit TypedPrepared(Prepared prepared) : prepared_(std::move(prepared)) {}

  template <std::size_t... kIndex, class... Args>
  [[gnu::always_inline]] bool has_last_shapes(std::index_sequence<kIndex...> /*all*/, Args... args) const {
    return last_ && (detail::have_one_shape(std::get<kIndex>(*last_), args) && ...);
  }

  template <std::size_t... kIndex, class... Args>
  [[gnu::always_inline]] lw_status run(std::index_sequence<kIndex...> /*all*/, Results& results, Args... args) {
    void* const data[] = {value_of(args).data..., &std::get<kIndex>(results)..., nullptr};
    return prepared_.run(data);
  }

  [[gnu::noinline]] lw_status call(Results& results, typename detail::Argument<Parameters>::Held... args) noexcept {
    const lw_status status = prepared_.call(Values{value_of(args)...}, detail::values_of(results));
    last_.reset();
    if (status == LW_OK) last_.emplace(args...);
    return status;
  }

  Prepared prepared_;
  std::optional<std::tuple<typename detail::Argument<Parameters>::Held...>> last_;  // If the library has their shapes.
};

template <class Result, class... Parameters>
class TypedKernel<Result(Parameters...)> {
 public:
  explicit TypedKernel(Kernel kernel) : kernel_(std::move(kernel)) {
    const std::array<lw_parameter, sizeof...(Parameters)> given{detail::Argument<Parameters>::kParameter...};
    const Results results{};
    kernel_ = detail::instance_for(kernel_, given, detail::values_of(results));
    detail::check_types(kernel_, given, detail::values_of(results));
  }

  Result operator()(typename detail::Argument<Parameters>::Held... args) const { return run(nullptr, args...); }
  Result cancellable(const Cancel& cancel, typename detail::Argument<Parameters>::Held... args) const {
    return run(&cancel, args...);
  }

  /// For calls like this one. See `lw_prepare`.
  TypedPrepared<Result(Parameters...)> prepare(typename detail::Argument<Parameters>::Held... args,
                                               const PrepareOptions& options = {}) const {
    const std::array<lw_value, sizeof...(Parameters)> values{value_of(args)...};
    return TypedPrepared<Result(Parameters...)>(kernel_.prepare(values, options));
  }

 private:
  using Results = typename detail::Results<Result>::Tuple;

  Result run(const Cancel* cancel, const typename detail::Argument<Parameters>::Held&... args) const {
    const std::array<lw_value, sizeof...(Parameters)> values{value_of(args)...};
    Results results{};
    kernel_.call(values, detail::values_of(results), cancel);
    if constexpr (std::is_same_v<Result, Results>) {
      return results;
    } else if constexpr (!std::is_void_v<Result>) {
      return std::get<0>(results);
    }
  }

  Kernel kernel_;
};

/// Copies are cheap, and share the code.
class Module {
 public:
  /// Takes over `module`.
  explicit Module(lw_module* module) : module_(module, lw_module_free) {}

  Kernel kernel(const std::string& name) const {
    const lw_kernel* found = lw_module_kernel(get(), name.c_str());
    if (found == nullptr) throw Error(LW_ERROR_USAGE, "there is no kernel named '" + name + "'");
    return {module_, found};
  }

  std::vector<Kernel> kernels() const {
    std::vector<Kernel> all;
    for (std::size_t i = 0; i < lw_module_kernel_count(get()); ++i) {
      all.emplace_back(module_, lw_module_kernel_at(get(), i));
    }
    return all;
  }

  std::string_view target() const { return lw_module_target(get()); }
  std::span<const lw_diagnostic> warnings() const { return detail::list(lw_module_warnings, get()); }
  std::span<const lw_phase> phases() const { return detail::list(lw_module_phases, get()); }
  lw_module* get() const { return module_.get(); }

 private:
  std::shared_ptr<lw_module> module_;
};

inline Module compile(std::string_view source, const Options& options = {}) {
  lw_module* module = nullptr;
  throw_if(lw_compile(source.data(), source.size(), options.get(), &module));
  return Module(module);
}

/// Checks the source, for any target, and leaves compiling to the first call.
inline Module check(std::string_view source, const Options& options = {}) {
  lw_module* module = nullptr;
  throw_if(lw_check(source.data(), source.size(), options.get(), &module));
  return Module(module);
}

inline Kernel check_expression(std::string_view expression, std::span<const lw_operand> operands,
                               const Options& options = {}) {
  lw_module* module = nullptr;
  throw_if(lw_check_expression(expression.data(), expression.size(), operands.data(), operands.size(), options.get(),
                               &module));
  return Module(module).kernels().front();
}

inline Kernel compile_expression(std::string_view expression, std::span<const lw_operand> operands,
                                 const Options& options = {}) {
  lw_module* module = nullptr;
  throw_if(lw_compile_expression(expression.data(), expression.size(), operands.data(), operands.size(), options.get(),
                                 &module));
  return Module(module).kernels().front();
}

}  // namespace lanewise
