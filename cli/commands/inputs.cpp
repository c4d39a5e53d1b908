#include "cli/commands/inputs.h"

#include "cli/arrays/bits.h"
#include "cli/arrays/convert.h"
#include "cli/arrays/list.h"
#include "cli/arrays/npy.h"
#include "cli/io/error.h"
#include "cli/report/terminal.h"

namespace lanewise::cli {
namespace {

std::string context_of(const std::string& name) { return "argument " + quote(name) + ": "; }

Array convert_with_note(const Array& array, lw_type type, const std::string& context) {
  // Programs that lack bfloat16, our Python package among them, keep its bits in uint16.
  if (array.type == LW_U16 && type == LW_BF16) {
    throw Failure(
        "uint16 may hold the values or the bits of bf16; save values with astype('f4'), or bits with view('V2')");
  }
  const Conversion conversion = convert(array, type);
  if (conversion.rounded)
    print_note(context + "rounded from " + lw_type_name(array.type) + " to " + lw_type_name(type));
  return conversion.array;
}

}  // namespace

Value Inputs::read(const std::string& name, const std::string& text, std::optional<lw_type> type,
                   std::optional<int> rank, bool is_written) {
  std::string context = context_of(name);
  try {
    const std::optional<Source> source = source_of(text, rank);
    if (!source) {
      const Array list = read_list(text, type);
      return {type == LW_BIT ? pack_bits(list) : list, Origin::command_line};
    }

    InputFile& file = open(source->path);
    Buffer contents = file.contents();
    // Truncating a file takes even the written pages of its mapping, so no result may live there.
    if (is_written && is_npy(contents.bytes())) contents = file.copy_of_contents();
    context += source->path + ": ";
    Value value = read_file(contents, source->path, {source->part, type, rank, invocation_.tables});
    if (value.is_part) partly_read_.emplace(file.id(), name);
    forms_.emplace(file.id(), value.form);
    if (type == LW_BIT && value.array.type == LW_U8) {
      value.array = bytes_as_bits(value.array);
      packed_.emplace(name, file.id());
    } else if (type) {
      value.array = convert_with_note(value.array, *type, context);
    }
    return value;
  } catch (const Failure& failure) {
    check_unchanged();  // The likelier cause.
    throw Failure(context + failure.what());
  }
}

bool Inputs::has_own_type(const std::string& name, const std::string& text, int rank) {
  try {
    const std::optional<Source> source = source_of(text, rank);
    return source && is_numpy_file(open(source->path).contents(), source->path);
  } catch (const Failure& failure) {
    throw Failure(context_of(name) + failure.what());
  }
}

/// A file is opened once, so that several arguments can share a stream.
InputFile& Inputs::open(const std::string& path) {
  const std::optional<FileId> id = FileId::of(path);
  if (!id) throw system_failure("read", path);
  const bool holds_program = !invocation_.file.empty() && FileId::of(invocation_.file) == id;
  if (holds_program) {
    throw UsageError((path == "-" ? "standard input" : path) + " cannot hold both the program and an argument");
  }
  return files_.try_emplace(*id, path).first->second;
}

void Inputs::check_output(const std::string& path) const {
  const std::optional<FileId> id = FileId::of(path);
  if (!id) return;
  const auto refusal = [&](const std::string& name) {
    return Failure("-o " + path + " would destroy the rest of the file, of which argument " + quote(name) +
                   " is only a part; write to another file");
  };
  if (partly_read_.contains(*id)) throw refusal(partly_read_.at(*id));
  if (files_.contains(*id)) return;

  // An operand that a formula does not use is never read, but its file is still an input.
  for (const std::string& word : invocation_.assignments) {
    const std::size_t equals = word.find('=');
    const std::optional<Source> source = source_of(word.substr(equals + 1), std::nullopt);
    if (source && !source->part.empty() && FileId::of(source->path) == id) throw refusal(word.substr(0, equals));
  }
}

TableForm Inputs::form_of(const std::string& path) const {
  const std::optional<FileId> id = FileId::of(path);
  return id && forms_.contains(*id) ? forms_.at(*id) : TableForm();
}

bool Inputs::is_packed_in(const std::string& name, const std::string& path) const {
  return packed_.contains(name) && packed_.at(name) == FileId::of(path);
}

void Inputs::check_unchanged() const {
  for (const auto& [id, file] : files_) file.check_unchanged();
}

}  // namespace lanewise::cli
