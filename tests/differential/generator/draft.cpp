#include "differential/generator/draft.h"

#include <algorithm>
#include <cctype>

namespace lanewise::generator {

Text format(std::string_view pattern, std::initializer_list<Text> parts) {
  Text text;
  const Text* next = parts.begin();
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const std::string_view rest = pattern.substr(at);
    if (rest.starts_with("{}")) {
      text += *next++;
      at += 1;
    } else if (rest.size() > 2 && rest[0] == '{' && std::isdigit(rest[1]) != 0) {
      text += parts.begin()[rest[1] - '0'];
      at += 2;
    } else {
      text += rest[0];
    }
  }
  return text;
}

Text Dimension::text() const {
  const Text scaled = scale == 1 ? extent : format("{} * {}", {std::to_string(scale), extent});
  return padding == 0 ? scaled : format("{} + {}", {scaled, std::to_string(padding)});
}

Type Draft::number_type() {
  const Type type = any_type();
  return is_bool(type) ? "i32" : type;
}

Type Draft::integer_type() {
  const Type type = any_type();
  return is_integer(type) ? type : one_of({"i32", "i32", "i64"});
}

Text Draft::bounded_parameter(const Type& type, const Text& first, const Text& end) {
  Text name = fresh("p");
  bounded_parameters.push_back(format("{}: {}", {name, type}));
  ranges.push_back(format("{}={}..{}", {name, first, end}));
  return name;
}

std::vector<Loop> Draft::loops() const {
  std::vector<Loop> all;
  for (const Scope& scope : scopes) {
    if (scope.loop) all.push_back(*scope.loop);
  }
  return all;
}

void Draft::emit(std::string_view pattern, std::initializer_list<Text> parts) {
  const Text line = format(pattern, parts);
  if (channels == 0 || line.find('@') == Text::npos) return scopes.back().lines.push_back(line);
  for (int channel = 0; channel < channels; ++channel) {
    std::ranges::replace(scopes.back().lines.emplace_back(line), '@', static_cast<char>('0' + channel));
  }
}

Scope Draft::block(const Text& header, const std::function<void()>& body, std::optional<Loop> loop) {
  scopes.push_back({std::move(loop)});
  body();
  Scope scope = std::move(scopes.back());
  scopes.pop_back();
  std::vector<Text>& lines = scopes.back().lines;
  lines.push_back(header + " {");
  for (const Text& line : scope.lines) lines.push_back("  " + line);
  lines.emplace_back("}");
  return scope;
}

Scope& Draft::before_loop(int levels, const std::function<void()>& write) {
  std::size_t position = 0;
  for (std::size_t k = scopes.size(); k-- > 0 && levels >= 0;) {
    if (!scopes[k].loop) continue;
    position = k;
    --levels;
  }
  std::vector<Scope> hidden(std::make_move_iterator(scopes.begin() + position), std::make_move_iterator(scopes.end()));
  scopes.resize(position);
  write();
  std::ranges::move(hidden, std::back_inserter(scopes));
  return scopes[position];
}

}  // namespace lanewise::generator
