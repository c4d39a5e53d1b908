#include "ir/parser.h"

#include <bit>
#include <charconv>
#include <cstring>
#include <set>

#include "ir/flow.h"
#include "ir/printer.h"
#include "ir/syntax.h"

namespace lanewise::ir {
namespace {

using Word = std::string_view;

struct Line {
  int number = 0;
  std::vector<Word> words;
  std::uint32_t source_line = 0;

  bool is_label() const { return words.size() > 1 && words[1] == ":"; }
  bool defines_value() const { return words.size() > 1 && words[1] == "="; }
};

template <class Number, class... Base>
std::optional<Number> to_number(Word word, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number, base...);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(number) : std::nullopt;
}

Line split_words(Word text, int number) {
  constexpr Word kSpaces = " \t\r,";
  constexpr Word kBreaks = " \t\r,[]<>:=";
  constexpr Word kLineComment = "; line ";
  Line line{number};
  const Word comment = text.substr(std::min(text.find(';'), text.size()));
  if (comment.starts_with(kLineComment)) {
    line.source_line = to_number<std::uint32_t>(comment.substr(kLineComment.size())).value_or(0);
  }
  text.remove_suffix(comment.size());
  for (std::size_t start = text.find_first_not_of(kSpaces); start != Word::npos;) {
    const std::size_t end = std::max(text.find_first_of(kBreaks, start), start + 1);
    line.words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(kSpaces, end);
  }
  return line;
}

class Parser {
 public:
  Parser(Word text, Names& names) : names_(names) {
    for (int number = 1; !text.empty(); ++number) {
      const Word line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      if (Line split = split_words(line, number); !split.words.empty()) lines_.push_back(std::move(split));
    }
  }

  Function run() {
    declare(function_.blocks, names_.blocks, &Line::is_label, 'b');
    declare(function_.insts, names_.values, &Line::defines_value, '%');
    for (const Line& line : lines_) {
      start(line);
      statement();
      if (!peek().empty()) fail("unexpected '" + std::string(peek()) + "'");
    }
    connect_blocks();
    function_.info = std::make_shared<KernelInfo>(std::move(info_));
    return std::move(function_);
  }

 private:
  struct Phi {
    ValueId value;
    std::vector<BlockId> sources;
    const Line* line;
  };

  [[noreturn]] void fail(const std::string& message) const {
    throw ParseError("line " + std::to_string(line_->number) + ": " + message);
  }
  void start(const Line& line) {
    line_ = &line;
    cursor_ = 0;
  }
  Word peek() const { return cursor_ < line_->words.size() ? line_->words[cursor_] : Word(); }
  Word next() {
    if (peek().empty()) fail("the line ends too soon");
    return line_->words[cursor_++];
  }
  bool accept(Word word) {
    const bool found = peek() == word;
    if (found) ++cursor_;
    return found;
  }
  void expect(Word word) {
    if (!accept(word)) fail("expected '" + std::string(word) + "'");
  }
  template <class Number, class... Base>
  Number number(Word word, Base... base) const {
    if (const auto value = to_number<Number>(word, base...)) return *value;
    fail("bad number '" + std::string(word) + "'");
  }
  template <class Map>
  auto look_up(const Map& names, Word name) const {
    const auto found = names.find(name);
    if (found == names.end()) fail("'" + std::string(name) + "' is not defined");
    return found->second;
  }

  /// Gives every definition its id ahead of time, since uses may come first.
  template <class Id, class Row, class Map>
  void declare(Table<Id, Row>& table, Map& names, bool (Line::*defines)() const, char prefix) {
    constexpr std::uint32_t kLargestId = 1 << 20;
    std::set<std::uint32_t> taken;
    std::uint32_t next_free = 0;
    for (const bool numbered : {true, false}) {
      for (const Line& line : lines_) {
        if (!(line.*defines)()) continue;
        start(line);
        const auto written = peek()[0] == prefix ? to_number<std::uint32_t>(peek().substr(1)) : std::nullopt;
        if (written.has_value() != numbered) continue;
        while (!numbered && taken.contains(next_free)) ++next_free;
        const std::uint32_t index = written.value_or(next_free);
        if (index > kLargestId) fail("the id is too large");
        if (!names.emplace(peek(), static_cast<Id>(index)).second)
          fail("'" + std::string(peek()) + "' is defined twice");
        taken.insert(index);
      }
    }
    if (!taken.empty()) table.resize(*taken.rbegin() + 1);
  }

