// What the rest of the program knows of a loss. A loss goes through three forms:
//   LossSettings   its keys, as a config gives them
//   Loss           its data for one mesh, with its independent check and its preview
//   LossOperator   that data on a device, where it computes a value and a gradient
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "core/base/errors.hpp"
#include "core/base/node.hpp"
#include "core/base/view.hpp"
#include "core/field/field.hpp"
#include "core/field/frame.hpp"
#include "core/field/height_target.hpp"
#include "core/geometry/domain.hpp"
#include "core/geometry/picture.hpp"
#include "core/geometry/raster.hpp"
#include "core/geometry/surface.hpp"

namespace bumpfit {

/// A caller's own loss. It takes the height of every vertex of the mesh, in the mesh's order, sets
/// the gradient by each, and returns the value.
using LossFunction =
    std::function<double(std::span<const double> heights, std::span<double> gradient)>;

/// An array that a config refers to. The name is for messages, and is empty if there is no input.
struct Input {
  std::string name;
  std::variant<std::monostate, Raster, Pixels, Mesh> data{};
};

class Loss;
class LossSettings;
struct LossContext;

struct LossType {
  std::string_view name;
  std::shared_ptr<const LossSettings> (*read)(const Node& entry);

  bool is_limit = false;       ///< It is 0 once it is met, so it cannot drive a fit alone.
  bool shows_picture = false;  ///< Its target is a picture, and it acts on the top's faces.
  bool gives_heights = false;  ///< It has a HeightTarget, and needs no faces.
  bool relaxes = false;        ///< It heeds the relaxation of a LossForm.
  bool reads_bumps = false;    ///< It acts on the bumps themselves, and not on the heights.
  bool calls_back = false;  ///< It is the caller's function, of unknown cost and in unknown units.
  bool wraps = true;        ///< It means the same on a part's flat chart as on the part.
  bool drifts = false;  ///< Left alone, it bends the whole surface for the sake of a broad tone.
  bool holds_base = false;  ///< It keeps the surface near its base.
};

/// The mesh that a target stands for where a config gives none.
struct ImpliedMesh {
  std::optional<Grid> grid;  ///< Without a grid the target itself is the mesh.
  std::optional<Axis> up{};
};

class LossSettings {
 public:
  virtual ~LossSettings() = default;

  /// Adds its keys to a config's entry, but for "type", "target", "mask" and "weight".
  virtual void write(Json&) const {}
  /// Says how to read its target and its mask from files.
  [[nodiscard]] virtual RasterOptions input_options() const { return {}; }
  [[nodiscard]] virtual PictureOptions picture_options() const { return {}; }
  /// Returns the keys with what the target's file states for those left open, or null for no
  /// change.
  [[nodiscard]] virtual std::shared_ptr<const LossSettings> completed_by(const Input&,
                                                                         Notes&) const {
    return {};
  }
  [[nodiscard]] virtual std::optional<ImpliedMesh> implied_mesh(const Input&) const { return {}; }
  /// Returns a low estimate of the bytes that its "resolution" costs, beyond those of the mesh.
  [[nodiscard]] virtual double picture_bytes(const Input&) const { return 0; }
  /// Throws InputError.
  [[nodiscard]] virtual std::shared_ptr<const Loss> prepare(const LossContext& context) const = 0;
};

/// One entry of a config's "losses".
struct LossSpec {
  const LossType* type = nullptr;
  std::shared_ptr<const LossSettings> settings;
  double weight = 1;
  Input target{}, mask{};
  LossFunction function{};  ///< Only a type that calls back uses it, and no file can hold it.
};

/// The inputs get their names, but no data. Throws InputError.
LossSpec read_loss(const Node& entry);

/// A Surface at displacement 0, with the way in which the field moves it.
struct MovingSurface : Surface {
  static constexpr Index kStill = ~Index{0};

