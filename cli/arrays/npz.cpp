#include "cli/arrays/npz.h"

extern "C" {
#include <unarr.h>
}

#include <algorithm>
#include <memory>

#include "cli/arrays/npy.h"
#include "cli/io/error.h"

namespace lanewise::cli {
namespace {

void check(bool succeeded) {
  if (!succeeded) throw Failure("the archive is truncated or damaged, or was not written by numpy.savez");
}

struct Member {
  std::string name;  // As NumPy gives it, without ".npy".
  off64_t offset;
};

std::vector<Member> list_members(ar_archive* archive) {
  std::vector<Member> members;
  while (ar_parse_entry(archive)) {
    const char* stored_name = ar_entry_get_name(archive);
    check(stored_name != nullptr);
    const std::string name = stored_name;
    if (name.ends_with(".npy")) members.push_back({name.substr(0, name.size() - 4), ar_entry_get_offset(archive)});
  }
  check(ar_at_eof(archive));
  return members;
}

const Member& choose(const std::vector<Member>& members, const std::string& wanted) {
  if (members.empty()) throw Failure("this zip archive holds no NumPy arrays; save a table as CSV in UTF-8");
  if (wanted.empty() && members.size() == 1) return members[0];
  for (const std::string_view ending : {"", ".npy"}) {
    // Of two members with one name, NumPy reads the later.
    const auto is_wanted = [&](const Member& member) { return member.name + std::string(ending) == wanted; };
    const auto found = std::find_if(members.rbegin(), members.rend(), is_wanted);
    if (found != members.rend()) return *found;
  }
  std::vector<std::string> names;
  for (const Member& member : members) names.push_back(member.name);
  throw Failure((wanted.empty() ? "the archive holds several arrays" : "there is no member " + quote(wanted)) +
                "; choose one as FILE:MEMBER, from " + quote_all(names));
}

/// unarr compares the checksum when it gives the last byte.
Buffer unpack(ar_archive* archive, const Member& member) {
  constexpr std::size_t kChunkSize = 1 << 18;
  check(ar_parse_entry_at(archive, member.offset));
  Buffer contents = Buffer::zeros(ar_entry_get_size(archive));
  for (std::size_t done = 0; done < contents.size(); done += kChunkSize) {
    check(ar_entry_uncompress(archive, contents.data() + done, std::min(kChunkSize, contents.size() - done)));
  }
  return contents;
}

}  // namespace

bool is_npz(std::string_view bytes) { return bytes.starts_with("PK\3\4"); }

Array read_npz(std::string_view bytes, const std::string& member) {
  const std::unique_ptr<ar_stream, void (*)(ar_stream*)> stream(ar_open_memory(bytes.data(), bytes.size()), ar_close);
  check(stream != nullptr);
  const std::unique_ptr<ar_archive, void (*)(ar_archive*)> archive(
      ar_open_zip_archive(stream.get(), /*deflatedonly=*/true), ar_close_archive);
  check(archive != nullptr);
  const std::vector<Member> members = list_members(archive.get());
  return read_npy(unpack(archive.get(), choose(members, member)));
}

}  // namespace lanewise::cli
