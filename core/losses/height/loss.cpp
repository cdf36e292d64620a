#include "core/losses/height/loss.hpp"

#include <fmt/ranges.h>

#include "core/base/groups.hpp"
#include "core/base/keys.hpp"
#include "core/base/unit_names.hpp"
#include "core/geometry/gap_markers.hpp"
#include "core/geometry/orientation.hpp"
#include "core/losses/height/target.hpp"

namespace bumpfit {
namespace {

constexpr Names<HeightCoding, 2> kCodingNames = {
    {{"terrain-rgb", HeightCoding::kTerrainRgb}, {"terrarium", HeightCoding::kTerrarium}}};
constexpr Names<TableLayout, 2> kTableLayoutNames = {
    {{"matrix", TableLayout::kMatrix}, {"points", TableLayout::kPoints}}};

constexpr as::Whole kBandNumber{1, 5};
constexpr as::Form<int> kBand = {
    [](const Node& node, int& band) {
      try {
        band = node.choice(Names<int, 1>{{{"grey", kGreyBand}}});
      } catch (const InputError&) {
        kBandNumber.read(node, band);
      }
    },
    [] {
      return as::either(kBandNumber.schema(), {{"const", "grey"}});
    },
    [](const int& band) { return band == kGreyBand ? Json("grey") : Json(band); }};

constexpr as::Form<std::vector<double>> kMarkers = {
    [](const Node& node, std::vector<double>& markers) {
      for (const Node& item : node.is_list() ? node.items() : std::vector{node})
        markers.push_back(item.any_number());
    },
    [] {
      return as::either(as::kNumber.schema(), as::list(as::kNumber.schema(), 0, 0, "[-9999, 0]"));
    },
    [](const std::vector<double>& all) { return all.size() == 1 ? Json(all[0]) : Json(all); }};

RasterMetadata stated_by(const Input& target) {
  RasterMetadata stated;
  if (const auto* raster = std::get_if<Raster>(&target.data)) stated = raster->metadata;
  if (const auto* mesh = std::get_if<Mesh>(&target.data)) stated.units = mesh->units;
  return stated;
}

/// Returns the factor that brings the scaled heights into the job's unit. A config's scale may
/// hold that conversion already, which shows in how tall each reading makes the target.
double conversion_of(const Input& target, const HeightKeys& keys) {
  // A conversion by hand is rounded by less than this ratio.
  constexpr double kRounding = 1.01;
  // Heights are seldom exaggerated or flattened by more than this ratio.
  constexpr double kExaggeration = 20;
  const auto is_within = [](double ratio, double most) {
    return ratio <= most && ratio >= 1 / most;
  };
  const RasterMetadata stated = stated_by(target);
  const StatedUnits& units = stated.units;
  const double factor = units.height && units.plane ? unit_factor(*units.height, *units.plane) : 1;
  if (factor == 1 || !keys.scale) return factor;
  const double scale = std::abs(*keys.scale / stated.scale.value_or(1));
  if (is_within(scale / factor, kRounding)) return 1;
  if (keys.raster.units || scale == 1 || scale == 0) return factor;
  const auto* raster = std::get_if<Raster>(&target.data);
  const double resize = raster != nullptr && raster->placement && keys.placement.spacing
                            ? keys.placement.spacing->x / raster->placement->spacing.x
                            : 1;
  const bool suits_alone = is_within(scale / (factor * resize), kExaggeration);
  if (!keys.placement.stretches_target && suits_alone != is_within(scale / resize, kExaggeration)) {
    if (!suits_alone) return factor;
    // A config that gives a model its own width gives it its own heights too.
    if (!is_within(resize, kRounding)) return 1;
  }
  throw InputError(
      target.name,
      fmt::format(
          R"(its heights are in {0} and the job is in {1}, so "scale": {2} may give either; )"
          R"(beside the file's name, set "units" to a pair: the unit of its x and y, and )"
          R"("{0}" or "{1}" for its heights once they are scaled)",
          nearest_symbol(*units.height), nearest_symbol(*units.plane), *keys.scale));
}

std::vector<double> certain_markers(const Input& target) {
  if (const auto* raster = std::get_if<Raster>(&target.data))
    return find_gap_markers(*raster).certain;
  const auto* mesh = std::get_if<Mesh>(&target.data);
  if (mesh == nullptr || !mesh->is_point_list) return {};
  return find_gap_markers(heights_of(*mesh, Axis::kZ)).certain;
}

/// Returns a grid over some points once `size` has scaled them. It has about as many vertices,
/// which are the points themselves if those form a lattice.
Grid grid_over(const std::vector<Point>& points, const PlacementKeys& keys,
               const std::string& name) {
  // A few large faces still get this many vertices, so that their edges show.
  constexpr double kFewestVertices = 1e4;
  const Point own = bounding_box(points).size();
  if (!(own.x > 0 && own.y > 0)) throw InputError(name, R"(has no area for "size" to scale)");
  const auto distinct = [&](double Point::*axis) {
    std::vector<double> values = mapped(points, axis);
    std::ranges::sort(values);
    return values.size() - std::ranges::unique(values).size();
  };
  Grid grid{keys.size.value() / own.x * own, keys.origin.value_or(Point{}), distinct(&Point::x),
            distinct(&Point::y)};
  const auto count = static_cast<double>(points.size());
  if (grid.columns * grid.rows <= 2 * points.size() && count * count >= kFewestVertices)
    return grid;
  const double vertices = std::max(count, kFewestVertices);
  const double columns = std::clamp(std::sqrt(vertices * own.x / own.y), 1.0, vertices);
  grid.columns = static_cast<std::size_t>(columns) + 1;
  grid.rows = static_cast<std::size_t>(vertices / columns) + 1;
  return grid;
}

struct HeightSettings final : LossSettings {
  HeightKeys loss;