  std::vector<Index> movers{};  ///< It gives each point's place among the field's, or kStill.
  std::size_t moving_points = 0;
  double displacement = 1;  ///< A displacement of 1 is this high, in the mesh's units.
};

/// What a loss is prepared from.
struct LossContext {
  std::string config_name, mesh_name, units;
  std::span<const LossSpec> entries;
  const Mesh& mesh;
  bool is_grid;
  const Domain& domain;
  std::span<const Triangle> triangles;  ///< These are the domain's.
  const FieldModel& model;
  const MovingSurface& surface;  ///< It is empty unless some loss is a limit or shows a picture.
  bool exports_solid;
  std::optional<double> solid_thickness;
  Notes& notes;
  bool exports_residual = false;
  bool fits = true;          ///< The loss will steer a run, and not only score a field.
  std::size_t index = 0;     ///< The loss is entries[index].
  bool sets_scales = false;  ///< Its advice chooses the model's datum and height.
  std::optional<double> fixed_underside{};  ///< A limit gets this from the other losses' advice.

  [[nodiscard]] const LossSpec& entry() const { return entries[index]; }
  /// Returns the entry's place in the config, such as "losses.0".
  [[nodiscard]] std::string key() const { return "losses." + std::to_string(index); }
  /// `member` is empty, or a path below the entry such as ".light".
  [[noreturn]] void fail(const std::string& member, const std::string& problem) const {
    throw InputError(config_name, key() + member + ": " + problem);
  }
};

/// An exported part, as a check gets it.
struct Part {
  const Surface& top;
  std::span<const Point> centers;  ///< A mesh does not show these, so they come from the caller.
  /// Returns the top's height above the base at each point of the field, or NaN where it is absent.
  std::function<std::vector<double>()> field_heights;
  double underside;       ///< This is its height or, for a sheet, that of the lowest point.
  std::size_t bumps = 0;  ///< The design has this many.
  bool is_rough = false;  ///< Its run was so short that it only has to be on its way.
};

struct Score {
  std::string_view name;  ///< This is its key in a report.
  double value;
  bool is_count = false;
  bool is_minor = false;  ///< A report has it, but a summary for people leaves it out.
};

struct LimitCheck {
  double bound = 0;
  double measured = 0;  ///< It is infinite if there is nothing to measure.
  bool is_met = true;
  std::vector<Point> broken_places{};
};

/// A part is no better than a level plate if it leaves this share of that plate's error. The rest
/// allows for the noise of a check.
inline constexpr double kNoGain = 0.995;

struct LossCheck {
  std::vector<Score> scores;  ///< The chief one comes first.
  Raster image{};             ///< A loss with a picture gives what the part shows.
  std::optional<LimitCheck> limit{};
  Raster fine_image{};  ///< This is the same, as finely as an eye could see it.
  std::string miss{};  ///< If the part plainly misses the target, this says how, and what may help.

  /// The score must be there.
  [[nodiscard]] double score(std::string_view name) const {
    return std::ranges::find(scores, name, &Score::name)->value;
  }
};

/// One picture of the preview.
struct Panel {
  enum class Kind { kLight, kHeights, kError };

  Kind kind;
  std::string title, remark;
  Raster values;  ///< With no columns it is a map, which has one value for each point of the field.
  Range range;    ///< These values lie at the ends of the colour scale.
  std::string units{};
};

/// What a part shows on a screen that has been moved.
struct SweepStop {
  double distance;
  LossCheck check;
  Panel panel;
};

/// A file of a scene for another renderer, as text or as a picture from 0 to 1.
struct SceneFile {
  std::string name;
  std::variant<std::string, Raster> content;
};

/// One row of the sheet that goes to a workshop with the part.
struct Instruction {
  std::string subject, text;
};

/// Lenses are of acrylic unless a config says otherwise.
inline constexpr double kAcrylicIor = 1.49;

/// The form in which the losses steer a stage. The default is the exact one, as the manual states
/// it.
struct LossForm {
  double relaxation =
      0;  ///< At 1 a loss is as smooth as it can be, which suits the start of a run.
  /// The surface has no feature narrower than this, so a loss may look less closely.
  double feature_size = 0;
  /// The fused pass may draw each bump with an error of this displacement.
  double tolerance = 0;

