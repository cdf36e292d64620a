#include "core/losses/height/loss.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/unit_names.hpp"
#include "core/geometry/gap_markers.hpp"
#include "core/geometry/sampling.hpp"
#include "core/losses/height/target.hpp"

namespace bumpfit {
namespace {

constexpr Names<HeightCoding, 2> kCodingNames = {
    {{"terrain-rgb", HeightCoding::kTerrainRgb}, {"terrarium", HeightCoding::kTerrarium}}};
constexpr Names<TableLayout, 2> kTableLayoutNames = {
    {{"matrix", TableLayout::kMatrix}, {"points", TableLayout::kPoints}}};

int read_band(const Node& node) {
  constexpr int kMostBands = 5;
  try {
    return node.choice(Names<int, 1>{{{"grey", kGreyBand}}});
  } catch (const InputError&) {
    return static_cast<int>(node.integer(1, kMostBands));
  }
}

std::vector<double> read_nodata(const Node& node) {
  if (!node.is_list()) return {node.any_number()};
  return mapped(node.items(), [](const Node& item) { return item.any_number(); });
}

/// Returns what a target states of its stored heights, with their unit's ratio in the scale.
RasterMetadata meaning_of(const Input& target) {
  RasterMetadata stated;
  if (const auto* raster = std::get_if<Raster>(&target.data)) stated = raster->metadata;
  if (const auto* mesh = std::get_if<Mesh>(&target.data)) stated.units = mesh->units;
  if (!stated.units.height || !stated.units.plane) return stated;
  const double factor = unit_factor(*stated.units.height, *stated.units.plane);
  if (factor != 1) stated.scale = factor * stated.scale.value_or(1);
  if (stated.offset) *stated.offset *= factor;
  return stated;
}

std::vector<double> certain_markers(const Input& target) {
  if (const auto* raster = std::get_if<Raster>(&target.data))
    return find_gap_markers(raster->values).certain;
  const auto* mesh = std::get_if<Mesh>(&target.data);
  if (mesh == nullptr || !mesh->is_point_list) return {};
  return find_gap_markers(mapped(mesh->positions, [](const Vec3& p) { return p[2]; })).certain;
}

struct HeightSettings final : LossSettings {
  HeightKeys loss;

  static std::shared_ptr<const LossSettings> read(const Node& node) {
    node.allow_keys({"type", "weight", "target", "spacing", "origin", "scale", "offset", "nodata",
                     "decimal", "array", "encoding", "layout", "mask", "norm", "delta", "units",
                     "band", "stretch", "keep_strays"});
    node.require("target", "\"scan.png\"");
    auto settings = std::make_shared<HeightSettings>();
    HeightKeys& loss = settings->loss;
    loss.placement.read(node);
    node.read("scale", loss.scale, &Node::number);
    node.read("offset", loss.offset, &Node::number);
    node.read("nodata", loss.raster.nodata, read_nodata);
    loss.has_given_nodata = loss.raster.nodata.has_value();
    node.read("decimal", loss.raster.decimal_mark, kDecimalNames);
    node.read("array", loss.raster.array, &Node::text);
    node.read("encoding", loss.raster.coding, kCodingNames);
    node.read("layout", loss.raster.layout, kTableLayoutNames);
    node.read("band", loss.raster.band, read_band);
    node.read("units", loss.raster.units, read_stated_units);
    node.read("keep_strays", loss.raster.keeps_strays, &Node::boolean);
    loss.raster.spacing = loss.placement.spacing;
    loss.raster.needs_size = !loss.placement.spacing && !loss.placement.stretches_target;
    loss.raster.needs_place = !loss.placement.origin && !loss.placement.stretches_target;
    loss.raster.stretches_mask = loss.placement.stretches_mask;

    node.read("norm", loss.norm, kNormNames);
    node.read("delta", loss.delta, &Node::positive);
    if (loss.delta && loss.norm != Norm::kHuber)
      node.find("delta")->fail(R"(needs "norm": "huber")");
    return settings;
  }

