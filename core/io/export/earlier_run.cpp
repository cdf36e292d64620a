#include "core/io/export/earlier_run.hpp"

#include <fmt/format.h>

#include <fstream>

#include "core/io/files/hash.hpp"
#include "core/io/migration/migration.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

std::string hash_text(const fs::path& file) {
  return fmt::format("{:016x}", Hash().add_file(file).value());
}

/// Returns null if the folder has none.
Json report_in(const fs::path& folder) {
  if (std::error_code ignored; !fs::is_regular_file(folder / kReport, ignored)) return {};
  const Json report = Json::parse(std::ifstream(folder / kReport), nullptr, false);
  return report.contains("bumpfit") ? report : Json();
}

}  // namespace

bool holds_a_fit(const fs::path& folder) {
  const Json report = report_in(folder);
  return report.contains("steps") && report["steps"] != 0;
}

bool is_export_name(const std::string& name) {
  constexpr std::array kNames = {
      "solid.stl",     "solid.obj",      "solid.step",    "part.md",
      "surface.ply",   "heightmap.png",  "heightmap.npy", "heightmap.tiff",
      "residual.tiff", "residual.npy",   "scene.xml",     "scene-stop.png",
      "detail.npy",    "scene-lamp.png", "luminaire.ies", "solid.3mf"};
  return std::ranges::count(kNames, name) > 0;
}

Json manifest_of(const OutputFiles& files) {
  Json manifest = Json::object();
  for (const auto& [name, file] : files) {
    if (name != kReport) manifest[file.name()] = hash_text(file.draft());
  }
  return manifest;
}

std::vector<fs::path> files_of_earlier_run(const fs::path& folder) {
  std::vector<fs::path> found;
  const Json report = report_in(folder);
  const Json::json_pointer seconds("/seconds/total");
  if (!report.contains(seconds) || !report[seconds].is_number()) return found;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.is_regular_file() || entry.is_symlink()) continue;
    const std::string name = entry.path().filename().string();
    if (report.contains("files")
            ? report["files"].contains(name) && report["files"][name] == hash_text(entry)
            : is_export_name(name) && was_written_with(folder / kReport, report[seconds], entry))
      found.push_back(entry);
  }
  return found;
}

}  // namespace bumpfit
