// The only file that includes CLI11, which is slow to compile.
#include <lanewise/lanewise.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/invocation.h"
#include "cli/io/error.h"

namespace lanewise::cli {
namespace {

constexpr const char* kValuesHelp = R"(
Values:
  a=2.5                a scalar
  x=[1,2,3]            a list; [[1,2],[3,4]] for a matrix
  x=data.npy           a NumPy file
  x=data.npz:mass      one array of a NumPy archive
  x=data.csv           a whole CSV or TSV table
  x=table.csv:price    one column, by name or by position from 1
)";

constexpr const char* kExamples = R"(Examples:
  lanewise run saxpy.lw a=2 x=x.npy y=y.npy -o y=result.npy
  lanewise eval 'sum(price * quantity)' price=sales.csv:price quantity=sales.csv:quantity
  lanewise explain saxpy.lw

`lanewise COMMAND --help` describes a command.)";

struct LibraryOption {
  const char* name;
  const char* value;
  const char* help;
  bool affects_code;
};

constexpr LibraryOption kLibraryOptions[] = {
    {"target", "NAME", "auto (the default), avx512, avx2, scalar or interp", true},
    {"threads", "COUNT", "Threads to use; 0 (the default) for all cores", true},
    {"verify", "BOOL", "Run the compiler's verifiers after every pass", true},
    {"timeout-ms", "MS", "Fail a call or a compile that runs longer", true},
    {"short-sizes", "BOOL", "Compile a variant for each short dimension that a call brings", false},
    {"scratch-limit", "BYTES", "Fail a call that needs more for scratch arrays, or for outputs", false},
    {"traps", "LEVEL", "error (the default), or warn to run source with traps as it is written", true},
    {"perf-map", "BOOL", "Name the kernels for perf", false},
    {"disable-features", "LIST", "CPU features to do without", true},
    {"tune-for", "CPU", "Whose costs decide the plan: host, intel, intel-downfall, zen2, zen3, zen4 or zen5", true},
    {"force-lanes", "COUNT", "Overrule the cost model's number of lanes", true},
    {"force-unroll", "COUNT", "Overrule its unrolling", true},
    {"force-depth", "DEPTH", "Overrule its choice of loop in a nest; 1 is outermost", true},
};

class Parser {
 public:
  Parser() {
    app_.footer(kExamples);
    app_.require_subcommand(0, 1);
    app_.set_version_flag("--version", std::string("lanewise ") + lw_version() + " (target " + lw_host_target() + ")",
                          "Print the version and this CPU's best target");
    app_.get_formatter()->column_width(28);
    add_running_commands();
    add_inspecting_commands();
  }

  std::optional<Invocation> parse(std::vector<std::string> words) {
    // An expression may start with a minus, which CLI11 would take for an option.
    std::optional<std::string> negation;
    if (words.size() > 1 && words[0] == "eval" && is_negation(words[1])) negation = std::exchange(words[1], "0");
    const std::string first_word = words.empty() ? "" : words[0];
    std::reverse(words.begin(), words.end());
    try {
      app_.parse(words);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      if (!app_.get_subcommands().empty()) {
        throw UsageError(error.what() + ("; see lanewise " + app_.get_subcommands()[0]->get_name() + " --help"));
      }
    }
    if (app_.get_subcommands().empty()) {
      const std::string problem = first_word.empty() ? "a command is needed" : quote(first_word) + " is no command";
      throw UsageError(problem + "\n\n" + app_.help());
    }
    if (negation) invocation_.expression = *negation;
    return invocation_;
  }

 private:
  static bool is_negation(const std::string& word) {
    return word.starts_with('-') && !word.starts_with("--") && word != "-h" && word != "-o";
  }

  void add_running_commands() {
    CLI::App* run = add_command("run", "Run a kernel on scalars, lists and files", run_command);
    add_program_and_kernel(run);
    add_values(run, "run saxpy.lw a=2 x=[1,2,3] y=y.npy -o y=result.npy");
    add_output(run, "NAME=PATH", "Write an array to a .npy, .csv or .tsv file");

    CLI::App* eval = add_command("eval", "Evaluate an array expression", eval_command);
    eval->add_option("expression", invocation_.expression, "Such as '2 * a + sin(b)'")->required();
    add_values(eval, "eval 'sqrt(x * x + y * y)' x=x.npy y:f32=points.csv:y -o length.npy");
    add_output(eval, "PATH", "Write the result to a .npy, .csv or .tsv file");

    CLI::App* bench = add_command("bench", "Time a kernel on each target", bench_command);
    add_program_and_kernel(bench);
    add_values(bench, "bench saxpy.lw a=2 x=x.npy y=y.npy --threads 1");

    for (CLI::App* command : {run, eval, bench}) {
      add_json(command);
      add_library_options(command, true);
    }
  }

