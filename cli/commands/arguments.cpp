#include "cli/commands/arguments.h"

#include <algorithm>

#include "cli/arrays/convert.h"
#include "cli/arrays/number.h"
#include "cli/commands/generics.h"
#include "cli/io/error.h"

namespace lanewise::cli {
namespace {

using Texts = std::map<std::string, std::string>;
using Reason = TypeChoice::Reason;
using Parameters = std::vector<lw_parameter>;

/// Checks the names before any file is read.
void check_names(const Kernel& kernel, const Texts& texts) {
  const std::string signature = kernel.signature().text;
  for (const auto& entry : texts) {
    const auto is_named = [&](const lw_parameter& parameter) { return entry.first == parameter.name; };
    if (std::ranges::any_of(kernel.parameters(), is_named)) continue;
    throw Failure("there is no parameter " + quote(entry.first) + " in " + signature);
  }
  std::vector<std::string> missing;
  for (const lw_parameter& parameter : kernel.parameters()) {
    if (parameter.mode != LW_MODE_OUT && !texts.contains(parameter.name)) missing.push_back(quote(parameter.name));
  }
  if (!missing.empty())
    throw Failure("missing a value for " + join(missing) + " in " + signature + "; pass name=VALUE");
}

class ArgumentReader {
 public:
  ArgumentReader(const Kernel& kernel, const Invocation& invocation, Inputs& inputs)
      : kernel_(kernel),
        inputs_(inputs),
        texts_(split_assignments(invocation.assignments, "name=VALUE")),
        types_(named_or_default(kernel, named_types(invocation, {&kernel, 1}))) {
    check_names(kernel, texts_);
  }

  Arguments read(Unbound unbound) {
    for (std::size_t variable = 0; variable < types_.size(); ++variable) {
      TypeChoice& choice = types_[variable];
      if (choice.reason == Reason::by_default) bind(choice, given_parameters_of(variable), unbound);
    }
    use_floats_if_needed();
    const Kernel instance = instantiate(kernel_, types_);
    for (const lw_parameter& parameter : kernel_.parameters()) {
      if (!texts_.contains(parameter.name)) continue;
      if (parameter.type < LW_TYPE_VARIABLE) {
        read_as(static_cast<lw_type>(parameter.type), parameter);
      } else {
        read_as_chosen(types_[parameter.type - LW_TYPE_VARIABLE], parameter);
      }
    }
    return {instance, types_, arrays_};
  }

 private:
  Parameters given_parameters_of(std::size_t variable) const {
    Parameters found;
    for (const lw_parameter& parameter : kernel_.parameters()) {
      const bool has_type = parameter.type == LW_TYPE_VARIABLE + static_cast<std::int32_t>(variable);
      if (has_type && texts_.contains(parameter.name)) found.push_back(parameter);
    }
    return found;
  }

  /// As in a call, arrays come before scalars. Text has no type of its own, so it comes last.
  void bind(TypeChoice& choice, const Parameters& parameters, Unbound unbound) {
    Parameters typed_arrays;
    Parameters typed_scalars;
    for (const lw_parameter& parameter : parameters) {
      if (!inputs_.has_own_type(parameter.name, texts_.at(parameter.name), parameter.rank)) continue;
      (parameter.rank > 0 ? typed_arrays : typed_scalars).push_back(parameter);
    }
    if (!typed_arrays.empty()) return bind_by_files(choice, typed_arrays);
    if (!typed_scalars.empty()) return bind_by_files(choice, typed_scalars);
    if (!parameters.empty()) return bind_by_text(choice, parameters);
    if (unbound == Unbound::take_default) return;
    throw Failure("no argument gives the type " + choice.variable + " in " + kernel_.signature().text + "; " +
                  advice_on({choice}));
  }

