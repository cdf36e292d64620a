#include "core/io/files/zip_archive.hpp"

#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <array>

#include "core/base/memory.hpp"
#include "core/base/text.hpp"
#include "core/io/files/input_file.hpp"

namespace bumpfit {

ZipArchive::ZipArchive(std::filesystem::path file)
    : file_(std::move(file)), archive_(zip_open(file_.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  if (archive_) return;
  // This throws the better message if the file cannot be read at all.
  if (first_bytes(file_).empty()) read_bytes(file_);
  throw InputError(file_, "is not a zip archive, or is cut off; export it again");
}

bool ZipArchive::has(const std::string& name) const {
  return zip_name_locate(archive_.get(), name.c_str(), ZIP_FL_NOCASE) >= 0;
}

std::vector<std::string> ZipArchive::names() const {
  std::vector<std::string> all;
  while (const char* name = zip_get_name(archive_.get(), all.size(), 0)) all.emplace_back(name);
  return all;
}

std::string ZipArchive::read(const std::string& name, std::uintmax_t most,
                             std::size_t enough) const {
  const auto fail = [&](const char* problem) {
    throw InputError(file_, fmt::format("its member {} {}", in_quotes(name), problem));
  };
  zip_stat_t facts{};
  if (std::ranges::none_of(std::array{0U, ZIP_FL_NOCASE}, [&](zip_flags_t flags) {
        return zip_stat(archive_.get(), name.c_str(), flags, &facts) == 0;
      }))
    fail("is missing");
  if (facts.size > most) fail("is longer than the limit for its kind");
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
      zip_fopen_index(archive_.get(), facts.index, 0), zip_fclose);
  if (!member) fail("is encrypted, or packed in an unknown way");
  // The stated size may be false, so memory is taken only as the bytes arrive.
  std::string bytes;
  std::array<char, std::size_t{1} << 16> block{};
  for (zip_int64_t got = 1; got != 0 && bytes.size() < enough;) {
    got = zip_fread(member.get(), block.data(), block.size());
    if (got < 0 || bytes.size() + got > facts.size) fail("is damaged; export the file again");
    if (bytes.size() + got > bytes.capacity())
      require_memory(2 * static_cast<double>(bytes.size()), file_.string());
    bytes.append(block.data(), got);
  }
  return bytes;
}

}  // namespace bumpfit
