// An entry of a config's "losses", from its keys to the loss that it prepares for one mesh.
#pragma once

#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "core/base/errors.hpp"
#include "core/base/names.hpp"
#include "core/field/field.hpp"
#include "core/field/frame.hpp"
#include "core/field/height_target.hpp"
#include "core/geometry/domain.hpp"
#include "core/geometry/picture.hpp"
#include "core/geometry/raster.hpp"
#include "core/geometry/surface.hpp"
#include "core/losses/inspection.hpp"
#include "core/losses/loss.hpp"
#include "core/optics/bench.hpp"

namespace bumpfit {

/// A caller's own loss. It takes the height of every vertex of the mesh, in the mesh's order, sets
/// the gradient by each, and returns the value.
using LossFunction =
    std::function<double(std::span<const double> heights, std::span<double> gradient)>;

/// An array that a config refers to. The name is for messages, and is empty if there is no input.
struct Input {
  std::string name;
  std::variant<std::monostate, Raster, Pixels, Mesh, Photometry> data{};
};

class Keys;
class Node;
class LossSettings;
struct LossContext;
struct LossSpec;

struct LossType {
  std::string_view name;
  const char* about;  ///< An editor shows this.
  /// Returns a copy of some settings of this type or, for null, their defaults.
  std::shared_ptr<LossSettings> (*settings)(const LossSettings*);
  bool is_limit =
      false;  ///< It is a constraint, which is 0 once it is met and drives no fit alone.
};

/// What a loss knows that helps to set the job up. Where several offer a value, the first counts.
struct Hints {
  std::optional<Scales> scales{};  ///< A loss that sets the scales gives their datum and height.
  std::optional<double> offset{};  ///< The loss sees the plane's offset, and this suits it best.
  std::optional<Point> tilt{};     ///< A plane whose tilt is left open starts with it.
  std::optional<double> focusing_sphere{};  ///< A cap of this radius has its focus on the screen.
  std::optional<double> fixed_underside{};  ///< An exported solid must have its underside here.
  std::optional<double> finest_cell{};      ///< Detail with narrower cells would not show.
  std::optional<MapFrame> frame{};          ///< The mesh lies on this map.
  /// Returns where on a plane with this tilt the lenslets belong.
  std::function<std::vector<Point>(Point tilt)> sites{};
  /// Returns the height above the base at which a detail that is not given should start.
  std::function<double(Point)> start{};
  /// It measures lenslets, but leaves their radius of curvature open where that is less than this.
  std::optional<double> least_measured_radius{};
  /// A bump may be tall and yet have no effect, so its worth must be measured and not estimated.
  bool is_far_from_quadratic = false;
  /// Its stiffness differs so much from place to place that the detail gains from measuring it.
  bool has_uneven_stiffness = false;
  bool is_cushioned = false;  ///< It is a limit that sets in gently, and hardly slows a fit.
  bool keeps_mean = false;    ///< It would gain if the whole surface moved, and must not.
  /// It evaluates this many facets in a step, and so asks for slopes and not for heights.
  double facets = 0;
  bool calls_back = false;  ///< The caller computes it, at an unknown cost and perhaps with noise.
  double unit = 1;  ///< A poor start has about this value, by which the loss's weight is divided.
};

/// What an entry becomes for one mesh. All but the loss may be left out.
struct PreparedLoss {
  std::shared_ptr<const Loss> loss;
  Hints hints{};
  Inspection inspection{};
  const HeightTarget* heights = nullptr;         ///< The loss owns these, which an engine can fuse.
  std::shared_ptr<const OpticalBench> optics{};  ///< The part is to stand in this light.
};

/// What a loss reads from the targets before a fit, so that the fit can start from it.
struct Survey {
  /// These are those of all the entries, with what they left open settled.
  std::vector<std::shared_ptr<const LossSettings>> settings;
  std::vector<Bump> bumps{};     ///< They stand on a level plane at 0.
  Reduce reduce = Reduce::kMax;  ///< This joins those bumps.
  std::optional<int> steps{};    ///< They need no more than this many steps of L-BFGS.
};

/// The mesh that a target stands for where a config gives none.
struct ImpliedMesh {
  std::optional<Grid> grid;  ///< Without a grid the target itself is the mesh.
  std::optional<Axis> up{};
};

class LossSettings {
 public:
  virtual ~LossSettings() = default;

