#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/csv/options.h"

namespace lanewise::cli {

/// What the command line asks for.
struct Invocation {
  void (*command)(const Invocation&) = nullptr;
  std::string file;
  std::string expression;
  std::string kernel;
  std::vector<std::string> assignments;  // name=VALUE
  std::vector<std::string> outputs;      // name=PATH, or for `eval` a PATH
  std::vector<std::string> constants;    // name=VALUE, to specialise for
  std::vector<std::string> types;        // VARIABLE=TYPE, for a generic kernel
  std::string stage;
  std::optional<std::string> html;  // Empty for standard output.
  TableOptions tables;
  bool json = false;
  std::map<std::string, std::string> options;  // For lw_options_set.
};

/// Returns nothing where it has printed help or the version. Throws UsageError.
std::optional<Invocation> parse_command_line(int argc, char** argv);

void run_command(const Invocation& invocation);
void eval_command(const Invocation& invocation);
void check_command(const Invocation& invocation);
void explain_command(const Invocation& invocation);
void compile_command(const Invocation& invocation);
void bench_command(const Invocation& invocation);

}  // namespace lanewise::cli
