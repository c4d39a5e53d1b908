#include "differential/generator/storage_types.h"

#include <cctype>

#include "differential/text.h"

namespace lanewise::generator {
namespace {

constexpr std::size_t kNone = std::string::npos;

/// Whether the type's name from `at` up to `end` declares something, and is not a conversion or a limit.
bool is_declaration(std::string_view line, std::size_t at, std::size_t end) {
  const bool is_word = at > 0 && std::isalnum(static_cast<unsigned char>(line[at - 1])) == 0;
  return is_word && (end == line.size() || std::string_view("[,) ").find(line[end]) != kNone);
}

/// Whether `rest` starts with the brackets of one dimension.
bool is_vector(std::string_view rest) { return rest.starts_with('[') && rest.find(']') < rest.find(','); }

void replace_all(std::string& line, std::string_view from, std::string_view to) {
  for (std::size_t at = line.find(from); at != kNone; at = line.find(from)) line.replace(at, from.size(), to);
}

class Redeclarer {
 public:
  Redeclarer(const std::string& source, differential::Random random)
      : random_(random),
        usual_half_(random_.pick({"f16", "bf16"})),
        chance_(random_.pick({50, 80, 100})),
        is_fast_(source.find("fast kernel") != kNone) {}

  std::string rewritten(std::string line) {
    if (line.starts_with("fn ") || line.starts_with("extern ") || line.starts_with('#')) return line;
    const bool is_signature = line.find("kernel ") != kNone;
    for (std::size_t at = line.find("f32"); at != kNone; at = line.find("f32", at + 1)) {
      if (!is_declaration(line, at, at + 3)) continue;
      // A local that rounds at every step keeps its loop from being vectorized, so few do.
      const bool is_local = !is_signature && line[at + 3] != '[';
      if (!random_.percent(!is_local ? chance_ : is_fast_ ? 0 : 10)) continue;
      line.replace(at, 3, random_.percent(85) ? usual_half_ : random_.pick({"f16", "bf16"}));
    }
    for (std::size_t at = line.find("bool"); at != kNone; at = line.find("bool", at + 1)) {
      if (is_vector(std::string_view(line).substr(at + 4)) && random_.percent(chance_)) line.replace(at, 4, "bit");
    }
    // The checker refuses to store these constants in an `f16`.
    replace_all(line, "1e10", "6e4");
    replace_all(line, "f32.m", "f16.m");
    return line;
  }

 private:
  differential::Random random_;
  const char* usual_half_;
  int chance_;
  bool is_fast_;
};

/// Such a `fn` must be passed exactly the type that it names.
bool has_helper_that_writes(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    if (line.starts_with("fn ") && (line.find("mut f32") != kNone || line.find("mut bool") != kNone)) return true;
  }
  return false;
}

}  // namespace

std::string with_storage_types(const std::string& source, differential::Random random) {
  const std::vector<std::string> lines = differential::split(source, '\n');
  if (has_helper_that_writes(lines)) return source;
  Redeclarer redeclarer(source, random);
  std::string result;
  for (const std::string& line : lines) result += redeclarer.rewritten(line) + "\n";
  return result;
}

}  // namespace lanewise::generator
