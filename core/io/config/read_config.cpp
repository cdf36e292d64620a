#include "core/io/config/read_config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/unit_names.hpp"
#include "core/io/config/json_source.hpp"
#include "core/io/config/names.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/migration/migration.hpp"

namespace bumpfit {
namespace {

constexpr long long kLargestSeed = (1LL << 53) - 1;

Radii read_radii(const Node& node) {
  const Point radii = node.positive_pair();
  return {radii.x, radii.y, node.is_list()};
}

Grid read_grid(const Node& node) {
  node.allow_keys({"size", "vertices", "origin", "outline"});
  Grid grid;
  grid.size = node.required("size", "[100, 100]").positive_pair();
  const Node vertices = node.required("vertices", "[257, 257]");
  const auto [columns, rows] = vertices.pair("a pair such as [257, 257]");
  grid.columns = columns.integer(2, kMostVertices);
  grid.rows = rows.integer(2, kMostVertices);
  if (grid.columns * grid.rows > kMostVertices) {
    vertices.fail(fmt::format("makes more than {} vertices; use fewer", kMostVertices));
  }
  node.read("origin", grid.origin, &Node::point);
  node.read("outline", grid.is_disc, kOutlineNames);
  return grid;
}

std::variant<Point, AxisLine> read_axis(const Node& node) {
  if (!node.is_object()) return node.point();
  node.allow_keys({"point", "direction"});
  const auto triple = [&](const char* key) {
    const Node list = node.required(key, "[0, 0, 1]");
    const std::vector<Node> items = list.items();
    if (items.size() != 3) list.fail_kind("three numbers [x, y, z]");
    return Vec3{items[0].number(), items[1].number(), items[2].number()};
  };
  const AxisLine line{triple("point"), triple("direction")};
  if (!(length(line.direction) > 0)) node.find("direction")->fail("must not be 0");
  return line;
}

MeshSpec read_mesh_keys(const Node& node) {
  node.allow_keys({"file", "grid", "up", "select", "chosen", "refine", "decimal", "units", "wrap",
                   "fade", "axis", "flip", "weld"});
  MeshSpec mesh;
  node.read("file", mesh.file.name, &Node::input);
  node.read("grid", mesh.grid, read_grid);
  if (!mesh.file.name.empty() && mesh.grid) node.fail(R"(has both "file" and "grid"; keep one)");
  node.read("up", mesh.up, kAxisNames);
  node.read("wrap", mesh.wrap, kWrapNames);
  node.read("fade", mesh.fade, &Node::positive);
  node.read("axis", mesh.axis, read_axis);
  node.read("flip", mesh.flips, &Node::boolean);
  node.read("weld", mesh.weld, &Node::not_negative);
  mesh.refuses_wrap = node.find("wrap") && !mesh.wrap;
  if (mesh.fade && !mesh.wrap) node.find("fade")->fail(R"(needs "wrap")");
  node.read("decimal", mesh.decimal_mark, kDecimalNames);
  node.read("units", mesh.units, read_stated_units);
  if (const auto select = node.find("select"); select && select->is_object()) {
    select->allow_keys({"group"});
    mesh.select = Selection::kGroup;
    const Node group = select->required("group", "\"top\"");
    for (const Node& name : group.is_list() ? group.items() : std::vector{group})
      mesh.groups.push_back(name.text());
    if (mesh.groups.empty()) group.fail("is empty; name a group");
  } else {
    node.read("select", mesh.select, kSelectionNames);
  }
  if (const auto chosen = node.find("chosen")) {
    const Names<bool*, 3> flags = {
        {{"up", &mesh.chose_up}, {"select", &mesh.chose_select}, {"axis", &mesh.chose_axis}}};
    for (const Node& item : chosen->items()) *item.choice(flags) = true;
  }
  if (mesh.chose_axis && mesh.wrap != WrapKind::kCylinder) mesh.axis.reset();
  if (mesh.axis && mesh.wrap != WrapKind::kCylinder)
    node.find("axis")->fail(R"(needs "wrap": "cylinder")");
  if (const auto refine = node.find("refine")) {
    refine->allow_keys({"edge"});
    mesh.refine_edge = refine->required("edge", "0.5").positive();
  }
  return mesh;
}

ProfileSpec read_profile(const Node& node) {
  ProfileSpec profile;
  if (!node.is_object()) {
    profile.id = node.choice(kProfileNames);
    if (profile.id == kProfileId<Tabulated>)
      node.fail(R"(write it as {"table": [1, 0.7, 0.2, 0]})");
    return profile;
  }
  node.allow_keys({"table", "expression", "reach"});
  profile.id = kProfileId<Tabulated>;
  if (const auto table = node.find("table")) {
    if (node.find("expression") || node.find("reach")) {
      node.fail(R"(has "table" beside "expression" or "reach"; a table always ends at rho = 1)");
    }
    for (const Node& sample : table->items()) profile.table.push_back(sample.number());
    if (std::ranges::all_of(profile.table, [](double v) { return v == 0; }) ||
        profile.table.back() != 0) {
      table->fail("must hold a value other than 0, and end with 0, such as [1, 0.7, 0.2, 0]");
    }
  } else {
    profile.expression = node.required("expression", "\"exp(-rho)\"").text();
    profile.reach = node.required("reach", "14").positive();
  }
  return profile;
}

KindSet read_kinds(const Node& node) {
  KindSet kinds = 0;
  for (const Node& item : node.items()) kinds |= item.choice(kKindNames);
  return kinds;
}

Range ordered(const Node& node, double low, double high) {
  if (low > high) node.fail(fmt::format("runs from {} down to {}; put the lower first", low, high));
  return {low, high};
}

Bounds read_bounds(const Node& node) {
  node.allow_keys({"radius", "amplitude", "center"});
  Bounds bounds;
  if (const auto radius = node.find("radius")) {
    const auto [low, high] = radius->pair("a pair [low, high]");
    bounds.radius = ordered(*radius, low.not_negative(),
                            high.any_number() > 1 ? high.any_number() : high.positive());
  }
  if (const auto amplitude = node.find("amplitude")) {
    const auto [low, high] = amplitude->pair("a pair [low, high]");
    bounds.amplitude = ordered(*amplitude, low.any_number(), high.any_number());
  }
  if (const auto center = node.find("center")) {
    const auto [low, high] = center->pair("two corners [[x0, y0], [x1, y1]]");
    bounds.x = ordered(*center, low.point().x, high.point().x);
    bounds.y = ordered(*center, low.point().y, high.point().y);
  }
  return bounds;
}

std::optional<double> read_focal_length(const Node& parent) {
  const auto node = parent.find("focal_length");
  if (!node) return std::nullopt;

  if (node->number() == 0) node->fail("must not be 0");
  return node->number();
}

DetailSpec read_detail(const Node& node) {
  constexpr long long kMostCells = 8192;
  node.allow_keys({"cells", "box", "file"});
  DetailSpec detail;
  const auto count = [](const Node& n) { return static_cast<int>(n.integer(1, kMostCells)); };
  if (const Node cells = node.required("cells", "512"); cells.is_list()) {
    const auto [columns, rows] = cells.pair("a number or a pair such as [512, 384]");
    detail.columns = count(columns);
    detail.rows = count(rows);
  } else {
    detail.columns = count(cells);
  }
  if (const auto box = node.find("box")) {
    const auto [low, high] = box->pair("two corners [[x0, y0], [x1, y1]]");
    detail.box = Box{low.point(), high.point()};
    if (!(detail.box->size().x > 0 && detail.box->size().y > 0) ||
        !is_finite(detail.box->longer_side()))
      box->fail("must have its lower corner first, and an area");
  }
  node.read("file", detail.file.name, &Node::input);
  return detail;
}

FieldSpec read_field(const Node& node) {
  node.allow_keys({"profile", "reduce", "mode", "offset", "tilt", "amplitude", "focal_length",
                   "radius", "fixed", "bounds", "detail"});
  FieldSpec field;
  node.read("profile", field.profile, read_profile);
  node.read("reduce", field.reduce, kReduceNames);
  node.read("mode", field.mode, kModeNames);
  node.read("offset", field.offset, &Node::number);
  node.read("tilt", field.tilt, &Node::point);
  node.read("amplitude", field.amplitude, &Node::number);
  node.read("radius", field.radius, read_radii);
  node.read("fixed", field.fixed, read_kinds);
  node.read("bounds", field.bounds, read_bounds);
  node.read("detail", field.detail, read_detail);
  field.focal_length = read_focal_length(node);
  if (field.focal_length && field.amplitude)
    node.find("focal_length")->fail(R"(stands in place of "amplitude"; keep one)");
  return field;
}

BumpSpec read_bump(const Node& node) {
  BumpSpec bump;
  if (node.is_list()) {
    bump.center = node.point();
    return bump;
  }
  if (!node.is_object()) node.fail_kind(R"(a center [x, y] or an object with "center")");
  node.allow_keys({"center", "amplitude", "focal_length", "radius", "angle", "fixed"});
  bump.center = node.required("center", "[0, 0]").point();
  node.read("amplitude", bump.amplitude, &Node::number);
  node.read("radius", bump.radius, read_radii);
  node.read("angle", bump.angle, &Node::number);
  node.read("fixed", bump.fixed, read_kinds);
  bump.focal_length = read_focal_length(node);
  return bump;
}

void read_bumps(const Node& node, Spec& spec) {
  if (node.is_object()) {
    node.allow_keys({"file", "decimal", "units"});
    std::optional<char> decimal_mark;
    node.read("decimal", decimal_mark, kDecimalNames);
    spec.bumps_source = node.required("file", "\"centers.csv\"").input();
    const auto units = node.find("units");
    spec.bumps = read_centers(spec.bumps_source, decimal_mark, units ? nullptr : &spec.bumps_units);
    if (units) {
      const StatedUnits given = read_stated_units(*units);
      spec.bumps_units = {given.plane, {}, given.height, {}, {}, {}};
    }
    return;
  }
  const std::vector<Node> items = node.items();
  if (items.size() > kMostBumps) node.fail(fmt::format("are more than {}", kMostBumps));
  for (const Node& item : items) spec.bumps.push_back(read_bump(item));
}

GrowSpec read_grow(const Node& node) {
  node.allow_keys({"count", "shape", "layout", "until_rmse", "plateau", "relocate"});
  GrowSpec grow;
  grow.count = node.required("count", "1000").integer(1, kMostBumps);
  node.read("shape", grow.elliptical, kShapeNames);
  node.read("layout", grow.layout, kLayoutNames);
  node.read("until_rmse", grow.until_rmse, &Node::positive);
  node.read("plateau", grow.plateau, &Node::positive);
  node.read("relocate", grow.relocate, &Node::boolean);
  if (grow.plateau >= 1) node.find("plateau")->fail("must be a share below 1, such as 0.1");
  if (grow.layout != Layout::kAdaptive && (grow.until_rmse || grow.plateau)) {
    node.find("layout")->fail(
        R"(places all bumps at once, so "until_rmse" and "plateau" cannot stop it; remove one)");
  }
  return grow;
}

std::optional<HeightmapFormat> read_residual(const Node& node) {
  constexpr Names<HeightmapFormat, 2> kFormats = {
      {{"tiff", HeightmapFormat::kTiff}, {"npy", HeightmapFormat::kNpy}}};
  HeightmapFormat format = HeightmapFormat::kTiff;
  if (!node.is_object()) return node.boolean() ? std::optional(format) : std::nullopt;
  node.allow_keys({"format"});
  node.read("format", format, kFormats);
  return format;
}

SolidSpec read_solid(const Node& node) {
  constexpr Names<bool SolidSpec::*, 3> kFormats = {
      {{"stl", &SolidSpec::has_stl}, {"obj", &SolidSpec::has_obj}, {"step", &SolidSpec::has_step}}};
  node.allow_keys({"thickness", "formats"});
  SolidSpec solid;
  node.read("thickness", solid.thickness, &Node::positive);
  const auto formats = node.find("formats");
  if (!formats) return solid;
  if (formats->items().empty()) formats->fail(R"(is empty; list some of "stl", "obj" and "step")");
  solid.has_stl = solid.has_obj = false;
  for (const Node& format : formats->items()) solid.*format.choice(kFormats) = true;
  return solid;
}

ExportSpec read_export(const Node& node) {
  constexpr long long kMostResolution = 16384;
  node.allow_keys({"solid", "heightmap", "scene", "ply", "residual"});
  ExportSpec exports;
  if (const auto solid = node.find("solid")) {
    exports.solid = read_solid(*solid);
  }
  const auto is_on = [](const Node& n) {
    if (n.is_object()) n.allow_keys({});
    return n.is_object() || n.boolean();
  };
  node.read("scene", exports.scene, is_on);
  node.read("ply", exports.ply, is_on);
  node.read("residual", exports.residual, read_residual);
  if (const auto map = node.find("heightmap")) {
    map->allow_keys({"format", "resolution", "keep_gaps"});
    HeightmapSpec& heightmap = exports.heightmap.emplace();
    map->read("format", heightmap.format, kHeightmapNames);
    map->read("keep_gaps", heightmap.keeps_gaps, &Node::boolean);
    map->read("resolution", heightmap.resolution,
              [](const Node& n) { return n.integer(2, kMostResolution); });
  }
  return exports;
}

PlaceSpec read_place(const Node& node) {
  node.allow_keys({"center", "angle", "scale", "height"});
  PlaceSpec place;
  node.read("center", place.center, &Node::point);
  node.read("angle", place.angle, &Node::number);
  node.read("scale", place.scale, &Node::positive);
  node.read("height", place.height, &Node::number);
  return place;
}

OptimizerSpec read_optimizer(const Node& node) {
  node.allow_keys({"steps", "learning_rate", "polish", "seed"});
  OptimizerSpec optimizer;
  node.read("steps", optimizer.steps,
            [](const Node& n) { return static_cast<int>(n.integer(0, kMostSteps)); });
  node.read("learning_rate", optimizer.learning_rate, &Node::positive);
  node.read("polish", optimizer.polish, &Node::boolean);
  node.read("seed", optimizer.seed, [](const Node& n) { return n.integer(0, kLargestSeed); });
  return optimizer;
}

/// Leaves whatever is not a number alone, for the reader to refuse.
void make_draft(nlohmann::json& root) {
  constexpr double kFactor = 2;
  // A draft keeps at least this many cells or pixels.
  constexpr double kLeast = 16;
  const auto change = [&](const std::string& path, const auto& changed) {
    const nlohmann::json::json_pointer pointer(path);
    if (root.contains(pointer) && root[pointer].is_number())
      root[pointer] = changed(root[pointer].get<double>());
  };
  const auto fewer = [&](double count) {
    return std::max(std::ceil(count / kFactor), std::min(count, kLeast));
  };
  for (const std::string item : {"", "/0", "/1"}) {
    change("/mesh/grid/vertices" + item, [&](double count) { return fewer(count - 1) + 1; });
    change("/field/detail/cells" + item, fewer);
  }
  change("/mesh/refine/edge", [&](double edge) { return kFactor * edge; });
  for (std::size_t k = 0; root.contains("losses") && k < root["losses"].size(); ++k)
    change(fmt::format("/losses/{}/resolution", k), fewer);
}

void apply_overrides(JsonSource& source, const Overrides& overrides) {
  const nlohmann::json& root = source.root;
  for (const std::string& text : overrides.assignments) require_utf8(text);
  for (const auto& file : {overrides.mesh, overrides.target}) require_utf8(file.value_or(""));
  if (overrides.mesh) {
    // A grid says nothing about the file that takes its place, nor does what `auto` chose for
    // another file.
    const bool was_grid = root.contains("mesh") && !root["mesh"].contains("file");
    if (was_grid) source.set("mesh.grid", nullptr);
    for (const std::string key : {"up", "select", "axis"}) {
      const nlohmann::json chosen = root.contains("mesh") && root["mesh"].is_object()
                                        ? root["mesh"].value("chosen", nlohmann::json())
                                        : nlohmann::json();
      if (was_grid || std::ranges::find(chosen, nlohmann::json(key)) != chosen.end())
        source.set("mesh." + key, nullptr);
    }
    source.set("mesh.file", *overrides.mesh);
  }
  if (overrides.target) {
    if (root.value("losses", nlohmann::json()).empty()) source.set("losses.0.type", "height");
    source.set("losses.0.target", *overrides.target);
  }
  for (const std::string& assignment : overrides.assignments) source.assign(assignment);
  if (overrides.draft) make_draft(source.root);
  if (overrides.steps) source.set("optimizer.steps", *overrides.steps);
}

}  // namespace

Spec read_config(const std::filesystem::path& file, const Overrides& overrides) {
  JsonSource source(file);
  apply_overrides(source, overrides);
  return read_config(source);
}

Spec read_config(Document& document) {
  if (is_old_result(document.root)) migrate(document);
  return parse_config(document);
}

OldJob read_old_job(const std::filesystem::path& file, const Overrides& overrides) {
  JsonSource source(file);
  apply_overrides(source, overrides);
  JsonSource typed = source;
  migrate(source);
  OldJob job{parse_config(source), {}};
  typed.root.erase("bumps");
  job.hashed = parse_config(typed);
  job.hashed.bumps = job.meant.bumps;
  job.hashed.bumps_source = job.meant.bumps_source;
  return job;
}

Spec parse_config(const Document& document) {
  const Node root(document);
  if (const auto version = root.find("version");
      version && version->integer(1, kMostSteps) > kFormatVersion) {
    version->fail(fmt::format(
        "is newer than {}, the latest that this bumpfit reads; update bumpfit", kFormatVersion));
  }
  root.allow_keys({"$schema", "version", "units", "mesh", "field", "bumps", "grow", "place",
                   "losses", "optimizer", "export"});
  Spec spec;
  spec.name = document.name;
  std::string for_editors;
  root.read("$schema", for_editors, &Node::text);
  root.read("units", spec.units, &Node::text);
  root.read("mesh", spec.mesh, read_mesh_keys);
  spec.mesh.is_replaced = document.is_overridden("mesh.file");
  root.read("field", spec.field, read_field);
  root.read("grow", spec.grow, read_grow);
  root.read("place", spec.place, read_place);
  root.read("export", spec.exports, read_export);
  root.read("optimizer", spec.optimizer, read_optimizer);
  if (const auto bumps = root.find("bumps")) read_bumps(*bumps, spec);
  if (const auto losses = root.find("losses")) {
    for (const Node& item : losses->items()) spec.losses.push_back(read_loss(item));
  }
  return spec;
}

}  // namespace bumpfit
