#include "cli/arrays/list.h"

#include "cli/arrays/number.h"
#include "cli/io/error.h"
#include "cli/io/text.h"

namespace lanewise::cli {
namespace {

constexpr std::size_t kDeepest = 32;
constexpr std::int64_t kUnknown = -1;

class ListReader {
 public:
  ListReader(std::string_view text, std::optional<lw_type> type) : rest_(trim(text)), numbers_(type) {
    const std::string_view opening = rest_.substr(0, rest_.find_first_not_of("[ \t\r\n"));
    shape_.assign(std::ranges::count(opening, '['), kUnknown);
    if (shape_.size() > kDeepest) throw Failure("the lists are nested too deeply");
  }

  Array read() {
    read_item(0);
    if (!rest_.empty()) throw expected("the end");
    return numbers_.finish(shape_);
  }

 private:
  void read_item(std::size_t depth) {
    if (depth == shape_.size()) return read_number();
    if (!take("[")) throw expected("'['");
    std::int64_t length = 0;
    while (!take("]")) {
      read_item(depth + 1);
      ++length;
      if (!take(",") && !rest_.starts_with(']')) throw expected("',' or ']'");
    }
    if (shape_[depth] != kUnknown && shape_[depth] != length) {
      throw Failure("the rows differ in length: " + std::to_string(shape_[depth]) + " and " + std::to_string(length));
    }
    shape_[depth] = length;
  }

  void read_number() {
    const std::string_view text = rest_.substr(0, rest_.find_first_of(",[] \t\r\n"));
    if (text.empty()) throw expected("a number");
    if (!numbers_.add(text)) throw Failure(numbers_.explain_refusal(text));
    take(text);
  }

  bool take(std::string_view token) {
    if (!consume(rest_, token)) return false;
    rest_ = trim(rest_);
    return true;
  }

  Failure expected(const std::string& what) const {
    return Failure("expected " + what + (rest_.empty() ? " at the end" : " before " + quote(rest_)));
  }

  std::string_view rest_;
  NumberCollector numbers_;
  Shape shape_;
};

}  // namespace

Array read_list(std::string_view text, std::optional<lw_type> type) { return ListReader(text, type).read(); }

}  // namespace lanewise::cli
