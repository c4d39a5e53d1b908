// The C API that shows what the compiler does with a kernel.

#include <vector>

#include "runtime/kernel.h"

using namespace lanewise;
using namespace lanewise::runtime;

// NOLINTBEGIN(readability-identifier-naming): named by the C API
struct lw_listing : Listing {};

struct lw_remarks {
  explicit lw_remarks(std::vector<vplan::Remark> from_planner) : remarks(std::move(from_planner)) {
    for (const vplan::Remark& remark : remarks) {
      std::vector<const char*>& texts = details.emplace_back();
      for (const std::string& detail : remark.details) texts.push_back(detail.c_str());
      list.push_back({.line = remark.loop.line,
                      .column = remark.loop.column,
                      .is_array_statement = remark.loop.is_array_statement ? 1 : 0,
                      .vectorized = remark.vectorized ? 1 : 0,
                      .lanes = remark.lanes,
                      .unroll = remark.unroll,
                      .reason = remark.reason.c_str(),
                      .advice = remark.advice.c_str(),
                      .trip_count = remark.trip_count.c_str(),
                      .culprit_lines = remark.culprit_lines.data(),
                      .culprit_line_count = remark.culprit_lines.size(),
                      .details = texts.data(),
                      .detail_count = texts.size()});
    }
  }

  std::vector<vplan::Remark> remarks;
  std::vector<std::vector<const char*>> details;
  std::vector<lw_remark> list;  // Points into the others.
};
// NOLINTEND(readability-identifier-naming)

lw_error* lw_kernel_emit(const lw_kernel* kernel, const char* stage, lw_listing** listing) {
  return guard([&] {
    require(static_cast<const void*>(listing), "the place for the listing");
    *listing = nullptr;
    require(kernel, "the kernel");
    require(stage, "the stage");
    *listing = new lw_listing{emit(kernel->unit, kernel->function, {.known = kernel->known}, stage)};
  });
}

const char* lw_listing_text(const lw_listing* listing) { return listing->text.c_str(); }

const uint32_t* lw_listing_source_lines(const lw_listing* listing, size_t* count) {
  return hand_out(listing->source_lines, count);
}

void lw_listing_free(lw_listing* listing) { delete listing; }

lw_error* lw_kernel_explain(const lw_kernel* kernel, lw_remarks** remarks) {
  return guard([&] {
    require(static_cast<const void*>(remarks), "the place for the remarks");
    *remarks = nullptr;
    require(kernel, "the kernel");
    *remarks = new lw_remarks(explain(kernel->unit, kernel->function, {.known = kernel->known}));
  });
}

const lw_remark* lw_remarks_list(const lw_remarks* remarks, size_t* count) { return hand_out(remarks->list, count); }

void lw_remarks_free(lw_remarks* remarks) { delete remarks; }
