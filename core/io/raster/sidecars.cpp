#include "core/io/raster/sidecars.hpp"

#include <algorithm>
#include <map>

#include "core/base/text.hpp"
#include "core/io/files/input_file.hpp"

namespace bumpfit {

std::vector<Sidecar> sidecars_of(const std::filesystem::path& raster) {
  const std::string name = lowered(raster.filename().string());
  const std::string stem = lowered(raster.stem().string());
  const std::string extension = extension_of(raster);
  std::map<std::string, SidecarKind> wanted = {
      {stem + ".wld", SidecarKind::kWorldFile},    {name + "w", SidecarKind::kWorldFile},
      {name + ".aux.xml", SidecarKind::kMetadata}, {stem + ".prj", SidecarKind::kHeader},
      {stem + ".hdr", SidecarKind::kHeader},       {stem + ".sgrd", SidecarKind::kHeader},
      {name + ".msk", SidecarKind::kMask}};
  // The world file of a .tif is a .tfw, and that of a .png a .pgw.
  if (extension.size() > 2)
    wanted[stem + extension.substr(0, 2) + extension.back() + "w"] = SidecarKind::kWorldFile;
  std::vector<Sidecar> found;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(
           raster.has_parent_path() ? raster.parent_path() : ".", ignored)) {
    const std::string other = entry.path().filename().string();
    const auto match = wanted.find(lowered(other));
    if (match != wanted.end() && other.starts_with(raster.stem().string()) &&
        entry.is_regular_file(ignored))
      found.push_back({match->second, raster.parent_path() / other});
  }
  std::ranges::sort(found, {}, &Sidecar::file);
  return found;
}

}  // namespace bumpfit
