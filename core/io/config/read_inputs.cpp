#include "core/io/config/read_config.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/raster/raster_file.hpp"

namespace bumpfit {

void read_inputs(Spec& spec, Notes& notes) {
  for (LossSpec& loss : spec.losses) {
    const RasterOptions options = loss.settings->input_options();
    const std::string& file = loss.target.name;
    if (file.empty()) continue;
    if (loss.type->shows_picture) {
      loss.target.data = read_picture(file);
    } else if (is_mesh_file(file)) {
      loss.target.data = read_mesh(file, notes, options.decimal_mark);
    } else {
      loss.target.data = read_raster(file, options, notes);
    }
    if (!loss.mask.name.empty())
      loss.mask.data = read_raster(loss.mask.name, {{}, options.decimal_mark}, notes);
  }
  if (auto& detail = spec.field.detail; detail && !detail->file.name.empty())
    detail->file.data = read_raster(detail->file.name, {}, notes);
  Input& mesh = spec.mesh.file;
  if (!mesh.name.empty()) mesh.data = read_mesh(mesh.name, notes, spec.mesh.decimal_mark);
}

std::vector<std::filesystem::path> input_files(const Spec& spec) {
  std::vector<std::filesystem::path> files = {spec.mesh.file.name, spec.bumps_source};
  for (const LossSpec& loss : spec.losses)
    files.insert(files.end(), {loss.target.name, loss.mask.name});
  if (spec.field.detail) files.emplace_back(spec.field.detail->file.name);
  std::erase(files, std::filesystem::path());
  return files;
}

}  // namespace bumpfit
