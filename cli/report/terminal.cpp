#include "cli/report/terminal.h"

#include <unistd.h>

#include <cstdlib>
#include <utility>

namespace lanewise::cli {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) && environment("TERM") != "dumb"; }

}  // namespace

std::string paint(std::string_view text, Colour colour, std::FILE* stream) {
  if (!environment("NO_COLOR").empty() || !is_terminal(stream)) return std::string(text);
  return "\x1b[" + std::to_string(static_cast<int>(colour)) + "m" + std::string(text) + "\x1b[0m";
}

void print(std::string_view text, std::FILE* stream) {
  if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stream);
}

void print_report(std::string_view report) {
  constexpr std::pair<std::string_view, Colour> kLabels[] = {
      {"error:", Colour::red}, {"warning:", Colour::yellow}, {"note:", Colour::cyan}};
  for (std::size_t at = 0; at < report.size(); ++at) {
    for (const auto& [label, colour] : kLabels) {
      if (!report.substr(at).starts_with(label)) continue;
      const std::string heading = paint(report.substr(0, at), Colour::bold, stderr) + paint(label, colour, stderr);
      return print(heading + std::string(report.substr(at + label.size())), stderr);
    }
  }
  print(report, stderr);
}

void print_note(const std::string& note) { print_report("lanewise: note: " + note + "\n"); }

void show_progress(const std::string& text) {
  if (is_terminal(stderr)) print("\r\x1b[K" + text, stderr);
}

std::string align_right(const std::string& text, std::size_t width) {
  return std::string(width > text.size() ? width - text.size() : 0, ' ') + text;
}

}  // namespace lanewise::cli
