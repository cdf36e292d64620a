#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/geometry/cloud.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/photometry/photometry_file.hpp"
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

  void mesh(Input& input, const RasterOptions& options) const {
    if (input.name.empty()) return;
    const Mesh* own = find<Mesh>(input, "a pair (vertices, faces)");
    Mesh mesh = own ? *own
                : options.layout || is_point_list(input.name)
                    ? read_point_list(input.name, notes_, options.decimal_mark, options.units)
                    : read_mesh(input.name, notes_);
    if (options.units) mesh.units = *options.units;
    if (mesh.is_point_list && !options.keeps_strays) drop_strays(mesh, input.name);
    input.data = std::move(mesh);
  }

  [[nodiscard]] bool is_mesh(const Input& input, std::optional<TableLayout> layout) const {
    const auto found = given_.find(input.name);
    if (found != given_.end()) return std::holds_alternative<Mesh>(found->second);
    return layout ? layout == TableLayout::kPoints : is_mesh_file(input.name);
  }

 private:
  void drop_strays(Mesh& mesh, const std::string& name) const {
    // More than this share of the points may be a second patch, which the height loss names.
    constexpr double kMostStrays = 0.02;
    std::vector<Vec3>& points = mesh.positions;
    const std::vector<Index> far = far_points(plane_points(mesh, Axis::kZ));
    if (far.empty() ||
        static_cast<double>(far.size() - 1) > kMostStrays * static_cast<double>(points.size()))
      return;
    notes_.remarks.push_back(
        fmt::format("{}: {} of {} points lie far from the rest and are left out, such as ({})",
                    name, far.size(), points.size(), fmt::join(points[far[0]], ", ")));
    for (const Index i : far) points[i][0] = NAN;
    std::erase_if(points, [](const Vec3& p) { return std::isnan(p[0]); });
  }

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

}  // namespace

RasterOptions plain_matrix(std::optional<char> decimal_mark) {
  return {{}, decimal_mark, {}, {}, TableLayout::kMatrix, kGreyBand, StatedUnits{}};
}

void read_inputs(Spec& spec, Notes& notes, const GivenInputs& given) {
  const InputReader read(given, notes);
  RasterOptions mesh_options{{}, spec.mesh.decimal_mark};
  mesh_options.keeps_strays = true;
  for (LossSpec& loss : spec.losses) {
    const RasterOptions options = loss.settings->input_options();
    if (!loss.emission.name.empty()) loss.emission.data = read_photometry(loss.emission.name);
    if (loss.target.name.empty()) continue;
    if (const auto as_picture = loss.settings->picture_options()) {
      read.picture(loss.target, *as_picture);
    } else if (read.is_mesh(loss.target, options.layout)) {
      read.mesh(loss.target, options);
      // A result names such a target as its mesh too, and the two must be read alike.
      if (loss.target.name == spec.mesh.file.name) mesh_options = options;
    } else {
      read.raster(loss.target, options);
    }
    read.raster(loss.mask, plain_matrix(options.decimal_mark));
  }
  if (spec.field.detail) read.raster(spec.field.detail->file, plain_matrix({}));
  if (spec.mesh.decimal_mark) mesh_options.decimal_mark = spec.mesh.decimal_mark;
  if (spec.mesh.units) mesh_options.units = spec.mesh.units;
  read.mesh(spec.mesh.file, mesh_options);
  convert_units(spec, notes);
}

bool is_input(const Spec& spec, const std::filesystem::path& file) {
  return std::ranges::any_of(input_files(spec),
                             [&](const auto& input) { return is_same_file(input, file); });
}

std::vector<std::filesystem::path> input_files(const Spec& spec) {
  std::vector<std::filesystem::path> files = {spec.mesh.file.name, spec.bumps_source};
  for (const LossSpec& loss : spec.losses)
    files.insert(files.end(), {loss.target.name, loss.mask.name, loss.emission.name});
  if (spec.field.detail) files.emplace_back(spec.field.detail->file.name);
  std::erase(files, std::filesystem::path());
  return files;
}

}  // namespace bumpfit
