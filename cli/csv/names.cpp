#include "cli/csv/names.h"

#include <clocale>
#include <cstdlib>
#include <cwctype>

#include "cli/io/error.h"
#include "cli/io/text.h"

namespace lanewise::cli {
namespace {

/// In lower case, and without the '#' that marks a header as a remark. Empty if the name is not UTF-8.
std::wstring fold(std::string_view name) {
  if (consume(name, "#") && !name.empty() && is_digit(name[0])) return L"";  // "#2" is not "2".
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  std::wstring wide(name.size(), L'\0');
  const std::size_t length = std::mbstowcs(wide.data(), std::string(trim(name)).c_str(), wide.size());
  wide.resize(length <= wide.size() ? length : 0);
  for (wchar_t& letter : wide) letter = static_cast<wchar_t>(std::towlower(letter));
  uselocale(previous);
  return wide;
}

}  // namespace

std::optional<std::size_t> find_name(const std::vector<std::string>& names, const std::string& wanted) {
  for (const bool exactly : {true, false}) {
    const std::wstring folded = exactly ? L"" : fold(wanted);
    const auto matches = [&](const std::string& name) {
      return exactly ? name == wanted : !folded.empty() && fold(name) == folded;
    };
    const auto count = std::ranges::count_if(names, matches);
    if (count > 1) {
      throw Failure("several columns are named " + quote(wanted) + "; choose one by its position, counting from 1");
    }
    if (count == 1) return std::ranges::find_if(names, matches) - names.begin();
  }
  return std::nullopt;
}

}  // namespace lanewise::cli
