#include "cli/arrays/files.h"

#include <unistd.h>

#include "cli/arrays/npy.h"
#include "cli/arrays/npz.h"
#include "cli/arrays/number.h"
#include "cli/io/error.h"
#include "cli/io/text.h"

namespace lanewise::cli {
namespace {

bool exists(const std::string& path) { return path == "-" || access(path.c_str(), F_OK) == 0; }

bool has_ending(std::string_view path, std::string_view ending) {
  return path.size() >= ending.size() && equal_ignoring_case(path.substr(path.size() - ending.size()), ending);
}

bool is_archive(const Buffer& contents, const std::string& path) {
  return has_ending(path, ".npz") || is_npz(contents.bytes());
}

/// The length of the path in PATH:COLUMN. Either part may hold colons, so the longest path that exists wins.
std::size_t path_length(const std::string& text) {
  for (std::size_t end = text.size(); end != 0 && end != std::string::npos; end = text.rfind(':', end - 1)) {
    if (exists(text.substr(0, end))) return end;
  }
  return std::min(text.rfind(':'), text.size());
}

std::optional<TableForm> form_for(const std::string& path, int rank, const TableForm& old_form) {
  if (has_ending(path, ".npy")) {
    if (old_form.head.empty()) return std::nullopt;
    throw Failure("-o " + path + " would destroy the header of that table; write to another file");
  }
  if (!has_ending(path, ".csv") && !has_ending(path, ".tsv")) {
    throw UsageError("the output " + quote(path) + " must end in .npy, .csv or .tsv");
  }
  if (rank > 2)
    throw Failure(path + ": a table cannot hold " + std::to_string(rank) + " dimensions; write a .npy file");
  if (!old_form.head.empty()) return old_form;
  return TableForm{.delimiter = has_ending(path, ".tsv") ? '\t' : ','};
}

}  // namespace

std::optional<Source> source_of(const std::string& text, std::optional<int> rank) {
  const std::string path = text.substr(0, path_length(text));
  const bool is_meant_as_literal = rank == 0 || trim(text).starts_with('[') || text.empty();
  const bool is_file = exists(path) || has_ending(path, ".npy") || has_ending(path, ".npz") || has_ending(path, ".csv");
  if (is_number(trim(text)) || (is_meant_as_literal && !is_file)) return std::nullopt;
  return Source{path, text.substr(std::min(path.size() + 1, text.size()))};
}

bool is_numpy_file(const Buffer& contents, const std::string& path) {
  return is_archive(contents, path) || has_ending(path, ".npy") || is_npy(contents.bytes());
}

Value read_file(const Buffer& contents, const std::string& path, const TableRequest& request) {
  if (is_archive(contents, path)) {
    return {read_npz(contents.bytes(), request.column), Origin::npy, true};
  }
  if (!is_numpy_file(contents, path)) {
    const Table table = read_table(contents.bytes(), request);
    return {table.array, Origin::table, table.is_part, table.form};
  }
  if (!request.column.empty()) throw Failure("a .npy file has no named columns");
  return {read_npy(contents), Origin::npy};
}

ArrayFile::ArrayFile(const std::string& path, int rank, const TableForm& old_form)
    : form_(form_for(path, rank, old_form)), file_(path) {}

void ArrayFile::write(const Array& array) {
  if (form_) {
    write_table(array, *form_, file_);
  } else {
    write_npy(array, file_);
  }
  file_.close();
}

}  // namespace lanewise::cli
