#include <csignal>
#include <cstdio>
#include <lanewise/lanewise.hpp>

#include "cli/invocation.h"
#include "cli/io/error.h"
#include "cli/report/terminal.h"

namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;

int fail(const std::string& message, int status) {
  lanewise::cli::print_report("lanewise: error: " + message + "\n");
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace lanewise::cli;
  std::signal(SIGPIPE, SIG_DFL);  // A closed pipe ends us quietly, whatever the parent set.
  std::signal(SIGXFSZ, SIG_IGN);  // Passing a limit on file size is a write error.
  try {
    if (const std::optional<Invocation> invocation = parse_command_line(argc, argv)) invocation->command(*invocation);
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) throw system_failure("write", "standard output");
    return 0;
  } catch (const UsageError& error) {
    return fail(error.what(), kWrongUsage);
  } catch (const lanewise::Error& error) {
    if (error.line() == 0) return fail(error.what(), error.kind() == LW_ERROR_USAGE ? kWrongUsage : kFailure);
    for (const lw_diagnostic& diagnostic : error.diagnostics()) print_report(diagnostic.report);
    return kFailure;
  } catch (const std::bad_alloc&) {
    return fail("out of memory", kFailure);
  } catch (const std::exception& error) {
    return fail(error.what(), kFailure);
  }
}
