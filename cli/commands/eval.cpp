#include <algorithm>

#include "cli/arrays/convert.h"
#include "cli/arrays/number.h"
#include "cli/commands/arguments.h"
#include "cli/commands/call.h"
#include "cli/commands/generics.h"
#include "cli/commands/program.h"
#include "cli/io/error.h"
#include "cli/report/json.h"
#include "cli/report/preview.h"
#include "cli/report/terminal.h"

namespace lanewise::cli {
namespace {

struct Operand {
  std::string name;
  Array array;
  std::string literal;        // For a scalar that, like a literal, has no type of its own.
  bool type_is_open = false;  // For an array read from text, whose type is only a first guess.
};

/// `label` is `name` or `name:type`.
Operand read_operand(const std::string& label, const std::string& text, const std::string& formula, Inputs& inputs) {
  const std::size_t colon = label.find(':');
  std::optional<lw_type> type;
  if (colon != std::string::npos) type = parse_type(label.substr(colon + 1));
  const std::string name = label.substr(0, colon);
  // One that is not used is not read. Its name stays, for the hint about a misspelt one.
  if (lw_expression_uses(formula.data(), formula.size(), name.c_str()) == 0) return {.name = name, .literal = "0"};
  const Value value = inputs.read(name, text, type);
  Operand operand = {name, value.array};
  if (type || value.origin == Origin::npy) return operand;
  if (value.array.rank() == 0) {
    operand.literal = format_element(value.array, 0);
  } else {
    operand.type_is_open = value.array.type != LW_BOOL;
  }
  return operand;
}

/// Compiles with the operands' own types, except that `open_type`, if given, replaces those that are open.
Kernel compile_with(const Invocation& invocation, const std::vector<Operand>& operands,
                    std::optional<lw_type> open_type) {
  std::vector<lw_operand> described;
  for (const Operand& operand : operands) {
    const lw_type type = operand.type_is_open && open_type ? *open_type : operand.array.type;
    const char* literal = operand.literal.empty() ? nullptr : operand.literal.c_str();
    described.push_back({operand.name.c_str(), type, operand.array.rank(), literal});
  }
  return compile_formula(invocation, described);
}

/// Whole numbers in text are i64 if the formula allows it, and otherwise floats, so that `x ** -1` takes [1, 2, 4].
Kernel compile_for(const Invocation& invocation, const std::vector<Operand>& operands) {
  try {
    return compile_with(invocation, operands, std::nullopt);
  } catch (const Error& error) {
    if (error.kind() != LW_ERROR_PROGRAM || std::ranges::none_of(operands, &Operand::type_is_open)) throw;
    try {
      return compile_with(invocation, operands, LW_F64);
    } catch (const Error& as_floats) {
      // Unless floats got further, their error is about a type that the user did not choose.
      if (std::pair(as_floats.line(), as_floats.column()) > std::pair(error.line(), error.column())) throw;
    }
    throw;
  }
}

std::map<std::string, Array> arguments_for(const Kernel& kernel, const std::vector<Operand>& operands) {
  std::map<std::string, Array> arguments;
  for (const lw_parameter& parameter : kernel.parameters()) {
    if (parameter.mode == LW_MODE_OUT) continue;
    const Operand& operand = *std::ranges::find(operands, parameter.name, &Operand::name);
    try {
      arguments[operand.name] = convert(operand.array, static_cast<lw_type>(parameter.type)).array;
    } catch (const Failure&) {
      throw Failure("the expression needs floats, which would round " + quote(operand.name) + "; to allow that, pass " +
                    operand.name + ":f64=VALUE");
    }
  }
  return arguments;
}

}  // namespace

void eval_command(const Invocation& invocation) {
  if (invocation.outputs.size() > 1) throw UsageError("eval has one result, so it takes one -o");
  Inputs inputs(invocation);
  std::vector<Operand> operands;
  for (const auto& [label, text] : split_assignments(invocation.assignments, "name=VALUE")) {
    operands.push_back(read_operand(label, text, invocation.expression, inputs));
  }
  for (const std::string& path : invocation.outputs) inputs.check_output(path);
  const Kernel kernel = compile_for(invocation, operands);
  const Call call(kernel, arguments_for(kernel, operands));
  const Array& result = call.results().empty() ? call.arguments().back() : call.results().front();
  std::optional<ArrayFile> file;
  for (const std::string& path : invocation.outputs) file.emplace(path, result.rank(), inputs.form_of(path));
  call.run(kernel);
  inputs.check_unchanged();

  if (file) {
    file->write(result);
    file->commit();
  }
  if (invocation.json) {
    JsonOutput json;
    json->Key("result");
    json.array(result);
    json.finish();
  } else {
    print(preview(result) + "\n");
  }
}

}  // namespace lanewise::cli
