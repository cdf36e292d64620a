// A job as typed data, member for key as in a config. What is left open is an empty optional.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/field/names.hpp"
#include "core/field/profile_table.hpp"
#include "core/geometry/cylinder.hpp"
#include "core/losses/entry.hpp"

namespace bumpfit {

inline constexpr int kFormatVersion = 2;
inline constexpr int kMostSteps = 100'000'000;
inline constexpr std::size_t kMostBumps = 10'000'000;

inline constexpr Names<std::optional<Axis>, 4> kAxisNames = {
    {{"auto", std::nullopt}, {"x", Axis::kX}, {"y", Axis::kY}, {"z", Axis::kZ}}};

enum class Selection { kAuto, kAll, kTop, kVisible, kGroup };
enum class WrapKind { kPlane, kCylinder, kUv };
inline constexpr Names<std::optional<WrapKind>, 4> kWrapNames = {{{"none", std::nullopt},
                                                                  {"plane", WrapKind::kPlane},
                                                                  {"cylinder", WrapKind::kCylinder},
                                                                  {"uv", WrapKind::kUv}}};

struct MeshSpec {
  Input file;
  std::optional<Grid> grid;
  std::optional<Axis> up;
  Selection select = Selection::kAuto;
  std::vector<std::string> groups;
  bool chose_up = false;  ///< `auto` resolved it, and does so again for another mesh.
  bool chose_select = false;
  bool chose_axis = false;
  bool is_replaced = false;  ///< The command line gave the file, in place of the config's.
  std::optional<double> weld;
  std::optional<double> refine_edge;
  std::optional<char> decimal_mark;  ///< It applies to a list of points.
  std::optional<StatedUnits> units;  ///< These take the place of what the file states.
  std::optional<WrapKind> wrap;
  std::optional<double> fade;
  bool refuses_wrap = false;  ///< The config says "none".
  bool flips = true;
  /// A cylinder's axis runs along `up` through a point of the plane, or is any line.
  std::optional<std::variant<Point, AxisLine>> axis;
};

struct ProfileSpec {
  ProfileId id = kProfileId<Gaussian>;
  std::vector<double> table;  ///< A Tabulated profile has this, or an expression and its reach.
  std::string expression;
  double reach = 1;
  ProfileFunction function;  ///< A caller may give this in place of the expression.
  bool is_fitted = false;
};

enum class Mode { kAdd, kReplace };

struct Radii {
  double u = 1;
  double v = 1;
  bool elliptical = false;
};

struct DetailSpec {
  int columns = 0;  ///< While `rows` is 0, this counts the cells on the longer side.
  int rows = 0;
  std::optional<Box> box;
  Input file;  ///< It holds the amplitudes, with the first row at the largest y.
};

struct FieldSpec {
  ProfileSpec profile;
  Reduce reduce = Reduce::kSum;
  Mode mode = Mode::kAdd;
  std::optional<double> offset;
  std::optional<Point> tilt;
  std::optional<double> amplitude;
  std::optional<Radii> radius;
  KindSet fixed = 0;
  Bounds bounds;
  std::optional<DetailSpec> detail;
  std::optional<double> focal_length;
  std::optional<double> conic;
};

struct BumpSpec {
  Point center;
  std::optional<double> amplitude;
  std::optional<Radii> radius;
  double angle = 0;
  KindSet fixed = 0;
  bool is_elliptical = false;  ///< This holds even if it starts with one radius.
  std::optional<double> focal_length{};
  std::optional<double> conic{};
};

struct GrowSpec {
  std::size_t count = 0;
  std::optional<bool> elliptical;
  Layout layout = Layout::kAdaptive;
  std::optional<double> until_rmse, plateau;
  bool relocate = false;
};

/// Moves, turns and scales the whole field about its middle.
struct PlaceSpec {
  std::optional<Point> center;
  double angle = 0;
  double scale = 1;
  std::optional<double> height;
};

struct OptimizerSpec {
  std::optional<int> steps;
  std::optional<bool> polish;
  double learning_rate = 0.02;
  std::uint64_t seed = 0;
};

struct SolidSpec {
  std::optional<double> thickness;
  bool has_stl = true;
  bool has_obj = true;
  bool has_step = false;
  bool has_3mf = false;
};

enum class HeightmapFormat { kPng, kNpy, kTiff };

struct HeightmapSpec {
  HeightmapFormat format = HeightmapFormat::kPng;
  std::optional<std::size_t> resolution;
  bool keeps_gaps = false;  ///< It has no height where the targets have none.
};

struct ExportSpec {
  std::optional<SolidSpec> solid;
  std::optional<HeightmapSpec> heightmap;
  bool scene = false;
  bool ply = false;
  std::optional<HeightmapFormat> residual{};
  bool ies = false;
};

struct Spec {
  std::string name = "config";  ///< Every message about the spec starts with it.
  std::string units;
  MeshSpec mesh;
  FieldSpec field;
  std::vector<BumpSpec> bumps;
  std::string bumps_source;  ///< It names the file that the bumps came from, if there is one.
  CenterUnits bumps_units;   ///< That file states these, and read_inputs() converts them.
  std::optional<GrowSpec> grow;
  std::optional<PlaceSpec> place;  ///< A result has it built into the field.
  std::vector<LossSpec> losses;
  OptimizerSpec optimizer;
  ExportSpec exports;

  [[nodiscard]] std::optional<double> focal_length_of(const BumpSpec& bump) const {
    return bump.focal_length || bump.amplitude ? bump.focal_length : field.focal_length;
  }
  /// Returns what follows a length in text for people.
  [[nodiscard]] std::string units_suffix() const { return units.empty() ? "" : " " + units; }
  [[nodiscard]] bool any(const auto& test) const { return std::ranges::any_of(losses, test); }
  /// Throws InputError. The problem starts with its key.
  [[noreturn]] void fail(const std::string& problem) const { throw InputError(name, problem); }

  /// Returns those that have a name: the mesh, each loss's own, and the detail.
  [[nodiscard]] std::vector<Input*> inputs() {
    std::vector<Input*> all = {&mesh.file};
    for (LossSpec& loss : losses) all.insert(all.end(), {&loss.target, &loss.mask, &loss.emission});
    if (field.detail) all.push_back(&field.detail->file);
    std::erase_if(all, [](const Input* input) { return input->name.empty(); });
    return all;
  }
};

}  // namespace bumpfit
