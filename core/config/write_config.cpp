#include "core/config/write_config.hpp"

#include <nlohmann/json.hpp>

#include "core/config/names.hpp"
#include "core/support/input_file.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

Json to_json(double number) { return number; }
Json to_json(Point p) { return {p.x, p.y}; }
Json to_json(const Vec3& v) { return v; }
Json to_json(const Radii& radii) {
  return radii.elliptical ? Json{radii.u, radii.v} : Json(radii.u);
}

template <class Value>
void put(Json& object, const char* key, const std::optional<Value>& value) {
  if (value) object[key] = to_json(*value);
}

Json kinds_json(KindSet kinds) {
  Json list = Json::array();
  for (const auto& [name, kind] : kKindNames) {
    if ((kinds & kind) != 0) list.push_back(name);
  }
  return list;
}

Json path_json(const fs::path& file, const fs::path& folder) { return path_from(folder, file); }

Json mesh_json(const MeshConfig& mesh, const fs::path& folder) {
  Json json;
  if (mesh.file) json["file"] = path_json(*mesh.file, folder);
  if (mesh.grid) {
    json["grid"] = {{"size", to_json(mesh.grid->size)},
                    {"vertices", {mesh.grid->columns, mesh.grid->rows}},
                    {"origin", to_json(mesh.grid->origin)},
                    {"outline", name_in(kOutlineNames, mesh.grid->is_disc)}};
  }
  json["up"] = name_in(kAxisNames, mesh.up);
  json["select"] = mesh.select == Selection::kGroup ? Json{{"group", mesh.group}}
                                                    : Json(name_in(kSelectionNames, mesh.select));
  if (mesh.chose_up) json["chosen"].push_back("up");
  if (mesh.chose_select) json["chosen"].push_back("select");
  if (mesh.decimal_mark) json["decimal"] = name_in(kDecimalNames, *mesh.decimal_mark);
  if (mesh.refine_edge) json["refine"] = {{"edge", *mesh.refine_edge}};
  return json;
}

Json profile_json(const ProfileConfig& profile) {
  if (profile.id != kProfileId<Tabulated>) return name_in(kProfileNames, profile.id);
  if (!profile.table.empty()) return {{"table", profile.table}};
  return {{"expression", profile.expression}, {"reach", profile.reach}};
}

Json bounds_json(const Bounds& b) {
  Json json = Json::object();
  if (is_finite(b.radius.high)) json["radius"] = {b.radius.low, b.radius.high};
  if (is_finite(b.amplitude.high)) json["amplitude"] = {b.amplitude.low, b.amplitude.high};
  if (is_finite(b.x.high)) json["center"] = {{b.x.low, b.y.low}, {b.x.high, b.y.high}};
  return json;
}

Json field_json(const FieldConfig& field) {
  Json json = {{"profile", profile_json(field.profile)},
               {"reduce", name_in(kReduceNames, field.reduce)},
               {"mode", name_in(kModeNames, field.mode)}};
  put(json, "offset", field.offset);
  put(json, "tilt", field.tilt);
  put(json, "amplitude", field.amplitude);
  put(json, "focal_length", field.focal_length);
  put(json, "radius", field.radius);
  json["fixed"] = kinds_json(field.fixed);
  json["bounds"] = bounds_json(field.bounds);
  return json;
}

Json bump_json(const BumpConfig& bump) {
  Json json = {{"center", to_json(bump.center)}};
  put(json, "amplitude", bump.amplitude);
  put(json, "focal_length", bump.focal_length);
  put(json, "radius", bump.radius);
  if (bump.angle != 0 || (bump.radius && bump.radius->elliptical)) json["angle"] = bump.angle;
  if (bump.fixed != 0) json["fixed"] = kinds_json(bump.fixed);
  return json;
}

Json grow_json(const GrowConfig& grow) {
  Json json = {{"count", grow.count}, {"layout", name_in(kLayoutNames, grow.layout)}};
  if (grow.elliptical) json["shape"] = name_in(kShapeNames, *grow.elliptical);
  put(json, "until_rmse", grow.until_rmse);
  put(json, "plateau", grow.plateau);
  return json;
}

Json optimizer_json(const OptimizerConfig& optimizer) {
  Json json = {{"learning_rate", optimizer.learning_rate}, {"seed", optimizer.seed}};
  if (optimizer.steps) json["steps"] = *optimizer.steps;
  if (optimizer.polish) json["polish"] = *optimizer.polish;
  return json;
}

Json term_json(const HeightLossConfig& loss, const fs::path& folder) {
  Json json = {{"type", "height"}, {"target", path_json(loss.target, folder)}};
  put(json, "spacing", loss.spacing);
  put(json, "origin", loss.origin);
  json["scale"] = loss.scale;
  json["offset"] = loss.offset;
  put(json, "nodata", loss.raster.nodata);
  if (loss.raster.decimal_mark) json["decimal"] = name_in(kDecimalNames, *loss.raster.decimal_mark);
  if (loss.raster.array) json["array"] = *loss.raster.array;
  if (loss.mask) json["mask"] = path_json(*loss.mask, folder);
  json["norm"] = name_in(kNormNames, loss.norm);
  put(json, "delta", loss.delta);
  return json;
}