  bool operator==(const LossForm&) const = default;
};

/// What a loss tells the rest of a design. Where several offer a value, the first one counts.
struct Advice {
  std::optional<Scales> scales;  ///< A loss that sets the scales gives their datum and height.
  std::optional<double> offset;  ///< The loss sees the plane's offset, and this suits it best.
  std::optional<Point> tilt;     ///< A plane whose tilt is left open starts with it.
  std::optional<double> sphere_per_focus;  ///< It turns a cap's focal length into its radius.
  std::optional<double> focusing_sphere;   ///< A cap of this radius has its focus on the screen.

  std::optional<double> underside;        ///< The top must stay above this height.
  std::optional<double> fixed_underside;  ///< An exported solid must have its underside here.
  std::optional<double> finest_cell;      ///< Detail with narrower cells would not show.
  std::optional<MapFrame> frame;          ///< The mesh lies on this map.
  std::vector<std::string> scene_files;   ///< These are the names that Loss::scene() gives.
  /// A bump may be tall and yet have no effect, so its worth must be measured and not estimated.
  bool is_far_from_quadratic = false;
  bool has_residual = false;  ///< Loss::residual() gives one.
  bool keeps_mean = false;    ///< It would gain if the whole surface moved, and must not.
  double facets = 0;          ///< It evaluates this many in a step.
  double unit = 1;  ///< A poor start has about this value, by which the loss's weight is divided.
};

/// A derived class also has a `static const LossType kType`, and a LossOperator
/// `Operator<Exec, Real>(exec, loss, weight)`.
class Loss {
 public:
  virtual ~Loss() = default;

  Advice advice;

  [[nodiscard]] virtual Stiffness stiffness(LossForm form) const = 0;
  [[nodiscard]] virtual const HeightTarget* heights() const { return nullptr; }
  /// Returns where on a plane with this tilt the bumps belong, if the loss knows.
  [[nodiscard]] virtual std::vector<Point> sites(Point /*tilt*/) const { return {}; }
  /// Returns a message about whatever a top with these points runs into.
  [[nodiscard]] virtual std::optional<std::string> obstacle(std::span<const Vec3>) const {
    return {};
  }
  /// Adds warnings about a finished field.
  virtual void review(const Field&, Notes&) const {}

  /// Throws InputError if check() would misjudge a mesh that someone else made.
  virtual void accept(const Mesh&, Axis /*up*/, const std::string& /*name*/) const {}
  /// Scores a part with code of its own, which shares nothing with the operator.
  [[nodiscard]] virtual LossCheck check(const Part&, Notes&) const { return {}; }
  /// Returns the target minus what the part gives, placed as the target is. `check` is the part's.
  [[nodiscard]] virtual Raster residual(const Surface&, const LossCheck& /*check*/) const {
    return {};
  }
  [[nodiscard]] virtual std::vector<SweepStop> sweep(const Surface&) const { return {}; }
  /// Returns rows of three for the preview, or none. `field` is the field's height at each point.
  [[nodiscard]] virtual std::vector<Panel> panels(const LossCheck&, const Domain&,
                                                  const std::vector<double>& /*field*/) const {
    return {};
  }
  /// Says how to make and use a solid whose underside lies at this height.
  [[nodiscard]] virtual std::vector<Instruction> instructions(
      double /*underside*/, Axis, const std::string& /*units_suffix*/) const {
    return {};
  }
  [[nodiscard]] virtual std::vector<SceneFile> scene(const Surface&, double /*underside*/, Axis,
                                                     const std::string& /*solid_name*/) const {
    return {};
  }
};

/// A loss overrides one of the two functions. It sets value[0] to the loss before weighting, and
/// adds the gradient of the weighted loss.
template <class Real>
class LossOperator {
 public:
  virtual ~LossOperator() = default;

  /// This is called before the first evaluation, and may allocate.
  virtual void set_form(LossForm form) { relaxation_ = form.relaxation; }
  /// This is called before evaluate_bumps() gets more bumps than before, and may allocate.
  virtual void reserve_bumps(std::size_t /*count*/) {}
  virtual void evaluate(View<const Real> /*displacement*/, View<Real> /*gradient*/, View<double>) {}
  virtual void evaluate_bumps(View<const Bump>, View<BumpGradient>, View<double>) {}

 protected:
  double relaxation_ = 0;
};

}  // namespace bumpfit
