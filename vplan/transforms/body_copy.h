#pragma once

#include "opt/copier.h"
#include "vplan/candidate.h"

namespace lanewise::vplan {

/// Makes `copy`, which `copier` has written, the candidate's body. Its `phis` must name values of the copy by now.
inline void adopt_copy(Candidate& candidate, opt::Copier& copier, ir::Function&& copy) {
  Body& body = candidate.body;
  std::erase_if(body.ranges, [&](const analysis::KnownRange& range) { return !copier.was_copied(range.value); });
  for (analysis::KnownRange& range : body.ranges) range.value = copier.mapped(range.value);
  ir::remove_dead_code(copy);
  body.function = std::move(copy);
  candidate.analyse_body();
}

/// Replaces the body by the copy that a `Rewriter` makes of it, with the given changes.
template <class Rewriter, class Changes>
void rewrite_body(Candidate& candidate, const Changes& changes) {
  ir::Function copy = empty_like(candidate.body.function);
  ir::Builder builder(copy);
  Rewriter rewriter(*candidate.analyses, changes, builder);
  rewriter.copy_function();
  for (ir::ValueId& phi : candidate.body.phis) phi = rewriter.mapped(phi);
  adopt_copy(candidate, rewriter, std::move(copy));
}

}  // namespace lanewise::vplan