  void bind_by_files(TypeChoice& choice, const Parameters& parameters) {
    choice = {choice.variable, read_as(std::nullopt, parameters[0]).type, Reason::file, parameters[0].name};
    for (const lw_parameter& parameter : std::span(parameters).subspan(1)) {
      const lw_type type = read_as(std::nullopt, parameter).type;
      if (type == choice.type) continue;
      throw Failure(choice.variable + " is " + lw_type_name(choice.type) + " in " + quote(choice.argument) + " but " +
                    lw_type_name(type) + " in " + quote(parameter.name) + "; " + advice_on({choice}));
    }
  }

  void bind_by_text(TypeChoice& choice, const Parameters& parameters) {
    for (const lw_parameter& parameter : parameters) {
      const Array& array = read_as(std::nullopt, parameter);
      if (array.count() == 0) continue;
      if (choice.reason == Reason::by_default || is_wider_natural_type(array.type, choice.type)) {
        choice = {choice.variable, array.type, Reason::text, parameter.name};
      }
    }
  }

  /// As in `eval`, whole numbers in text become f64 if the kernel compiles only for floats.
  void use_floats_if_needed() {
    if (accepts(kernel_, types_)) return;
    TypeChoices floats = types_;
    for (TypeChoice& choice : floats) {
      if (choice.reason == Reason::text && choice.type != LW_BOOL) choice.type = LW_F64;
    }
    if (!accepts(kernel_, floats)) return;
    for (std::size_t variable = 0; variable < types_.size(); ++variable) {
      if (floats[variable].type == types_[variable].type) continue;
      for (const lw_parameter& parameter : given_parameters_of(variable))
        require_exact_floats(parameter, floats[variable]);
    }
    types_ = floats;
  }

  void require_exact_floats(const lw_parameter& parameter, const TypeChoice& choice) const {
    try {
      convert(arrays_.at(parameter.name), LW_F64);
    } catch (const Failure&) {
      throw Failure("the kernel needs floats, which would round " + quote(parameter.name) +
                    "; to allow that, pass --type " + choice.variable + "=f64");
    }
  }

  void read_as_chosen(const TypeChoice& choice, const lw_parameter& parameter) {
    try {
      read_as(choice.type, parameter);
    } catch (const Failure& failure) {
      if (choice.reason == Reason::option) throw;
      throw Failure(failure.what() + ("\n  hint: " + describe({choice}) + "; " + advice_on({choice})));
    }
  }

  /// Text that was read as another type is read again, so that it rounds only once.
  const Array& read_as(std::optional<lw_type> type, const lw_parameter& parameter) {
    const auto earlier = arrays_.find(parameter.name);
    if (earlier != arrays_.end() && earlier->second.type == type) return earlier->second;
    const bool is_written = parameter.mode != LW_MODE_IN;
    const Array array = inputs_.read(parameter.name, texts_.at(parameter.name), type, parameter.rank, is_written).array;
    if (array.rank() != parameter.rank) {
      throw Failure("argument " + quote(parameter.name) + " has rank " + std::to_string(array.rank()) + " (" +
                    array.describe() + "), but needs rank " + std::to_string(parameter.rank) + " in " +
                    kernel_.signature().text);
    }
    return arrays_[parameter.name] = array;
  }

  const Kernel& kernel_;
  Inputs& inputs_;
  Texts texts_;
  TypeChoices types_;
  std::map<std::string, Array> arrays_;
};

}  // namespace

std::map<std::string, std::string> split_assignments(const std::vector<std::string>& words, const char* form) {
  std::map<std::string, std::string> values;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError("expected " + std::string(form) + ", not " + quote(word) + "; quote a value that has spaces");
    }
    const std::string name = word.substr(0, equals);
    if (!values.emplace(name, word.substr(equals + 1)).second) throw UsageError(quote(name) + " is given twice");
  }
  return values;
}

Arguments read_arguments(const Kernel& kernel, const Invocation& invocation, Inputs& inputs, Unbound unbound) {
  return ArgumentReader(kernel, invocation, inputs).read(unbound);
}

}  // namespace lanewise::cli