  /// Declares its keys, but for "type" and "weight". The entry holds the target and the mask.
  virtual void declare(Keys&, LossSpec& /*entry*/) {}
  /// Its target is read as a picture if it has options for that, and else as heights.
  [[nodiscard]] virtual std::optional<PictureOptions> picture_options() const { return {}; }
  [[nodiscard]] virtual RasterOptions input_options() const { return {}; }
  /// Settles the keys that were left open by what the target's file states.
  virtual void complete(const Input& /*target*/, Notes&) {}
  /// Returns the loss that must hold a curved part in shape, if this one would bend it as a whole.
  [[nodiscard]] virtual const LossType* restraint() const { return nullptr; }
  [[nodiscard]] virtual std::optional<ImpliedMesh> implied_mesh(const Input&) const { return {}; }
  /// Returns a low estimate of the bytes that its "resolution" costs, beyond those of the mesh.
  [[nodiscard]] virtual double picture_bytes(const Input&) const { return 0; }
  /// The config leaves it to find this many bumps. Throws InputError.
  [[nodiscard]] virtual std::optional<Survey> survey(const LossContext&,
                                                     std::size_t /*bumps*/) const {
    return {};
  }
  /// Throws InputError.
  [[nodiscard]] virtual PreparedLoss prepare(const LossContext& context) const = 0;
};

template <class Settings>
std::shared_ptr<LossSettings> new_settings(const LossSettings* from) {
  return std::make_shared<Settings>(from ? static_cast<const Settings&>(*from) : Settings());
}

/// One entry of a config's "losses".
struct LossSpec {
  const LossType* type = nullptr;
  std::shared_ptr<const LossSettings> settings;
  double weight = 1;
  Input target{}, mask{};
  /// No file can hold it. A type that takes one leaves room for it when it declares its keys.
  std::optional<LossFunction> function{};
  Input emission{};  ///< This is a lamp's table.

  [[nodiscard]] bool has_picture() const { return settings->picture_options().has_value(); }
  [[nodiscard]] bool has_heights() const { return !target.name.empty() && !has_picture(); }
  [[nodiscard]] bool is_goal() const { return !type->is_limit; }
};

/// The inputs get their names, but no data. Throws InputError.
LossSpec read_loss(const Node& entry);
/// Declares the keys of an entry that has its type and its settings.
void loss_keys(Keys& keys, LossSpec& loss);
nlohmann::ordered_json loss_schema();

/// What a loss is prepared from.
struct LossContext {
  std::string config_name, mesh_name, units;
  std::span<const LossSpec> entries;
  const Mesh& mesh;
  bool is_grid;
  const Domain& domain;
  std::span<const Triangle> triangles;  ///< These are the domain's.
  const FieldModel& model;
  std::function<const MovingSurface&()> surface;  ///< It makes the top when that is first needed.
  bool exports_solid;
  std::optional<double> solid_thickness;
  Notes& notes;
  bool exports_residual = false;
  bool fits = true;          ///< The loss will steer a run, and not only score a field.
  std::size_t index = 0;     ///< The loss is entries[index].
  bool sets_scales = false;  ///< Its hints choose the model's datum and height.
  /// A limit gets these two from the other losses' hints.
  bool has_uneven_stiffness = false;
  std::optional<double> fixed_underside{};
  std::span<const Bump>
      caps{};  ///< These are the caps whose amplitude and radius the config gives.

  [[nodiscard]] const LossSpec& entry() const { return entries[index]; }
  /// Returns the entry's place in the config, such as "losses.0".
  [[nodiscard]] std::string key() const { return "losses." + std::to_string(index); }
  /// `member` is empty, or a path below the entry such as ".light".
  [[noreturn]] void fail(const std::string& member, const std::string& problem) const {
    throw InputError(config_name, key() + member + ": " + problem);
  }
  /// Refuses a mesh that has no faces on its top.
  void require_faces() const {
    if (surface().triangles.empty())
      fail("",
           "needs faces, but the mesh has none facing up; use a mesh or a grid, not a point cloud");
  }
  /// Refuses a wrap, for a loss that means something else on a flat chart than on the part.
  void require_no_wrap() const {
    if (!domain.is_chart) return;
    throw InputError(config_name, "mesh.wrap: a " + std::string(entry().type->name) + " loss, as " +
                                      key() + " is, cannot be wrapped; remove one of them");
  }
};

}  // namespace bumpfit
