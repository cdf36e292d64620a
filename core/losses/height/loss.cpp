#include "core/losses/height/loss.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/unit_names.hpp"
#include "core/geometry/gap_markers.hpp"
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

  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    SampledTarget target = sample_target(context, loss);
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

const LossType HeightLoss::kType{
    .name = "height", .read = HeightSettings::read, .target = Target::kHeights};

}  // namespace bumpfit
