#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "core/base/unit_names.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/raster/gdal_formats.hpp"

namespace bumpfit {
namespace {

StatedUnits* units_of(Input& input) {
  if (auto* raster = std::get_if<Raster>(&input.data)) return &raster->metadata.units;
  auto* mesh = std::get_if<Mesh>(&input.data);
  return mesh != nullptr ? &mesh->units : nullptr;
}

/// A `spacing` that repeats the file's own in another unit shows which unit the config is in.
double unit_of_spacing(const Raster& raster, Point spacing) {
  // Sizes are quoted to a few digits, and by cells or by samples.
  constexpr double kSlack = 0.05;
  const double stated = raster.metadata.units.plane.value();
  const double implied = stated * raster.placement.value().spacing.x / spacing.x;
  const double nearest = length_unit(nearest_symbol(implied)).value().metres;
  return std::abs(implied / nearest - 1) < kSlack ? nearest : stated;
}

/// Returns the first unit that an input states: the mesh, then the targets, then the centers.
std::optional<double> first_stated(Spec& spec) {
  const auto stated = [](Input& input) -> std::optional<double> {
    const StatedUnits* units = units_of(input);
    if (units == nullptr) return std::nullopt;
    return units->plane ? units->plane : units->height;
  };
  if (const auto metres = stated(spec.mesh.file)) return metres;
  for (LossSpec& loss : spec.losses) {
    const auto* raster = std::get_if<Raster>(&loss.target.data);
    const std::optional<Point> spacing = loss.settings->input_options().spacing;
    if (raster != nullptr && spacing && raster->metadata.lacks_origin &&
        raster->metadata.units.plane)
      return unit_of_spacing(*raster, *spacing);
    if (const auto metres = stated(loss.target)) return metres;
  }
  const CenterUnits& c = spec.bumps_units;
  for (const auto& metres : {c.x, c.y, c.radius, c.radius2, c.amplitude, c.focal_length}) {
    if (metres) return metres;
  }
  return std::nullopt;
}

class Converter {
 public:
  Converter(std::optional<double> metres, Notes& notes) : metres_(metres), notes_(notes) {}

  /// The mask moves with its target.
  void convert(LossSpec& loss) {
    const RasterOptions options = loss.settings->input_options();
    auto* mask = std::get_if<Raster>(&loss.mask.data);
    MapFrame frame;
    if (auto* raster = std::get_if<Raster>(&loss.target.data)) {
      frame = convert(*raster, loss.target.name, options.needs_place);
    } else if (auto* mesh = std::get_if<Mesh>(&loss.target.data)) {
      frame = convert(*mesh, loss.target.name, !mesh->is_point_list);
    }
    if (mask == nullptr || !mask->placement) return;
    if (options.stretches_mask || mask->metadata.lacks_origin) {
      mask->placement = std::nullopt;
      return;
    }
    const std::string& system = mask->metadata.frame.system;
    if (!system.empty() && !frame.system.empty() && !is_same_system(system, frame.system)) {
      throw InputError(
          loss.mask.name,
          fmt::format("has another coordinate system than {}; warp it to that, as with "
                      R"(gdalwarp, or lay it over the target with "stretch": ["mask"])",
                      loss.target.name));
    }
    mask->placement = frame.to_plane(*mask->placement);
  }

  MapFrame convert(Mesh& mesh, const std::string& name, bool converts_heights) {
    StatedUnits& units = mesh.units;
    if (!units.are_stated()) return {};
    const double plane = factor(units.plane);
    MapFrame frame{"", {}, {plane, plane}};
    if (units.is_in_degrees) {
      const Box box = join_at_date_line(mesh);
      const Point ground = kPi / 180 * metres_per_radian(box.middle().y * kPi / 180);
      frame = shared({"", box.low, factor(1) * ground}, true, name, true);
    }
    settle(units, name);
    const double height = converts_heights ? factor(std::exchange(units.height, metres_)) : 1;
    if (frame.factor == Point{1, 1} && height == 1) return frame;
    for (Vec3& p : mesh.positions) {
      const Point at = frame.to_plane({{p[0], p[1]}, {}}).origin;
      p = {at.x, at.y, height * p[2]};
    }
    if (!std::exchange(mesh.source, "").empty())
      notes_.remarks.push_back(name + ": is converted, so an export has none of its own text");
    return frame;
  }