  void declare(Keys& keys, LossSpec& entry) override {
    RasterOptions& raster = loss.raster;
    keys.file("target", entry.target.name, "A raster or a mesh.", required("\"scan.png\""));
    keys.file("mask", entry.mask.name, "A raster of weights.");
    loss.placement.declare(keys);
    keys("scale", loss.scale, as::kNumber,
         "height = stored value * scale + offset. By default the file's, or 1.", {.if_unset = 1});
    keys("offset", loss.offset, as::kNumber,
         "height = stored value * scale + offset. By default the file's, or 0.", {.if_unset = 0});
    keys("nodata", raster.nodata, kMarkers, "The stored values that mark a missing sample.");
    decimal_key(keys, raster.decimal_mark);
    keys("array", raster.array, as::kText, "The matrix of an NPZ.");
    keys("encoding", raster.coding, as::Choice(kCodingNames),
         "How a web map's tile codes heights as colours.");
    keys("layout", raster.layout, as::Choice(kTableLayoutNames),
         "Whether a table of text has a height in each cell, or a point in each row.");
    keys("band", raster.band, kBand, "The band that holds the heights.");
    units_key(keys, raster.units);
    keys("keep_strays", raster.keeps_strays, as::kBoolean,
         "Keeps the points that lie far from the rest.", written_if(raster.keeps_strays));
    keys("norm", loss.norm, as::Choice(kNormNames), "How an error counts.");
    keys("size", loss.placement.size, as::kPositive,
         "Scales the target to this width, at the origin.");
    keys("exaggerate", loss.exaggerate, as::kPositive, "The factor on the heights, after size.");
    keys("fill", loss.fills, as::kBoolean, "Gives the target's gaps heights, as a model needs.",
         written_if(loss.fills));
    keys("delta", loss.delta, as::kPositive, "Where huber turns from square to straight.");
    keys("measured", loss.is_measured, as::kBoolean,
         "The target is a scan of lenslets, which the run reports on.",
         written_if(loss.is_measured));
    keys("margin", loss.margin, as::kPositive,
         "Samples this near to the border of a cap in bumps do not count.");
    if (!keys.is_reading()) return;
    if (loss.margin && !loss.is_measured) keys.fail("margin", R"(needs "measured": true)");
    if (loss.delta && loss.norm != Norm::kHuber) keys.fail("delta", R"(needs "norm": "huber")");
    if (loss.placement.size && loss.placement.stretches_target)
      keys.fail("size", R"(keeps the target's proportions, and "stretch" does not; remove one)");
    loss.has_given_nodata = raster.nodata.has_value();
    raster.spacing = loss.placement.spacing;
    raster.needs_size = !loss.placement.spacing && !loss.placement.stretches_target;
    raster.needs_place =
        !loss.placement.origin && !loss.placement.size && !loss.placement.stretches_target;
    raster.stretches_mask = loss.placement.stretches_mask;
  }

