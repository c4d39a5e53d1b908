#include "differential/fuzz/edits.h"

#include <algorithm>
#include <cctype>

#include "differential/text.h"

namespace lanewise::fuzz {
namespace {

using differential::join;
using differential::split;
using differential::trim;

constexpr std::size_t kNone = std::string::npos;

bool is_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }
int nesting(char letter) { return letter == '(' || letter == '[' ? 1 : letter == ')' || letter == ']' ? -1 : 0; }

std::size_t closing_bracket(const std::string& text, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < text.size(); ++at) {
    depth += nesting(text[at]);
    if (depth == 0) return at;
  }
  return text.size() - 1;
}

/// Splits at those of `separators` that are outside brackets.
std::vector<std::string> outer_parts(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts(1);
  int depth = 0;
  for (char letter : text) {
    depth += nesting(letter);
    if (depth == 0 && separators.find(letter) != kNone) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  for (std::string& part : parts) part = std::string(trim(part));
  return parts;
}

int mentions(const std::string& source, const std::string& name) {
  int count = 0;
  for (std::size_t at = source.find(name); at != kNone; at = source.find(name, at + 1)) {
    const char next = source[at + name.size()];
    if ((at == 0 || !is_word(source[at - 1])) && !is_word(next) && next != '=') ++count;
  }
  return count;
}

std::string replaced(std::string text, std::size_t first, std::size_t end, const std::string& part) {
  return text.replace(first, end - first, part);
}

}  // namespace

std::vector<std::string> without_statement(const std::string& source) {
  const std::vector<std::string> lines = split(source, '\n');
  std::vector<std::string> edits;
  const auto splice = [&](std::size_t first, std::size_t last, bool keeps_body) {
    std::string text;
    for (std::size_t k = 0; k < lines.size(); ++k) {
      if (k < first || k > last) text += lines[k] + "\n";
      if (keeps_body && k > first && k < last) text += lines[k].substr(2) + "\n";
    }
    edits.push_back(std::move(text));
  };
  for (std::size_t k = lines.size(); k-- > 1;) {
    const std::string& line = lines[k];
    if (trim(line) == "}" || line.starts_with("#")) continue;
    if (!line.ends_with("{")) {
      splice(k, k, false);
      continue;
    }
    const std::string end = line.substr(0, line.find_first_not_of(' ')) + "}";
    const std::size_t last = std::find(lines.begin() + k, lines.end(), end) - lines.begin();
    splice(k, last, false);
    splice(k, last, true);
  }
  return edits;
}

std::vector<std::string> with_simpler_expression(const std::string& source) {
  std::vector<std::string> edits;
  for (std::size_t open = source.find('\n'); open < source.size(); ++open) {
    if (nesting(source[open]) != 1) continue;
    const std::size_t close = closing_bracket(source, open);
    std::size_t first = open;
    while (is_word(source[first - 1]) || (source[first - 1] == '.' && source[first - 2] != '.')) --first;
    // This one keeps the sign of a NaN from being read.
    if (source.compare(first, 9, "max(-inf,") == 0) continue;

    std::vector<std::string> choices{"1", "true", "false"};
    for (std::string& part : outer_parts(source.substr(open + 1, close - open - 1), ", ")) {
      if (!std::ranges::any_of(part, is_word)) continue;
      if (source[open] == '(') choices.push_back(part);
      if (source[open] == '[' && part.size() < close - open - 1)
        edits.push_back(replaced(source, open + 1, close, part));
    }
    for (const std::string& choice : choices) {
      if (choice.size() <= close - first) edits.push_back(replaced(source, first, close + 1, choice));
    }
  }
  return edits;
}

std::vector<std::string> with_shorter_signature(const std::string& source) {
  std::vector<std::string> edits;
  const std::size_t open = source.find('(');
  const std::size_t close = closing_bracket(source, open);
  const std::vector<std::string> parameters = outer_parts(source.substr(open + 1, close - open - 1), ",");
  for (std::size_t k = parameters.size(); k-- > 0 && parameters.size() > 1;) {
    const std::string name = parameters[k].substr(0, parameters[k].find(':'));
    if (mentions(source, name) > 1) continue;
    std::vector<std::string> rest = parameters;
    rest.erase(rest.begin() + k);
    std::string text = replaced(source, open + 1, close, join(rest, ", "));
    if (const std::size_t range = text.find(" " + name + "="); range != kNone) {
      text.erase(range, text.find_first_of(" \n", range + 1) - range);
    }
    edits.push_back(std::move(text));
  }
  if (const std::size_t empty = source.find("# DATA:\n"); empty != kNone) edits.push_back(source.substr(0, empty));

  const std::size_t last_return = source.find("\n  return ");
  if (source.compare(close, 4, ") ->") == 0 && last_return != kNone) {
    const std::string text = replaced(source, last_return, source.find('\n', last_return + 1), "");
    edits.push_back(replaced(text, close + 2, source.find('{', close), ""));
  }
  return edits;
}

}  // namespace lanewise::fuzz