  void write(Json& json) const override {
    loss.placement.write(json);
    json["scale"] = loss.scale.value_or(1);
    json["offset"] = loss.offset.value_or(0);
    if (const auto& nodata = loss.raster.nodata)
      json["nodata"] = nodata->size() == 1 ? Json(nodata->front()) : Json(*nodata);
    if (loss.raster.decimal_mark)
      json["decimal"] = name_in(kDecimalNames, *loss.raster.decimal_mark);
    if (loss.raster.array) json["array"] = *loss.raster.array;
    if (loss.raster.coding) json["encoding"] = name_in(kCodingNames, *loss.raster.coding);
    if (loss.raster.layout) json["layout"] = name_in(kTableLayoutNames, *loss.raster.layout);
    if (const auto band = loss.raster.band)
      json["band"] = band == kGreyBand ? Json("grey") : Json(*band);
    if (loss.raster.units) json["units"] = json_of(*loss.raster.units);
    if (loss.raster.keeps_strays) json["keep_strays"] = true;

    json["norm"] = name_in(kNormNames, loss.norm);
    put(json, "delta", loss.delta);
  }

  [[nodiscard]] RasterOptions input_options() const override { return loss.raster; }

  [[nodiscard]] std::shared_ptr<const LossSettings> completed_by(const Input& target,
                                                                 Notes& notes) const override {
    auto completed = std::make_shared<HeightSettings>(*this);
    const auto complete = [&](const char* key, std::optional<double>& value,
                              std::optional<double> stated) {
      if (stated && value && value != stated) {
        notes.warnings.push_back(fmt::format(
            R"({0}: states the {1} {2}, but the config's {3} is used; remove "{1}" to use the file's)",
            target.name, key, *stated, *value));
      }
      if (!value) value = stated;
    };
    const RasterMetadata stated = meaning_of(target);
    complete("scale", completed->loss.scale, stated.scale);
    complete("offset", completed->loss.offset, stated.offset);
    if (loss.raster.nodata) return completed;
    if (const std::vector<double> markers = certain_markers(target); !markers.empty()) {
      completed->loss.raster.nodata = markers;
      notes.remarks.push_back(fmt::format("{}: {} marks a gap, and counts as missing", target.name,
                                          fmt::join(markers, " or ")));
    }
    return completed;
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
    return ImpliedMesh{{}, names_heights ? std::optional(Axis::kZ) : std::nullopt};
  }

  [[nodiscard]] std::shared_ptr<const Loss> prepare(const LossContext& context) const override {
    SampledTarget target = sample_target(context, loss);
    auto result = std::make_shared<HeightLoss>(std::move(target.at_points), context.units,
                                               std::move(target.raster));
    result->advice.frame = std::move(target.frame);
    return result;
  }
};

}  // namespace

const LossType HeightLoss::kType{
    .name = "height", .read = HeightSettings::read, .gives_heights = true};

LossCheck HeightLoss::check(const Part& part, Notes&) const {
  const HeightError error(target_.errors(part.field_heights()));
  return {{{"rmse", error.rmse},
           {"max_error", error.max_error},
           {"missing", static_cast<double>(error.missing), true}}};
}

Raster HeightLoss::residual(const Surface& top, const LossCheck&) const {
  Raster result = raster_;
  const std::vector<double> heights =
      sample_surface(top.points, top.heights, top.triangles, places_of(result));
  for (std::size_t i = 0; i < heights.size(); ++i) result.values[i] -= heights[i];
  return result;
}

std::vector<Panel> HeightLoss::panels(const LossCheck&, const Domain& domain,
                                      const std::vector<double>& field) const {
  // A few outliers would otherwise leave the rest of the error map blank.
  constexpr double kShownDeviations = 4;
  std::vector<Panel> row = {{Panel::Kind::kHeights, "Target", "", Raster{0, 0, field}, {}, units_},
                            {Panel::Kind::kHeights, "Result", "", Raster{0, 0, field}, {}, units_},
                            {Panel::Kind::kError, "Error", "", Raster{}, {}, units_}};
  const std::vector<double>& errors = row[2].values.values = target_.errors(field);
  for (std::size_t i = 0; i < field.size(); ++i)
    row[0].values.values[i] = (row[1].values.values[i] += domain.base_at(i)) - errors[i];
  Range range = range_of(row[0].values.values);
  if (!(range.high > range.low)) range = range_of(row[1].values.values);
  row[0].range = row[1].range = range;

  const HeightError summary(errors);
  const double worst = std::min(summary.max_error, kShownDeviations * summary.rmse);
  const std::string units = units_.empty() ? "" : " " + units_;
  if (summary.missing > 0) row[0].remark = fmt::format("{} vertices have none", summary.missing);
  row[1].remark = fmt::format("field {:.4g}{} peak to valley", range_of(field).size(), units);
  row[2].remark =
      fmt::format("RMSE {:.4g}{}, largest {:.4g}{}", summary.rmse, units, summary.max_error, units);
  row[2].range = {-worst, worst};
  return row;
}

}  // namespace bumpfit