  Type type() {
    const Word word = next();
    const std::size_t cross = word.find('x');
    const auto* name = std::ranges::find(syntax::kScalarNames, word.substr(0, cross));
    if (name == std::end(syntax::kScalarNames)) fail("unknown type '" + std::string(word) + "'");
    const Type element{static_cast<Scalar>(name - syntax::kScalarNames)};
    return cross == Word::npos ? element : element.with_lanes(number<std::uint8_t>(word.substr(cross + 1)));
  }

  ArrayId array() {
    const Word name = next().substr(1);
    for (ArrayId id : info_.arrays.ids()) {
      if (info_.arrays[id].name == name) return id;
    }
    return info_.arrays.add({.name = std::string(name), .storage = static_cast<ArrayId>(info_.arrays.size())});
  }

  std::int64_t lane(Type type, Word word) const {
    if (type.is_void()) fail("a constant needs a type");
    if (word == "true" || word == "false") return word == "true" ? 1 : 0;
    if (word.starts_with("0x"))
      return canonical(type, static_cast<std::int64_t>(number<std::uint64_t>(word.substr(2), 16)));
    if (type.scalar == Scalar::F32) return std::bit_cast<std::uint32_t>(number<float>(word));
    if (type.scalar == Scalar::F64) return std::bit_cast<std::int64_t>(number<double>(word));
    return canonical(type, number<std::int64_t>(word));
  }

  /// Follows a `<`.
  std::vector<Word> lane_words() {
    std::vector<Word> words;
    while (!accept(">")) words.push_back(next());
    return words;
  }

  std::int64_t store_lanes(Type type, const std::vector<Word>& words) {
    if (words.size() != type.lanes || type.bytes() == 0) fail("the lanes do not fit " + name_of(type));
    std::vector<std::uint8_t> bytes(type.bytes());
    for (std::size_t k = 0; k < words.size(); ++k) {
      const std::int64_t bits = words[k] == "_" ? kAnyLane : words[k] == "z" ? kZeroLane : lane(type, words[k]);
      std::memcpy(&bytes[k * type.lane_bytes()], &bits, type.lane_bytes());
    }
    return function_.add_data(bytes, bytes.size());
  }

  ValueId operand(Type implied) {
    const Word word = next();
    if (word[0] == '%') return look_up(names_.values, word);
    const std::vector<Word> lanes = word == "<" ? lane_words() : std::vector<Word>();
    Inst inst{.type = accept(":") ? type() : implied};
    if (word == "<") {
      inst.op = Op::ConstVector;
      inst.imm = store_lanes(inst.type, lanes);
    } else if (word[0] == '&') {
      inst = {.op = Op::DataAddress, .type = kI64, .imm = number<std::int64_t>(word.substr(1))};
    } else if (word != "poison") {
      if ((word == "true" || word == "false") && !inst.type.is_bool()) inst.type = kBool;
      inst.op = Op::Const;
      inst.imm = lane(inst.type, word);
    }
    // As from the builder, equal constants are one value.
    const auto key = std::tuple(inst.op, inst.type.scalar, inst.type.lanes, inst.imm);
    const auto [entry, is_new] = constants_.emplace(key, ValueId::none);
    if (is_new) entry->second = function_.insts.add(inst);
    return entry->second;
  }

  BlockId block_name() { return look_up(names_.blocks, next()); }

  Block& open_block() {
    if (function_.order.empty()) fail("code needs a label before it");
    Block& block = function_[function_.order.back()];
    if (block.terminator != Terminator::None) fail("the block has already ended");
    return block;
  }

  void statement() {
    if (line_->is_label()) {
      label();
    } else if (accept("kernel")) {
      info_.name = next();
    } else if (accept("array")) {
      array_declaration();
    } else if (accept("data")) {
      while (!peek().empty()) function_.data.push_back(number<std::uint8_t>(next(), 16));
    } else if (accept("return")) {
      open_block().terminator = Terminator::Return;
    } else if (accept("jump")) {
      open_block().targets[0] = block_name();
      open_block().terminator = Terminator::Jump;
    } else if (accept("branch")) {
      open_block().condition = operand(kBool);
      for (BlockId& target : open_block().targets) target = block_name();
      open_block().terminator = Terminator::Branch;
    } else {
      instruction();
    }
  }

  void label() {
    function_.order.push_back(block_name());
    expect(":");
    Block& block = open_block();
    block.cold = accept("cold");
    if (!accept("loop")) return;
    block.source_loop = number<std::uint16_t>(next());
    info_.loops.resize(std::max<std::size_t>(info_.loops.size(), block.source_loop + 1));
  }

