#include <cmath>
#include <type_traits>

#include "core/io/raster/gdal_library.hpp"

namespace bumpfit {
namespace {

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

Point metres_per_angle(const Gdal& gdal, OGRSpatialReferenceH globe, double latitude) {
  const double radians = gdal.OSRGetAngularUnits(globe, nullptr);
  return radians * metres_per_radian(latitude * radians, gdal.OSRGetSemiMajor(globe, nullptr),
                                     gdal.OSRGetSemiMinor(globe, nullptr));
}

/// Returns the steps on the ground, in metres, that a unit of the map's x and one of its y make.
std::optional<std::array<Point, 2>> ground_steps(const Gdal& gdal, OGRSpatialReferenceH system,
                                                 Point at) {
  const Owned<OGRSpatialReferenceH> globe(gdal.OSRCloneGeogCS(system), gdal.OSRRelease);
  if (!globe) return std::nullopt;
  gdal.OSRSetAxisMappingStrategy(globe.get(), OAMS_TRADITIONAL_GIS_ORDER);
  const Owned<OGRCoordinateTransformationH> inverse(
      gdal.OCTNewCoordinateTransformation(system, globe.get()),
      gdal.OCTDestroyCoordinateTransformation);
  std::array x = {at.x, at.x + 1, at.x};
  std::array y = {at.y, at.y, at.y + 1};
  if (!inverse || gdal.OCTTransform(inverse.get(), 3, x.data(), y.data(), nullptr) == 0)
    return std::nullopt;
  // Longitudes say nothing of lengths at a pole, where a polar map is nearly true anyway.
  constexpr double kPolarCap = 1e-4;
  const double radians = gdal.OSRGetAngularUnits(globe.get(), nullptr);
  if (!(kPi / 2 - std::abs(y[0] * radians) > kPolarCap)) return std::nullopt;
  const Point metres = metres_per_angle(gdal, globe.get(), y[0]);
  const auto step = [&](std::size_t k) {
    return Point{metres.x * wrapped_around(x[k] - x[0], 2 * kPi / radians),
                 metres.y * (y[k] - y[0])};
  };
  return std::array{step(1), step(2)};
}

}  // namespace

bool has_system_tables(const Gdal& gdal) {
  constexpr int kWgs84 = 4326;
  const Owned<OGRSpatialReferenceH> system(gdal.OSRNewSpatialReference(nullptr), gdal.OSRRelease);
  return gdal.OSRImportFromEPSG(system.get(), kWgs84) == OGRERR_NONE;
}

void take_system(const Gdal& gdal, OGRSpatialReferenceH system, Point middle, GdalImage& image) {
  // A survey's projection is true to within this share. Such a map keeps its coordinates, which
  // its users' meshes and centers have too.
  constexpr double kTrueScale = 0.01;
  // This is the cosine of the angle between the axes beyond which shapes are visibly wrong.
  constexpr double kMostSkew = 0.1;
  RasterMetadata& metadata = image.metadata;
  char* text = nullptr;
  const std::array<const char*, 2> options = {"FORMAT=WKT2", nullptr};
  gdal.OSRExportToWktEx(system, &text, options.data());
  metadata.frame.system = text != nullptr ? text : "";
  gdal.VSIFree(text);
  if (gdal.OSRIsGeographic(system) != 0) {
    // Rasters in metres are often labelled with a system of degrees by mistake.
    if (!(std::abs(middle.y * gdal.OSRGetAngularUnits(system, nullptr)) < kPi / 2)) return;
    metadata.units = {1, {}, true};
    metadata.ground = metres_per_angle(gdal, system, middle.y);
    return;
  }
  char* unit_name = nullptr;
  const double unit = gdal.OSRGetLinearUnits(system, &unit_name);
  if (!(unit > 0) || unit_name == nullptr || std::string_view(unit_name) == "unknown") return;
  metadata.units.plane = unit;
  if (gdal.OSRIsProjected(system) == 0) return;
  const auto steps = ground_steps(gdal, system, middle);
  if (!steps) return;
  const Point ground{length((*steps)[0]), length((*steps)[1])};
  if (!(ground.x > 0 && ground.y > 0 && is_finite(ground.x + ground.y))) return;
  image.is_skewed = std::abs(dot((*steps)[0], (*steps)[1])) > kMostSkew * ground.x * ground.y;
  if (std::abs(ground.x / unit - 1) > kTrueScale || std::abs(ground.y / unit - 1) > kTrueScale)
    metadata.ground = ground;
}

bool is_same_system(const std::string& a, const std::string& b) {
  if (a == b) return true;
  const GdalFolder folder("a map");
  const Gdal& gdal = folder.gdal;
  const auto level = [&](const std::string& text) {
    Owned<OGRSpatialReferenceH> system(gdal.OSRNewSpatialReference(text.c_str()), gdal.OSRRelease);
    if (system) gdal.OSRDemoteTo2D(system.get(), nullptr);
    return system;
  };
  const auto first = level(a);
  const auto second = level(b);
  const std::array<const char*, 2> options = {"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES", nullptr};
  return first && second && gdal.OSRIsSameEx(first.get(), second.get(), options.data()) != 0;
}

}  // namespace bumpfit
