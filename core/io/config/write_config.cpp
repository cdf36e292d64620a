#include "core/io/config/write_config.hpp"

#include <fmt/format.h>

#include "core/base/unit_names.hpp"
#include "core/io/config/names.hpp"
#include "core/io/files/input_file.hpp"

namespace bumpfit {
namespace {

namespace fs = std::filesystem;

Json radii_json(const Radii& radii) {
  return radii.elliptical ? Json{radii.u, radii.v} : Json(radii.u);
}

Json loss_json(const LossSpec& loss, const fs::path& folder) {
  Json json = {{"type", loss.type->name}};
  if (!loss.target.name.empty()) json["target"] = path_from(folder, loss.target.name);
  if (!loss.mask.name.empty()) json["mask"] = path_from(folder, loss.mask.name);
  loss.settings->write(json);
  json["weight"] = loss.weight;
  return json;
}

Json kinds_json(KindSet kinds) {
  Json list = Json::array();
  for (const auto& [name, kind] : kKindNames) {
    if ((kinds & kind) != 0) list.push_back(name);
  }
  return list;
}

Json mesh_json(const MeshSpec& mesh, const fs::path& folder) {
  Json json;
  if (!mesh.file.name.empty()) json["file"] = path_from(folder, mesh.file.name);
  if (mesh.grid) {
    json["grid"] = {{"size", mesh.grid->size},
                    {"vertices", {mesh.grid->columns, mesh.grid->rows}},
                    {"origin", mesh.grid->origin},
                    {"outline", name_in(kOutlineNames, mesh.grid->is_disc)}};
  }
  json["up"] = name_in(kAxisNames, mesh.up);
  const Json groups = mesh.groups.size() == 1 ? Json(mesh.groups[0]) : Json(mesh.groups);
  json["select"] = mesh.select == Selection::kGroup ? Json{{"group", groups}}
                                                    : Json(name_in(kSelectionNames, mesh.select));
  if (mesh.chose_up) json["chosen"].push_back("up");
  if (mesh.chose_select) json["chosen"].push_back("select");
  if (mesh.chose_axis && mesh.axis) json["chosen"].push_back("axis");
  if (mesh.decimal_mark) json["decimal"] = name_in(kDecimalNames, *mesh.decimal_mark);
  if (mesh.units) json["units"] = json_of(*mesh.units);
  if (mesh.refine_edge) json["refine"] = {{"edge", *mesh.refine_edge}};
  if (mesh.wrap || mesh.refuses_wrap) json["wrap"] = name_in(kWrapNames, mesh.wrap);
  put(json, "fade", mesh.fade);
  if (const AxisLine* line = mesh.axis ? std::get_if<AxisLine>(&*mesh.axis) : nullptr) {
    json["axis"] = {{"point", line->point}, {"direction", line->direction}};
  } else if (mesh.axis) {
    json["axis"] = std::get<Point>(*mesh.axis);
  }
  if (!mesh.flips) json["flip"] = false;
  put(json, "weld", mesh.weld);
  return json;
}

Json profile_json(const ProfileSpec& profile) {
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

Json detail_json(const DetailSpec& detail, const fs::path& folder) {
  Json json = {
      {"cells", detail.rows > 0 ? Json{detail.columns, detail.rows} : Json(detail.columns)}};
  if (detail.box) json["box"] = {detail.box->low, detail.box->high};
  if (!detail.file.name.empty()) json["file"] = path_from(folder, detail.file.name);
  return json;
}

Json field_json(const FieldSpec& field, const fs::path& folder) {
  Json json = {{"profile", profile_json(field.profile)},
               {"reduce", name_in(kReduceNames, field.reduce)},
               {"mode", name_in(kModeNames, field.mode)}};
  put(json, "offset", field.offset);
  put(json, "tilt", field.tilt);
  put(json, "amplitude", field.amplitude);
  put(json, "focal_length", field.focal_length);
  if (field.radius) json["radius"] = radii_json(*field.radius);
  json["fixed"] = kinds_json(field.fixed);
  json["bounds"] = bounds_json(field.bounds);
  if (field.detail) json["detail"] = detail_json(*field.detail, folder);
  return json;
}

Json bump_json(const BumpSpec& bump) {
  Json json = {{"center", bump.center}};
  put(json, "amplitude", bump.amplitude);
  put(json, "focal_length", bump.focal_length);
  if (bump.radius) json["radius"] = radii_json(*bump.radius);
  if (bump.angle != 0 || (bump.radius && bump.radius->elliptical)) json["angle"] = bump.angle;
  if (bump.fixed != 0) json["fixed"] = kinds_json(bump.fixed);
  return json;
}

Json grow_json(const GrowSpec& grow) {
  Json json = {{"count", grow.count}, {"layout", name_in(kLayoutNames, grow.layout)}};
  if (grow.elliptical) json["shape"] = name_in(kShapeNames, *grow.elliptical);
  put(json, "until_rmse", grow.until_rmse);
  put(json, "plateau", grow.plateau);
  if (grow.relocate) json["relocate"] = true;
  return json;
}

Json optimizer_json(const OptimizerSpec& optimizer) {
  Json json = {{"learning_rate", optimizer.learning_rate}, {"seed", optimizer.seed}};
  if (optimizer.steps) json["steps"] = *optimizer.steps;
  if (optimizer.polish) json["polish"] = *optimizer.polish;
  return json;
}

Json export_json(const ExportSpec& exports) {
  Json json = Json::object();
  if (exports.solid) put(json["solid"] = Json::object(), "thickness", exports.solid->thickness);
  if (const auto& solid = exports.solid;
      solid && (solid->has_step || !solid->has_stl || !solid->has_obj)) {
    Json& formats = json["solid"]["formats"];
    if (solid->has_stl) formats.push_back("stl");
    if (solid->has_obj) formats.push_back("obj");
    if (solid->has_step) formats.push_back("step");
  }
  if (exports.scene) json["scene"] = true;
  if (exports.ply) json["ply"] = true;
  if (exports.residual)
    json["residual"] = {{"format", name_in(kHeightmapNames, *exports.residual)}};
  if (const auto& map = exports.heightmap) {
    json["heightmap"] = {{"format", name_in(kHeightmapNames, map->format)}};
    if (map->resolution) json["heightmap"]["resolution"] = *map->resolution;
    if (map->keeps_gaps) json["heightmap"]["keep_gaps"] = true;
  }
  return json;
}

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string settings_text(const Spec& spec) {
  Json json = {mesh_json(spec.mesh, "."), field_json(spec.field, "."),
               optimizer_json(spec.optimizer), spec.grow ? grow_json(*spec.grow) : Json(),
               export_json({spec.exports.solid, {}})};
  if (const auto& place = spec.place) {
    json.push_back({place->center ? Json(*place->center) : Json(), place->angle, place->scale,
                    place->height.value_or(place->scale)});
  }
  for (const LossSpec& loss : spec.losses) json.push_back(loss_json(loss, "."));
  for (Json& part : json) {
    if (!part.is_object()) continue;
    for (const char* path : {"file", "target", "mask"}) part.erase(path);
    if (part.contains("detail")) part["detail"].erase("file");
  }
  return text_of(json);
}

std::string config_text(const Spec& spec, const fs::path& folder) {
  std::string out;
  const auto write_key = [&](const char* key, const Json& value) {
    out.append(fmt::format("  \"{}\": {},\n", key, text_of(value)));
  };
  const auto write_list = [&](const char* key, const auto& items, const auto& item_json) {
    out.append(fmt::format("  \"{}\": [", key));
    for (std::size_t i = 0; i < items.size(); ++i) {
      out.append((i == 0 ? "\n    " : ",\n    ") + text_of(item_json(items[i])));
    }
    out.append("\n  ]");
  };
  out.append("{\n");
  write_key("version", kFormatVersion);
  write_key("units", spec.units);
  write_key("mesh", mesh_json(spec.mesh, folder));
  write_key("field", field_json(spec.field, folder));
  if (spec.grow) write_key("grow", grow_json(*spec.grow));
  write_key("optimizer", optimizer_json(spec.optimizer));
  write_key("export", export_json(spec.exports));
  write_list("losses", spec.losses, [&](const LossSpec& loss) { return loss_json(loss, folder); });
  out.append(",\n");
  write_list("bumps", spec.bumps, bump_json);
  out.append("\n}\n");
  return out;
}

}  // namespace bumpfit