  void array_declaration() {
    const ArrayId id = array();
    info_.arrays[id].element = type();
    const ArrayId storage = accept("in") ? array() : id;
    info_.arrays[id].storage = storage;
    info_.arrays[id].overlaps = accept("overlaps");
  }

  Op operation() {
    const Word word = next();
    const auto* found = std::ranges::find(kOps, word, &OpInfo::text);
    if (found == std::end(kOps)) fail("unknown operation '" + std::string(word) + "'");
    return static_cast<Op>(found - kOps);
  }

  /// Reads what is not an operand, if that comes next.
  bool attribute(Inst& inst, std::size_t operands_read) {
    for (const auto& [flag, name] : syntax::kFlagNames) {
      if (!accept(name)) continue;
      inst.flags |= flag;
      return true;
    }
    if (peek()[0] == '@') {
      inst.array = array();
    } else if (peek()[0] == '#') {
      inst.imm = number<std::int64_t>(next().substr(1));
    } else if (peek()[0] == '$') {
      inst.imm = std::ssize(info_.variables);
      info_.variables.emplace_back(next().substr(1));
    } else if (inst.op == Op::Shuffle && operands_read == 2 && accept("<")) {
      inst.imm = store_lanes(kI8.with_lanes(inst.type.lanes), lane_words());
    } else {
      return false;
    }
    return true;
  }

  void instruction() {
    Block& block = open_block();
    const bool has_value = line_->defines_value();
    const ValueId value = has_value ? look_up(names_.values, next()) : function_.insts.add({});
    accept("=");
    Inst inst{.op = operation(), .block = function_.order.back(), .line = line_->source_line};
    const Type written = has_value ? type() : kVoid;
    inst.type = is_comparison(inst.op) ? written.with_element(kBool) : written;
    if (inst.op == Op::Phi) {
      inst.imm = -1;
      phis_.push_back({value, {}, line_});
    }

    Values args;
    while (!peek().empty()) {
      if (attribute(inst, args.size())) continue;
      if (inst.op == Op::Phi) {
        expect("[");
        phis_.back().sources.push_back(block_name());
        expect(":");
      }
      args.push_back(operand(syntax::implied_type(inst.op, written, args.size())));
      if (inst.op == Op::Phi) expect("]");
    }
    function_.set_args(inst, args);
    function_[value] = inst;
    (block.last == ValueId::none ? block.first : function_[block.last].next) = value;
    block.last = value;
    if (inst.op == Op::Fail) block.terminator = Terminator::Fail;
  }

  void connect_blocks() {
    const auto positions = block_positions(function_);
    for (BlockId from : function_.order) {
      for (BlockId to : function_[from].successors()) {
        function_[to].predecessors.push_back(from);
        for (std::uint32_t k = positions[to]; k <= positions[from]; ++k) ++function_[function_.order[k]].loop_depth;
      }
    }
    for (const Phi& phi : phis_) order_inputs(phi);
    for (const Inst& inst : function_.insts) infer_element(inst);
  }

  void order_inputs(const Phi& phi) {
    start(*phi.line);
    const auto& predecessors = function_[function_[phi.value].block].predecessors;
    if (!std::ranges::is_permutation(phi.sources, predecessors)) fail("a phi names each predecessor once");
    Values inputs;
    for (BlockId from : predecessors) {
      inputs.push_back(function_.args(phi.value)[std::ranges::find(phi.sources, from) - phi.sources.begin()]);
    }
    function_.set_args(function_[phi.value], inputs);
  }

  void infer_element(const Inst& access) {
    if (access.array == ArrayId::none || !info_.arrays[access.array].element.is_void()) return;
    const bool stores = access.type.is_void() && access.arg_count > 2;
    info_.arrays[access.array].element = (stores ? function_[function_.args(access)[2]].type : access.type).element();
  }

  Names& names_;
  Function function_;
  KernelInfo info_;
  std::vector<Line> lines_;
  const Line* line_ = nullptr;
  std::size_t cursor_ = 0;
  std::vector<Phi> phis_;
  std::map<std::tuple<Op, Scalar, std::uint8_t, std::int64_t>, ValueId> constants_;
};

}  // namespace

Function parse(std::string_view text, Names* names) {
  Names unused;
  return Parser(text, names != nullptr ? *names : unused).run();
}

}  // namespace lanewise::ir