Json term_json(const SmoothnessLossConfig&, const fs::path&) { return {{"type", "smoothness"}}; }

Json picture_json(const char* type, const PictureConfig& picture, const fs::path& folder) {
  Json json = {{"type", type}, {"resolution", picture.resolution}};
  if (!picture.target.empty()) {
    json["target"] = path_json(picture.target, folder);
    json["invert"] = picture.invert;
  }
  put(json, "size", picture.size);
  put(json, "center", picture.center);
  return json;
}

Json light_json(const LightConfig& light) {
  if (light.position) return {{"position", *light.position}, {"diameter", light.diameter}};
  Json json = {{"angle", light.angle}};
  put(json, "direction", light.direction);
  return json;
}

Json term_json(const LimitConfig& limit, const fs::path&) {
  return {{"type", name_in(kLimitNames, limit.kind)}, {limit.key(), limit.bound}};
}

Json term_json(const CausticLossConfig& loss, const fs::path& folder) {
  Json json = picture_json("caustic", loss.picture, folder);
  for (const Spot& spot : loss.spots)
    json["spots"].push_back({spot.place.x, spot.place.y, spot.weight});
  if (loss.screen) {
    json.erase("size");
    json["screen"] = {{"center", loss.screen->center}, {"normal", loss.screen->normal}};
    put(json["screen"], "up", loss.screen->up);
    put(json["screen"], "size", loss.picture.size);
  } else {
    json["distance"] = loss.distance;
  }
  json["surface"] = name_in(kSurfaceNames, loss.is_mirror);
  json["light"] = light_json(loss.light);
  put(json, "thickness", loss.thickness);
  json["ior"] = loss.ior;
  json["view"] = name_in(kViewNames, loss.is_seen_from_front);
  return json;
}

Json term_json(const ReliefLossConfig& loss, const fs::path& folder) {
  Json json = picture_json("relief", loss.picture, folder);
  json["azimuth"] = loss.azimuth;
  json["elevation"] = loss.elevation;
  if (loss.range) json["range"] = {loss.range->low, loss.range->high};
  put(json, "sway", loss.sway);
  return json;
}

Json export_json(const ExportConfig& exports) {
  Json json = Json::object();
  if (exports.solid) put(json["solid"] = Json::object(), "thickness", exports.solid->thickness);
  if (exports.scene) json["scene"] = true;
  if (exports.ply) json["ply"] = true;
  if (const auto& map = exports.heightmap) {
    json["heightmap"] = {{"format", name_in(kHeightmapNames, map->format)}};
    if (map->resolution) json["heightmap"]["resolution"] = *map->resolution;
  }
  return json;
}

Json loss_json(const LossConfig& loss, const fs::path& folder) {
  Json json = std::visit([&](const auto& term) { return term_json(term, folder); }, loss.term);
  json["weight"] = loss.weight;
  return json;
}

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string settings_text(const Config& config) {
  Json json = {mesh_json(config.mesh, "."), field_json(config.field),
               optimizer_json(config.optimizer), config.grow ? grow_json(*config.grow) : Json(),
               export_json({config.exports.solid, {}})};
  for (const LossConfig& loss : config.losses) json.push_back(loss_json(loss, "."));
  for (Json& part : json) {
    if (!part.is_object()) continue;
    for (const char* path : {"file", "target", "mask"}) part.erase(path);
  }
  return text_of(json);
}

void write_config(const Config& config, const fs::path& folder, OutputFile& out) {
  const auto write_key = [&](const char* key, const Json& value) {
    out.write(fmt::format("  \"{}\": {},\n", key, text_of(value)));
  };
  const auto write_list = [&](const char* key, const auto& items, const auto& item_json) {
    out.write(fmt::format("  \"{}\": [", key));
    for (std::size_t i = 0; i < items.size(); ++i) {
      out.write((i == 0 ? "\n    " : ",\n    ") + text_of(item_json(items[i])));
    }
    out.write("\n  ]");
  };
  out.write("{\n");
  write_key("version", kFormatVersion);
  write_key("units", config.units);
  write_key("mesh", mesh_json(config.mesh, folder));
  write_key("field", field_json(config.field));
  if (config.grow) write_key("grow", grow_json(*config.grow));
  write_key("optimizer", optimizer_json(config.optimizer));
  write_key("export", export_json(config.exports));
  write_list("losses", config.losses,
             [&](const LossConfig& loss) { return loss_json(loss, folder); });
  out.write(",\n");
  write_list("bumps", config.bumps, bump_json);
  out.write("\n}\n");
}

}  // namespace bumpfit
