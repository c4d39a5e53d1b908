#include "runtime/prepared/repertoire.h"

#include <algorithm>
#include <new>

#include "dsl/text.h"
#include "runtime/call/context.h"
#include "runtime/prepared/scratch_needs.h"

namespace lanewise::runtime {

void Repertoire::add(const Placement& example) {
  Case added{Example(kernel_, example), {compile(example.forms, example.frame, /*is_examples_own=*/true)}};
  if (kernel_.function.fast && !example.forms.listed().empty()) {
    // An ordinary call takes arrays of one element as dense, and empty ones as apart too.
    PlacementOnHeap room(kernel_);
    Forms dense = room.get().forms;
    for (const std::size_t parameter : example.forms.listed()) {
      if (!example.forms[parameter].is_alone()) dense.set(parameter, example.forms[parameter].made_dense());
    }
    added.codes.push_back(compile(dense, example.frame, /*is_examples_own=*/false));
    added.codes.push_back(compile({}, example.frame, /*is_examples_own=*/false));
  }
  cases_.push_back(std::move(added));
}

Repertoire::Code Repertoire::compile(const Forms& forms, const std::uint64_t* frame, bool is_examples_own) {
  VariantKey key{.arrays = forms, .interruptible = interruptible_, .frame = frame};
  const Compiled& general = kernel_.variant(key);
  provide_for(general, kernel_.assumptions_of(key));
  Code code{KeptForms(forms), &general};
  reads_integers_ |= !general.short_sizes.empty();

  code.sizes = is_examples_own ? general.short_sizes.key_for(frame) : 0;
  if (code.sizes != 0) {
    code.sized = &kernel_.sized_variant(general, key);
    provide_for(*code.sized, kernel_.assumptions_of(key, general.short_sizes.values_of(code.sizes)));
  }
  if (!kernel_.function.fast && !general.guards.guards.empty()) {
    key.suits_all_sizes = true;
    code.for_all_sizes = &kernel_.variant(key);
    provide_for(*code.for_all_sizes, kernel_.assumptions_of(key));
  }
  return code;
}

void Repertoire::provide_for(const Compiled& compiled, const frontend::Variant& assumptions) {
  if (compiled.code.entry() == nullptr) {
    throw Error(LW_ERROR_TARGET, "a prepared call needs machine code, since the interpreter allocates as it runs");
  }
  reads_integers_ |= !compiled.guards.guards.empty();
  guards_hold(compiled, assumptions.example);
  if (!compiled.needs_context) return;

  reserve_scratch(assumptions);
  if (compiled.uses_workspace) reserve_.add_workspace(Reserve::kKernel);
  if (!fits_any_stack(compiled.code)) reserve_.add_stack(compiled.code.stack_bytes());
  for (std::size_t loop = 0; kernel_.function.fast && loop < compiled.shared_loops.size(); ++loop) {
    const ChunkCode& chunk = chunk_code(kernel_.unit, kernel_.function, compiled, loop);
    reserve_.add_chunk_frame(opt::threads::ChunkFrame(compiled.shared_loops[loop], kernel_.frame_slots).size);
    if (compiled.uses_workspace) reserve_.add_workspace(Reserve::kChunk);
    if (!fits_any_stack(compiled.code) || !fits_any_stack(chunk.code)) {
      reserve_.add_stack(compiled.code.stack_bytes() + chunk.code.stack_bytes());
    }
  }
}

void Repertoire::reserve_scratch(const frontend::Variant& assumptions) {
  const ScratchNeeds needs = scratch_needs(kernel_.function, assumptions);
  if (needs.arrays == 0) return;
  if (needs.line_of_unknown && scratch_bytes_given_ == 0) {
    const dsl::Diagnostic diagnostic{
        .position = kernel_.function.position,
        .message = dsl::concat("line ", *needs.line_of_unknown,
                               " needs a scratch array whose size does not follow from the arguments"),
        .hint = "say how much to reserve, in `scratch_bytes`"};
    throw Error(LW_ERROR_USAGE, diagnostic, kernel_.unit.source);
  }
  std::uint64_t bytes = scratch_bytes_given_ != 0 ? scratch_bytes_given_ : needs.bytes;
  if (const std::uint64_t limit = kernel_.unit.options.scratch_limit; limit != 0) bytes = std::min(bytes, limit);
  try {
    if (bytes > PTRDIFF_MAX) throw std::bad_alloc();
    reserve_.add_scratch(bytes + needs.arrays * Scratch::kOverhead);
  } catch (const std::bad_alloc&) {
    const dsl::Diagnostic diagnostic{
        .message = dsl::concat("the system refuses ", bytes, " bytes for a prepared call's scratch"),
        .hint = "if a run holds less at once, say how much in `scratch_bytes`"};
    throw Error(LW_ERROR_MEMORY, diagnostic, {});
  }
  scratch_bytes_ = std::max(scratch_bytes_, bytes);
}

std::string Repertoire::memory_hint() const {
  const std::uint64_t limit = kernel_.unit.options.scratch_limit;
  if (limit != 0 && limit == scratch_bytes_) return {};
  return dsl::concat("the call was prepared with ", scratch_bytes_, " `scratch_bytes`");
}

bool Repertoire::guards_hold(const Compiled& compiled, const std::uint64_t* frame) {
  guarded_sizes_.clear();
  compiled.guards.sizes.evaluate(frame, guarded_sizes_);
  return std::ranges::all_of(compiled.guards.guards, [&](const frontend::SizeGuards::Guard& guard) {
    return guard.question.answer(guarded_sizes_) == guard.answer;
  });
}

const Compiled* Repertoire::usual_choice(const Code& code, const std::uint64_t* frame) noexcept {
  if (!guards_hold(*code.general, frame)) return nullptr;
  const ShortSizes::Key sizes = code.general->short_sizes.key_for(frame);
  if (sizes == 0) return code.general;
  return sizes == code.sizes && guards_hold(*code.sized, frame) ? code.sized : nullptr;
}

const Compiled* Repertoire::choose_if_fast(const Placement& placement) noexcept {
  for (const Case& each : cases_) {
    for (const Code& code : each.codes) {
      if (!code.forms.match(placement.forms)) continue;
      if (const Compiled* chosen = usual_choice(code, placement.frame)) return chosen;
    }
  }
  return nullptr;
}

const Compiled* Repertoire::choose(const Placement& placement, Refusal& refusal) noexcept {
  const auto admits = [&](const Case& each) {
    return each.example.objection_to(kernel_, placement).flaw == Flaw::None;
  };
  // The latest comes first, so that a smaller example which is added for its short sizes is reached.
  const auto found = std::find_if(cases_.rbegin(), cases_.rend(), admits);
  if (found == cases_.rend()) {
    refusal = cases_.front().example.objection_to(kernel_, placement);
    return nullptr;
  }
  if (kernel_.function.fast) {
    refusal = {Flaw::VariantNotPrepared};
    return choose_if_fast(placement);
  }
  const Code& code = found->codes.front();
  if (const Compiled* chosen = usual_choice(code, placement.frame)) return chosen;
  return guards_hold(*code.general, placement.frame) ? code.general : code.for_all_sizes;
}

}  // namespace lanewise::runtime
