#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "runtime/compile/array_form.h"

namespace lanewise::runtime {

/// The form of each parameter of a call, in memory that it does not own. Most are 0, so it lists the others, and only
/// those are compared.
class Forms {
 public:
  /// Stands for any number that are all 0.
  Forms() = default;
  /// Both have room for every parameter.
  Forms(ArrayForm* all, std::uint16_t* listed) : all_(all), listed_(listed) {}

  ArrayForm operator[](std::size_t parameter) const { return all_[parameter]; }
  /// The parameters whose forms are not 0, in no order.
  std::span<const std::uint16_t> listed() const { return {listed_, count_}; }

  /// To start afresh, call this and then clear all the forms.
  void restart() { count_ = hash_ = 0; }
  ArrayForm* to_clear() { return all_; }

  /// `form` is not 0.
  void set(std::size_t parameter, ArrayForm form) {
    const ArrayForm old = std::exchange(all_[parameter], form);
    hash_ += form.bits() - old.bits();
    if (old == ArrayForm{}) list(parameter);
  }
  /// For two whose forms are equal.
  void set_both(std::size_t a, std::size_t b, ArrayForm form) {
    const ArrayForm old = all_[a];
    all_[a] = all_[b] = form;
    hash_ += 2 * (form.bits() - old.bits());
    if (old != ArrayForm{}) return;
    list(a);
    list(b);
  }

  std::uint64_t hash() const { return hash_; }

 private:
  void list(std::size_t parameter) {
    listed_[count_++] = static_cast<std::uint16_t>(parameter);
    hash_ += parameter << 48;  // Above the bits of a form.
  }

  ArrayForm* all_ = nullptr;
  std::uint16_t* listed_ = nullptr;
  std::size_t count_ = 0;
  std::uint64_t hash_ = 0;
};

/// A copy of `Forms`, to compare with those of later calls.
class KeptForms {
 public:
  explicit KeptForms(const Forms& forms) {
    for (const std::size_t parameter : forms.listed()) listed_.push_back({parameter, forms[parameter]});
  }

  [[gnu::always_inline]] bool match(const Forms& forms) const {
    if (listed_.size() != forms.listed().size()) return false;
    for (const Listed& each : listed_) {
      if (forms[each.parameter] != each.form) return false;
    }
    return true;
  }

 private:
  struct Listed {
    std::size_t parameter;
    ArrayForm form;
  };

  std::vector<Listed> listed_;
};

}  // namespace lanewise::runtime
