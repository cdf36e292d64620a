// A config as typed data. What the user left open is an empty optional.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/field/field.hpp"
#include "core/loss/loss.hpp"
#include "core/math/bump.hpp"
#include "core/math/profiles.hpp"
#include "core/mesh/mesh.hpp"
#include "core/raster/raster.hpp"
#include "core/scene/scene.hpp"

namespace bumpfit {

inline constexpr int kFormatVersion = 1;
inline constexpr int kMostSteps = 100'000'000;
inline constexpr std::size_t kMostBumps = 10'000'000;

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
  std::optional<char> decimal_mark;  ///< of a list of points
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
  std::optional<double> focal_length;
};

struct BumpConfig {
  Point center;
  std::optional<double> amplitude;
  std::optional<Radii> radius;
  double angle = 0;
  KindSet fixed = 0;
  bool is_elliptical = false;  ///< even if it starts with one radius
  std::optional<double> focal_length{};
};

struct GrowConfig {
  std::size_t count = 0;
  std::optional<bool> elliptical;
  Layout layout = Layout::kAdaptive;
  std::optional<double> until_rmse, plateau;
};

struct HeightLossConfig {
  std::filesystem::path target;
  std::optional<std::filesystem::path> mask;
  std::optional<Point> spacing, origin;
  double scale = 1;
  double offset = 0;
  RasterOptions raster;
  Norm norm = Norm::kL2;
  std::optional<double> delta;  ///< in the mesh's units
};

struct PictureConfig {
  std::filesystem::path target;  ///< empty under spots
  std::size_t resolution = 128;
  bool invert = false;
  std::optional<double> size;
  std::optional<Point> center;
};

/// In the mesh's coordinates, as is the screen.
struct LightConfig {
  std::optional<Vec3> direction, position;
  double angle = 0;
  double diameter = 0;
};

struct ScreenConfig {
  Vec3 center{}, normal{};
  std::optional<Vec3> up;
};

struct CausticLossConfig {
  static constexpr double kUsualIor = 1.49;

  PictureConfig picture;  ///< its size serves a screen too
  std::vector<Spot> spots;
  double distance = 0;
  std::optional<ScreenConfig> screen;
  LightConfig light;
  std::optional<double> thickness;
  double ior = kUsualIor;
  bool is_mirror = false;
  bool is_seen_from_front = true;
};

enum class LimitKind { kSlope, kDepth, kToolRadius, kSpacing };

struct LimitConfig {
  LimitKind kind;
  double bound;

  [[nodiscard]] bool is_upper() const {
    return kind == LimitKind::kSlope || kind == LimitKind::kDepth;
  }
  [[nodiscard]] const char* key() const { return is_upper() ? "max" : "min"; }
};

struct ReliefLossConfig {
  PictureConfig picture;
  double azimuth = 315;
  double elevation = 45;
  std::optional<Range> range;
  std::optional<double> sway;
};

struct LossConfig {
  PlainLosses::SettingsOr<HeightLossConfig, CausticLossConfig, ReliefLossConfig, LimitConfig> term;
  double weight = 1;

  [[nodiscard]] const HeightLossConfig* height() const {
    return std::get_if<HeightLossConfig>(&term);
  }
  [[nodiscard]] const CausticLossConfig* caustic() const {
    return std::get_if<CausticLossConfig>(&term);
  }
  [[nodiscard]] const LimitConfig* limit() const { return std::get_if<LimitConfig>(&term); }
  [[nodiscard]] const PictureConfig* picture() const {
    if (caustic() != nullptr) return &caustic()->picture;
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
  std::optional<double> thickness;
};

enum class HeightmapFormat { kPng, kNpy, kTiff };

struct HeightmapConfig {
  HeightmapFormat format = HeightmapFormat::kPng;
  std::optional<std::size_t> resolution;
};

struct ExportConfig {
  std::optional<SolidConfig> solid;
  std::optional<HeightmapConfig> heightmap;
  bool scene = false;
  bool ply = false;
};

/// Its paths are usable from the working folder.
struct Config {
  std::filesystem::path file;
  std::string units;
  MeshConfig mesh;
  FieldConfig field;
  std::vector<BumpConfig> bumps;
  std::optional<std::filesystem::path> bumps_file;
  std::optional<GrowConfig> grow;
  std::vector<LossConfig> losses;
  OptimizerConfig optimizer;
  ExportConfig exports;

  [[nodiscard]] std::optional<double> focal_length_of(const BumpConfig& bump) const {
    return bump.focal_length || bump.amplitude ? bump.focal_length : field.focal_length;
  }
  /// What follows a length in text for people.
  [[nodiscard]] std::string units_suffix() const { return units.empty() ? "" : " " + units; }
  [[nodiscard]] bool has_limits() const { return std::ranges::any_of(losses, &LossConfig::limit); }
  [[nodiscard]] const CausticLossConfig* first_caustic() const {
    const auto found = std::ranges::find_if(losses, &LossConfig::caustic);
    return found != losses.end() ? found->caustic() : nullptr;
  }
  [[nodiscard]] bool has_pictures() const {
    return std::ranges::any_of(losses, &LossConfig::picture);
  }
};

}  // namespace bumpfit
