#include "cli/report/explanation.h"

#include "cli/io/text.h"
#include "cli/report/json.h"
#include "cli/report/terminal.h"

namespace lanewise::cli {
namespace {

constexpr std::size_t kNumberWidth = 4;

/// What to print under one line of source.
std::string annotate(std::string_view text, std::uint32_t line, const std::vector<Explanation>& explanations) {
  const std::string gutter = paint(std::string(kNumberWidth, ' ') + " | ", Colour::dim);
  const std::string margin = gutter + std::string(text.substr(0, text.find_first_not_of(" \t")));
  std::string notes;
  for (const Explanation& explanation : explanations) {
    const bool is_elsewhere = line < explanation.kernel.signature().line || line > explanation.last_line;
    const std::string scope =
        is_elsewhere && explanations.size() > 1 ? " (in " + std::string(explanation.kernel.name()) + ")" : "";
    for (const lw_remark& remark : explanation.remarks) {
      if (remark.line == line) {
        notes += margin + paint("^ " + verdict(remark), remark.vectorized ? Colour::green : Colour::yellow) + scope;
        notes += '\n';
        for (const std::string& particular : particulars(remark)) notes += margin + "  " + particular + "\n";
      } else if (is_culprit(remark, line)) {
        const std::string blame = "^ holds back the loop on line " + std::to_string(remark.line);
        notes += margin + paint(blame, Colour::red) + scope + "\n";
      }
    }
  }
  return notes;
}

}  // namespace

std::string verdict(const lw_remark& remark) {
  if (!remark.vectorized) return "scalar";
  const std::string extent = remark.culprit_line_count > 0 ? "partly vectorized: " : "vectorized: ";
  const std::string lanes = extent + std::to_string(remark.lanes) + " lanes";
  return remark.unroll > 1 ? lanes + ", unrolled " + std::to_string(remark.unroll) + " times" : lanes;
}

std::vector<std::string> particulars(const lw_remark& remark) {
  std::vector<std::string> lines;
  // A reason stands alone in JSON, so it may start by repeating the verdict.
  std::string_view reason = remark.reason;
  if (consume(reason, "vectorized with " + std::to_string(remark.lanes) + " lanes")) reason = trim(reason, ";, ");
  if (!reason.empty()) lines.emplace_back(reason);
  lines.push_back(std::string("trip count: ") + (*remark.trip_count ? remark.trip_count : "depends on the data"));
  lines.insert(lines.end(), remark.details, remark.details + remark.detail_count);
  if (*remark.advice) lines.push_back(std::string("help: ") + remark.advice);
  return lines;
}

bool is_culprit(const lw_remark& remark, std::uint32_t line) {
  return std::ranges::count(std::span(remark.culprit_lines, remark.culprit_line_count), line) > 0;
}

void print_annotated_source(std::string_view source, const std::vector<Explanation>& explanations) {
  std::uint32_t line = 0;
  std::uint32_t last_printed = 0;
  for (const std::string_view text : split_lines(source)) {
    ++line;
    const std::string notes = annotate(text, line, explanations);
    const auto covers = [&](const Explanation& each) { return line >= each.first_line && line <= each.last_line; };
    if (notes.empty() && std::ranges::none_of(explanations, covers)) continue;
    if (last_printed != 0 && last_printed + 1 < line) print(paint(" ...\n", Colour::dim));
    last_printed = line;
    print(paint(align_right(std::to_string(line), kNumberWidth) + " |", Colour::dim));
    print((text.empty() ? "" : " ") + std::string(text) + "\n" + notes);
  }
}

void print_explanations_as_json(const std::vector<Explanation>& explanations) {
  JsonOutput json;
  json->Key("loops");
  json->StartArray();
  for (const Explanation& explanation : explanations) {
    for (const lw_remark& remark : explanation.remarks) {
      json->StartObject();
      json.member("kernel", explanation.kernel.signature().name);
      json.member("line", std::int64_t{remark.line});
      json->Key("vectorized");
      json->Bool(remark.vectorized);
      json.member("lanes", std::int64_t{remark.lanes});
      json.member("reason", remark.reason);
      json.member("column", std::int64_t{remark.column});
      json.member("unroll", std::int64_t{remark.unroll});
      json.member("trip_count", remark.trip_count);
      json.member("advice", remark.advice);
      json->Key("culprit_lines");
      json->StartArray();
      for (const std::uint32_t line : std::span(remark.culprit_lines, remark.culprit_line_count)) json->Uint(line);
      json->EndArray();
      json->Key("details");
      json->StartArray();
      for (const char* detail : std::span(remark.details, remark.detail_count)) json->String(detail);
      json->EndArray();
      add_types(json, explanation.types);
      json->EndObject();
    }
  }
  json->EndArray();
  json.finish();
}

}  // namespace lanewise::cli