  void add_inspecting_commands() {
    CLI::App* check = add_command("check", "Report a program's errors and warnings", check_command);
    add_program(check);
    check->footer("Example:\n  lanewise check saxpy.lw");

    CLI::App* explain = add_command("explain", "Say how each loop was vectorized, or why not", explain_command);
    add_program_and_kernel(explain);
    add_constants(explain);
    const auto set_html = [this](const std::string& path) { invocation_.html = path; };
    explain->add_option_function<std::string>("--html", set_html, "Write source, SSA, plan and assembly as one page")
        ->type_name("[PATH]")
        ->type_size(0, 1)
        ->excludes(add_json(explain));
    explain->footer(
        "Examples:\n  lanewise explain saxpy.lw --target avx2\n  lanewise explain saxpy.lw --html saxpy.html");

    CLI::App* compile = add_command("compile", "Print a stage of the compiler's work", compile_command);
    add_program_and_kernel(compile);
    add_constants(compile);
    CLI::Option_group* what = compile->add_option_group("What to print");
    what->add_option("--emit", invocation_.stage, "A stage")
        ->check(CLI::IsMember({"ssa", "analysis", "vplan", "dot", "asm"}));
    const auto set_pass = [this](const std::string& pass) { invocation_.stage = "after:" + pass; };
    what->add_option_function<std::string>("--print-after", set_pass, "The kernel as a pass leaves it")
        ->type_name("PASS");
    what->require_option(1);
    compile->footer(
        "Examples:\n  lanewise compile saxpy.lw --emit asm --target avx512\n"
        "  lanewise compile saxpy.lw --print-after prove_branches");

    for (CLI::App* command : {check, explain, compile}) add_library_options(command, false);
  }

  CLI::App* add_command(const char* name, const char* description, void (*function)(const Invocation&)) {
    return app_.add_subcommand(name, description)->callback([this, function] { invocation_.command = function; });
  }

  void add_program(CLI::App* command) {
    command->add_option("file", invocation_.file, "A .lw program, or - for standard input")->required();
    command->add_option("--type", invocation_.types, "A type for a generic kernel's variable, such as T=f32")
        ->type_name("VARIABLE=TYPE")
        ->allow_extra_args(false);
  }

  void add_program_and_kernel(CLI::App* command) {
    add_program(command);
    command->add_option("-k,--kernel", invocation_.kernel, "The kernel, where the file has several")->type_name("NAME");
  }

  void add_constants(CLI::App* command) {
    command->add_option("--specialize", invocation_.constants, "Make a dimension or a scalar parameter a constant")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
  }

  void add_values(CLI::App* command, const std::string& example) {
    command->add_option("values", invocation_.assignments, "The arguments")->type_name("NAME=VALUE");
    TableOptions& tables = invocation_.tables;
    add_table_option(command, "--header", "Whether tables have a header, if ambiguous", tables.has_header,
                     {{"yes", true}, {"no", false}});
    add_table_option(command, "--decimal", "Their decimal mark, if ambiguous", tables.decimal,
                     {{"point", '.'}, {"comma", ','}});
    add_table_option(
        command, "--delimiter", "What separates their cells, if ambiguous", tables.delimiter,
        {{"comma", ','}, {"tab", '\t'}, {"semicolon", ';'}, {"bar", '|'}, {"space", ' '}, {"none", kNoDelimiter}});
    add_table_option(command, "--missing", "What an empty cell or NA is; an error by default", tables.missing_is_nan,
                     {{"error", false}, {"nan", true}});
    command->footer("Example:\n  lanewise " + example + "\n" + kValuesHelp);
  }

  template <class Setting>
  static void add_table_option(CLI::App* command, const char* name, const char* help, Setting& setting,
                               const std::map<std::string, Setting>& choices) {
    const auto set = [&setting, choices](const std::string& word) { setting = choices.at(word); };
    std::vector<std::string> words;
    for (const auto& choice : choices) words.push_back(choice.first);
    command->add_option_function<std::string>(name, set, help)->check(CLI::IsMember(words))->group("Table options");
  }

  void add_output(CLI::App* command, const char* value, const char* help) {
    command->add_option("-o,--output", invocation_.outputs, help)->type_name(value)->allow_extra_args(false);
  }

  CLI::Option* add_json(CLI::App* command) { return command->add_flag("--json", invocation_.json, "Print JSON"); }

  void add_library_options(CLI::App* command, bool runs_code) {
    for (const LibraryOption& option : kLibraryOptions) {
      if (!runs_code && !option.affects_code) continue;
      const auto set = [this, &option](const std::string& value) { invocation_.options[option.name] = value; };
      command->add_option_function<std::string>(std::string("--") + option.name, set, option.help)
          ->type_name(option.value)
          ->group("Compiler options");
    }
  }

  CLI::App app_{"lanewise compiles array loops to AVX2 and AVX-512 code, and runs them.", "lanewise"};
  Invocation invocation_;
};

}  // namespace

std::optional<Invocation> parse_command_line(int argc, char** argv) { return Parser().parse({argv + 1, argv + argc}); }

}  // namespace lanewise::cli
