#include "cli/io/text.h"
#include "cli/report/explanation.h"

namespace lanewise::cli {
namespace {

constexpr const char* kStyle = R"(
:root { color-scheme: light dark; --rule: #8885; --faint: #888; --good: #1a8f45; --poor: #c2700a; --mark: #ffd54a55; }
body { margin: 0; font: 14px system-ui, sans-serif; }
header { padding: 10px 14px; }
h1 { display: inline; margin-right: 1em; font-size: 16px; }
header span { color: var(--faint); }
section { display: grid; grid-template: auto minmax(0, 1fr) / 1.3fr 1fr 1fr 1fr; height: calc(100vh - 42px); }
h2 { grid-column: 1 / -1; margin: 0; padding: 6px 14px; border-block: 1px solid var(--rule); font: 600 13px monospace; }
.pane { display: flex; flex-direction: column; min-width: 0; border-right: 1px solid var(--rule); }
h3 { margin: 0; padding: 6px 14px; color: var(--faint); font-size: 12px; text-transform: uppercase; }
.code { position: relative; flex: 1; overflow: auto; font: 12px/1.5 ui-monospace, monospace; tab-size: 4; }
.line { box-sizing: border-box; width: max-content; min-width: 100%; padding-right: 1em; white-space: pre; }
.line::before { content: attr(data-line); display: inline-block; width: 3em; margin-right: 1em; color: var(--faint);
                text-align: right; }
.line[data-line] { cursor: pointer; }
.culprit { text-decoration: underline wavy var(--poor); }
.linked { background: var(--mark); }
.remark { margin: 3px 1em 5px 4em; padding: 2px 8px; border-left: 3px solid var(--poor); font-family: system-ui, sans-serif; }
.remark b { color: var(--poor); }
.remark.vectorized { border-color: var(--good); }
.remark.vectorized b { color: var(--good); }
@media (max-width: 900px) { section { grid-template: auto 1fr 1fr / 1fr 1fr; } .pane { min-height: 0; } }
)";

constexpr const char* kScript = R"(
function link(section, line, origin) {
  for (const code of section.querySelectorAll('.code')) {
    for (const row of code.querySelectorAll('.linked')) row.classList.remove('linked');
    const rows = code.querySelectorAll(`[data-line="${line}"]`);
    for (const row of rows) row.classList.add('linked');
    if (rows.length > 0 && !code.contains(origin)) code.scrollTop = rows[0].offsetTop - code.clientHeight / 4;
  }
}
for (const section of document.querySelectorAll('section')) {
  section.addEventListener('click', event => {
    const row = event.target.closest('[data-line]');
    if (row) link(section, row.dataset.line, row);
  });
  link(section, section.dataset.start, null);
}
)";

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string code_line(std::string_view text, std::uint32_t source_line, bool is_blamed = false) {
  std::string tag = is_blamed ? "<div class=\"line culprit\"" : "<div class=\"line\"";
  if (source_line != 0) tag += " data-line=\"" + std::to_string(source_line) + "\"";
  return tag + ">" + escape(text) + "</div>\n";
}

std::string pane(const std::string& heading, const std::string& lines) {
  return "<div class=\"pane\"><h3>" + heading + "</h3><div class=\"code\">\n" + lines + "</div></div>\n";
}

std::string remark_box(const lw_remark& remark) {
  std::string box = remark.vectorized ? "<div class=\"remark vectorized\">" : "<div class=\"remark\">";
  box += "<b>" + escape(verdict(remark)) + "</b>";
  for (const std::string& particular : particulars(remark)) box += "<br>" + escape(particular);
  return box + "</div>\n";
}

std::string source_pane(std::string_view source, const Remarks& remarks) {
  std::string lines;
  std::uint32_t line = 0;
  for (const std::string_view text : split_lines(source)) {
    ++line;
    const auto blames_line = [&](const lw_remark& remark) { return is_culprit(remark, line); };
    lines += code_line(text, line, std::ranges::any_of(remarks, blames_line));
    for (const lw_remark& remark : remarks) {
      if (remark.line == line) lines += remark_box(remark);
    }
  }
  return pane("Source", lines);
}

std::string listing_pane(const std::string& heading, const Listing& listing) {
  std::string lines;
  std::size_t index = 0;
  for (const std::string_view text : split_lines(listing.text)) {
    const std::string_view code = text.substr(0, text.rfind("  ; line "));  // The margin shows the line.
    lines += code_line(code, index < listing.source_lines.size() ? listing.source_lines[index] : 0);
    ++index;
  }
  return pane(heading, lines);
}

std::string kernel_section(std::string_view source, const Explanation& explanation) {
  const Kernel& kernel = explanation.kernel;
  const auto vectorized = std::ranges::find(explanation.remarks, 1, &lw_remark::vectorized);
  const std::uint32_t start = vectorized != explanation.remarks.end() ? vectorized->line : kernel.signature().line;
  std::string section = "<section data-start=\"" + std::to_string(start) + "\">\n";
  std::string heading = kernel.signature().text;
  if (!explanation.types.empty()) heading += " with " + describe(explanation.types);
  section += "<h2>" + escape(heading) + "</h2>\n";
  section += source_pane(source, explanation.remarks);
  section += listing_pane("SSA", kernel.emit("ssa"));
  section += listing_pane("Plan", kernel.emit("vplan"));
  section += listing_pane("Assembly", kernel.emit("asm"));
  return section + "</section>\n";
}

}  // namespace

std::string render_html(const std::string& title, std::string_view source,
                        const std::vector<Explanation>& explanations) {
  std::string page = "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n";
  page += "<meta name=\"viewport\" content=\"width=device-width\">\n";
  page += "<title>" + escape(title) + "</title>\n<style>" + kStyle + "</style>\n</head>\n<body>\n";
  page +=
      "<header><h1>" + escape(title) + "</h1><span>Click a line to follow it through the compiler.</span></header>\n";
  for (const Explanation& explanation : explanations) page += kernel_section(source, explanation);
  return page + "<script>" + kScript + "</script>\n</body>\n</html>\n";
}

}  // namespace lanewise::cli
