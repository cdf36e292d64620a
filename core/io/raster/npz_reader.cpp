#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zip.h>

#include <array>
#include <map>
#include <memory>

#include "core/base/groups.hpp"
#include "core/base/text.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

/// This allows for doubles, after the longest header of NPY's version 1.
constexpr std::size_t kMostArrayBytes = sizeof(double) * kMostSamples + UINT16_MAX + 1;
/// One block holds the header of any matrix.
constexpr std::size_t kBlockBytes = 16384;
constexpr const char* kDamaged = "is a damaged NPZ; save it again";

/// The result grows with the data, whatever size the archive claims.
std::string unpack(zip_t* archive, zip_uint64_t entry, std::size_t most,
                   const std::filesystem::path& file) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(
      zip_fopen_index(archive, entry, 0), zip_fclose);
  if (!stream) throw InputError(file, kDamaged);
  std::string bytes;
  std::array<char, kBlockBytes> block{};
  while (bytes.size() < most) {
    const zip_int64_t count = zip_fread(stream.get(), block.data(), block.size());
    if (count < 0) throw InputError(file, kDamaged);
    if (count == 0) break;
    bytes.append(block.data(), count);
  }
  return bytes;
}

}  // namespace

Raster parse_npz(std::string_view bytes, const std::filesystem::path& file,
                 const std::optional<std::string>& array) {
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) {
    zip_source_free(source);
    throw InputError(file, kDamaged);
  }
  std::map<std::string, zip_uint64_t> matrices;
  for (zip_int64_t k = 0; k < zip_get_num_entries(archive.get(), 0); ++k) {
    const char* text = zip_get_name(archive.get(), k, 0);
    const std::string_view name = text != nullptr ? text : "";
    if (name.ends_with(".npy") && is_npy_matrix(unpack(archive.get(), k, kBlockBytes, file)))
      matrices.emplace(name.substr(0, name.size() - 4), k);
  }
  if (matrices.empty())
    throw InputError(
        file,
        "is an archive with no NumPy matrix in it; if it is a workbook, save the sheet as CSV");
  const auto chosen = array                  ? matrices.find(*array)
                      : matrices.size() == 1 ? matrices.begin()
                                             : matrices.end();
  if (chosen == matrices.end()) {
    const auto names = mapped(matrices, [](const auto& entry) { return in_quotes(entry.first); });
    throw InputError(
        file, fmt::format(R"(holds the matrices {}; choose one with "array" beside "target")",
                          fmt::join(names, ", ")));
  }
  zip_stat_t facts{};
  if (zip_stat_index(archive.get(), chosen->second, 0, &facts) != 0 || facts.size > kMostArrayBytes)
    throw InputError(file, fmt::format("claims more than {} samples", kMostSamples));
  return parse_npy(unpack(archive.get(), chosen->second, facts.size + 1, file), file);
}

}  // namespace bumpfit