  [[nodiscard]] RasterOptions input_options() const override { return loss.raster; }

  void complete(const Input& target, Notes& notes) override {
    const auto settle = [&](const char* key, std::optional<double>& value,
                            std::optional<double> stated) {
      if (stated && value && value != stated) {
        notes.warnings.push_back(fmt::format(
            R"({0}: states the {1} {2}, but the config's {3} is used; remove "{1}" to use the file's)",
            target.name, key, *stated, *value));
      }
      if (!value) value = stated;
    };
    RasterMetadata stated = stated_by(target);
    if (stated.offset) *stated.offset *= conversion_of(target, {});
    loss.conversion = conversion_of(target, loss);
    settle("scale", loss.scale, stated.scale);
    settle("offset", loss.offset, stated.offset);
    if (loss.raster.nodata) return;
    if (const std::vector<double> markers = certain_markers(target); !markers.empty()) {
      loss.raster.nodata = markers;
      notes.remarks.push_back(fmt::format("{}: {} marks a gap, and counts as missing", target.name,
                                          fmt::join(markers, " or ")));
    }
  }

  /// A raster implies one vertex for each sample.
  [[nodiscard]] std::optional<ImpliedMesh> implied_mesh(const Input& target) const override {
    if (const auto* raster = std::get_if<Raster>(&target.data))
      return ImpliedMesh{loss.placement.implied_grid(*raster)};
    const auto* mesh = std::get_if<Mesh>(&target.data);
    if (mesh == nullptr) return {};
    // A list of points names its heights, and their stored values may span more than x and y do.
    const bool names_heights =
        mesh->face_count() == 0 &&
        (mesh->is_point_list || (loss.raster.nodata && !loss.raster.nodata->empty()) ||
         loss.scale.value_or(1) != 1);
    const std::optional<Axis> up = names_heights ? std::optional(Axis::kZ) : std::nullopt;
    if (!loss.placement.size) return ImpliedMesh{{}, up};
    const Axis seen_along = up ? *up : choose_up(*mesh, is_closed(*mesh));
    return ImpliedMesh{grid_over(plane_points(*mesh, seen_along), loss.placement, target.name),
                       seen_along};
  }

  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    // No workshop makes a part that is more than this many metres wide.
    constexpr double kWidestPart = 20;
    if (loss.is_measured && !context.model.shape.is_cap())
      context.fail(".measured", R"(needs the profile "conic_cap" or "spherical_cap")");
    SampledTarget target = sample_target(context, loss);
    if (const double width = context.domain.box.size().x;
        context.exports_solid && !loss.placement.size &&
        width * metres_in(context.units).value_or(0) > kWidestPart) {
      context.notes.warnings.push_back(fmt::format(
          R"(export.solid: it is {:.5g} {} wide; for a model, scale the target with "size", as `bumpfit init height FILE --size 200` does)",
          width, context.units));
    }
    const auto result = std::make_shared<HeightLoss>(std::move(target.at_points));
    const HeightTarget& heights = result->target();
    return {result,
            {.scales = Scales{.datum = heights.datum, .height = heights.height},
             .frame = std::move(target.frame)},
            inspect_heights(heights, std::move(target.raster), context.units),
            &heights};
  }
};

}  // namespace

const LossType HeightLoss::kType{"height", "Follow a height map or a mesh.",
                                 new_settings<HeightSettings>};

}  // namespace bumpfit
