#include "core/io/config/read_config.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/mesh/point_list.hpp"
#include "core/io/raster/raster_file.hpp"

namespace bumpfit {

namespace {

class InputReader {
 public:
  InputReader(const GivenInputs& given, Notes& notes) : given_(given), notes_(notes) {}

  void picture(Input& input, const PictureOptions& options) const {
    const auto* array = find<NumberArray>(input, "a picture");
    input.data = array ? pixels_of(*array, input.name) : read_picture(input.name, options);
  }

  void raster(Input& input, const RasterOptions& options) const {
    if (input.name.empty()) return;
    const auto* array = find<NumberArray>(input, "an array");
    input.data = array ? checked_raster(raster_of(*array, input.name), input.name, options)
                       : read_raster(input.name, options, notes_);
  }

  void mesh(Input& input, std::optional<char> decimal_mark, bool is_point_list) const {
    if (input.name.empty()) return;
    const Mesh* own = find<Mesh>(input, "a pair (vertices, faces)");
    input.data =
        own ? *own
            : (is_point_list ? read_point_list : read_mesh)(input.name, notes_, decimal_mark);
  }

  [[nodiscard]] bool is_mesh(const Input& input, std::optional<TableLayout> layout) const {
    const auto found = given_.find(input.name);
    if (found != given_.end()) return std::holds_alternative<Mesh>(found->second);
    return layout ? layout == TableLayout::kPoints : is_mesh_file(input.name);
  }

 private:
  /// Returns null if the input is a file.
  template <class T>
  const T* find(const Input& input, const char* expected) const {
    const auto found = given_.find(input.name);
    if (found == given_.end()) return nullptr;
    if (!std::holds_alternative<T>(found->second))
      throw InputError(input.name, std::string("must be a file or ") + expected);
    return &std::get<T>(found->second);
  }

  const GivenInputs& given_;
  Notes& notes_;
};

/// Each raster in degrees comes with a frame of its own, but tiles must keep their places to one
/// another. So all take the frame of the first.
void share_frame(std::vector<LossSpec>& losses) {
  std::optional<MapFrame> shared;
  for (LossSpec& loss : losses) {
    auto* raster = std::get_if<Raster>(&loss.target.data);
    if (raster == nullptr || !raster->metadata.is_in_degrees) continue;
    MapFrame& frame = raster->metadata.frame;
    if (!shared) shared = frame;
    raster->placement = shared->to_plane(frame.to_map(raster->placement.value()));
    frame = *shared;
  }
}

}  // namespace

void read_inputs(Spec& spec, Notes& notes, const GivenInputs& given) {
  const InputReader read(given, notes);
  bool mesh_is_point_list = false;
  for (LossSpec& loss : spec.losses) {
    const RasterOptions options = loss.settings->input_options();
    if (loss.target.name.empty()) continue;
    if (loss.type->shows_picture) {
      read.picture(loss.target, loss.settings->picture_options());
    } else if (read.is_mesh(loss.target, options.layout)) {
      read.mesh(loss.target, options.decimal_mark, options.layout.has_value());
      // A result names such a target as its mesh too.
      mesh_is_point_list |= options.layout && loss.target.name == spec.mesh.file.name;
    } else {
      read.raster(loss.target, options);
    }
    read.raster(loss.mask, {{}, options.decimal_mark, {}, {}, TableLayout::kMatrix});
  }
  share_frame(spec.losses);
  if (spec.field.detail) read.raster(spec.field.detail->file, {});
  read.mesh(spec.mesh.file, spec.mesh.decimal_mark, mesh_is_point_list);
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
