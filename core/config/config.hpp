// A config as typed data. What the user left open is an empty optional.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/growth/layout.hpp"
#include "core/loss/height_loss.hpp"
#include "core/math/bump.hpp"
#include "core/math/profiles.hpp"
#include "core/mesh/mesh.hpp"
#include "core/raster/raster.hpp"

namespace bumpfit {

inline constexpr int kFormatVersion = 1;

enum class Selection { kAuto, kAll, kTop, kGroup };

struct MeshConfig {
  std::optional<std::filesystem::path> file;
  std::optional<Grid> grid;
  std::optional<Axis> up;
  Selection select = Selection::kAuto;
  std::string group;
  bool chose_up = false;  ///< `auto` settled it, and settles it again for another mesh
  bool chose_select = false;
  std::optional<double> refine_edge;
};

struct ProfileConfig {
  ProfileId id = kProfileId<Gaussian>;
  std::vector<double> table;  ///< a Tabulated profile has this, or an expression and its reach
  std::string expression;
  double reach = 1;
};

enum class Mode { kAdd, kReplace };

struct Radii {
  double u = 1;
  double v = 1;
  bool elliptical = false;
};

struct FieldConfig {
  ProfileConfig profile;
  Reduce reduce = Reduce::kSum;
  Mode mode = Mode::kAdd;
  std::optional<double> offset;
  std::optional<Point> tilt;
  std::optional<double> amplitude;
  std::optional<Radii> radius;
  KindSet fixed = 0;
  Bounds bounds;
};

struct BumpConfig {
  Point center;
  std::optional<double> amplitude;
  std::optional<Radii> radius;
  double angle = 0;
  KindSet fixed = 0;
  bool is_elliptical = false;  ///< even if it starts with one radius
};

struct GrowConfig {
  std::size_t count = 0;
  std::optional<bool> elliptical;
  Layout layout = Layout::kAdaptive;
  std::optional<double> until_rmse, plateau;
};

struct HeightLossConfig {
  std::filesystem::path target;
  std::optional<Point> spacing, origin;
  double scale = 1;
  double offset = 0;
  RasterOptions raster;
  Norm norm = Norm::kL2;
  std::optional<double> delta;  ///< in the mesh's units
};

struct SmoothnessLossConfig {};

struct PictureConfig {
  std::filesystem::path target;
  std::size_t resolution = 128;
  bool invert = false;
  std::optional<double> size;
  std::optional<Point> center;
};

struct CausticLossConfig {
  PictureConfig picture;
  double distance = 0;
  double ior = 1.49;
  bool is_seen_from_front = true;
};

struct ReliefLossConfig {
  PictureConfig picture;
  double azimuth = 315;
  double elevation = 45;
  std::optional<Range> range;
  std::optional<double> sway;
};

struct LossConfig {
  std::variant<HeightLossConfig, SmoothnessLossConfig, CausticLossConfig, ReliefLossConfig> term;
  double weight = 1;

  [[nodiscard]] const HeightLossConfig* height() const {
    return std::get_if<HeightLossConfig>(&term);
  }
  [[nodiscard]] const PictureConfig* picture() const {
    if (const auto* caustic = std::get_if<CausticLossConfig>(&term)) return &caustic->picture;
    const auto* relief = std::get_if<ReliefLossConfig>(&term);
    return relief != nullptr ? &relief->picture : nullptr;
  }
};

struct OptimizerConfig {
  std::optional<int> steps;
  std::optional<bool> polish;
  double learning_rate = 0.02;
  std::uint64_t seed = 0;
};

struct SolidConfig {
  double thickness = 0;
};

enum class HeightmapFormat { kPng, kNpy };

struct HeightmapConfig {
  HeightmapFormat format = HeightmapFormat::kPng;
  std::optional<std::size_t> resolution;
};

struct ExportConfig {
  std::optional<SolidConfig> solid;
  std::optional<HeightmapConfig> heightmap;
};

/// Its paths are usable from the working folder.
struct Config {
  std::filesystem::path file;
  std::string units;
  MeshConfig mesh;
  FieldConfig field;
  std::vector<BumpConfig> bumps;
  std::optional<GrowConfig> grow;
  std::vector<LossConfig> losses;
  OptimizerConfig optimizer;
  ExportConfig exports;

  [[nodiscard]] bool has_pictures() const {
    return std::ranges::any_of(losses, &LossConfig::picture);
  }
};

}  // namespace bumpfit