  /// A column without a unit has that of x.
  void convert(std::vector<BumpSpec>& bumps, const CenterUnits& units) const {
    const auto of = [&](std::optional<double> unit) { return factor(unit ? unit : units.x); };
    for (BumpSpec& bump : bumps) {
      bump.center = {of(units.x) * bump.center.x, of(units.y) * bump.center.y};
      if (bump.amplitude) *bump.amplitude *= of(units.amplitude);
      if (bump.focal_length) *bump.focal_length *= of(units.focal_length);
      if (!bump.radius) continue;
      bump.radius->u *= of(units.radius);
      bump.radius->v *= of(bump.radius->elliptical && units.radius2 ? units.radius2 : units.radius);
    }
  }

 private:
  [[nodiscard]] double factor(std::optional<double> stated) const {
    return stated && metres_ ? unit_factor(*stated, *metres_) : 1;
  }

  /// Heights without a unit have that of the positions.
  void settle(StatedUnits& units, const std::string& name) {
    if (!units.plane && !units.height) return;
    if (!units.height) units.height = units.plane;
    if (factor(units.plane) != 1 || factor(units.height) != 1) {
      notes_.remarks.push_back(fmt::format("{}: its lengths are converted to {}", name,
                                           nearest_symbol(metres_.value())));
    }
    units = {metres_, units.height};
  }

  /// Makes the longitudes run on across 180 degrees, and returns the points' box.
  static Box join_at_date_line(Mesh& mesh) {
    Box box;
    const double first = mesh.positions.at(0)[0];
    for (Vec3& p : mesh.positions) {
      p[0] -= 360 * std::round((p[0] - first) / 360);
      box.include({p[0], p[1]});
    }
    return box;
  }

  MapFrame convert(Raster& raster, const std::string& name, bool needs_place) {
    RasterMetadata& metadata = raster.metadata;
    MapFrame& frame = metadata.frame;
    const double plane = factor(metadata.units.plane);
    frame.factor = {plane, plane};
    if (metadata.ground) {
      frame.offset = raster.placement.value().origin;
      frame.factor = (metadata.units.plane ? factor(1) : 1) * *metadata.ground;
      notes_.remarks.push_back(name +
                               ": its lengths are those on the ground at its middle, and "
                               "its south-western sample lies at (0, 0)");
    }
    if (metadata.units.plane) frame.metres = metres_;
    if (!frame.system.empty())
      frame = shared(frame, metadata.units.is_in_degrees, name, needs_place);
    if (raster.placement) raster.placement = frame.to_plane(*raster.placement);
    settle(metadata.units, name);
    return frame;
  }

  /// Tiles must keep their places to one another, so all take the frame of the first.
  MapFrame shared(MapFrame own, bool is_in_degrees, const std::string& name, bool needs_place) {
    if (!first_) first_ = {own, is_in_degrees, name};
    if (is_in_degrees == first_->is_in_degrees &&
        (is_in_degrees || is_same_system(own.system, first_->frame.system))) {
      own.offset = first_->frame.offset;
      own.factor = first_->frame.factor;
    } else if (needs_place) {
      throw InputError(name, fmt::format("has another coordinate system than {}; warp it to that, "
                                         R"(as with gdalwarp, or place it with "origin")",
                                         first_->name));
    }
    return own;
  }

  struct FirstMap {
    MapFrame frame;
    bool is_in_degrees;
    std::string name;
  };

  std::optional<double> metres_;
  Notes& notes_;
  std::optional<FirstMap> first_;
};

}  // namespace

void convert_units(Spec& spec, Notes& notes) {
  const std::optional<double> stated = first_stated(spec);
  if (stated && spec.units.empty()) spec.units = nearest_symbol(*stated);
  const std::optional<double> metres = metres_in(spec.units);
  if (stated && !metres) {
    throw InputError(
        spec.name, fmt::format("units: an input states its unit, which cannot be converted to {}; "
                               "use one of {}",
                               in_quotes(spec.units), kUnitSymbols));
  }
  // Where nothing states a unit, nothing is converted.
  Converter converter(stated ? metres : std::nullopt, notes);
  if (auto* mesh = std::get_if<Mesh>(&spec.mesh.file.data))
    converter.convert(*mesh, spec.mesh.file.name, true);
  for (LossSpec& loss : spec.losses) converter.convert(loss);
  converter.convert(spec.bumps, std::exchange(spec.bumps_units, {}));
}

}  // namespace bumpfit
