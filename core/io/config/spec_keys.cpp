#include "core/io/config/spec_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/io/config/read_config.hpp"

namespace bumpfit {
namespace {

constexpr as::Whole kVertexCount{2, kMostVertices};
constexpr as::Form<Grid> kGridVertices = {
    [](const Node& node, Grid& grid) {
      const auto [columns, rows] = node.pair("a pair such as [257, 257]");
      kVertexCount.read(columns, grid.columns);
      kVertexCount.read(rows, grid.rows);
      if (grid.columns * grid.rows > kMostVertices)
        node.fail(fmt::format("makes more than {} vertices; use fewer", kMostVertices));
    },
    [] { return as::list(kVertexCount.schema(), 2, 2, "[257, 257]"); },
    [](const Grid& grid) {
      return Json::array({grid.columns, grid.rows});
    }};

void grid_keys(Keys& keys, Grid& grid) {
  keys("size", grid.size, as::kPositivePair, "Its width and height.", required("[100, 100]"));
  keys("vertices", grid, kGridVertices, "Columns and rows.", required("[257, 257]"));
  keys("origin", grid.origin, as::kPoint, "Its first corner.");
  keys("outline", grid.is_disc, as::Choice(kOutlineNames),
       "A disc is the ellipse that fits the size.");
}

constexpr as::Form<std::vector<std::string>> kGroupList = {
    [](const Node& node, std::vector<std::string>& groups) {
      for (const Node& name : node.is_list() ? node.items() : std::vector{node})
        groups.push_back(name.text());
      if (groups.empty()) node.fail("is empty; name a group");
    },
    [] { return as::either(as::kText.schema(), as::list(as::kText.schema(), 1)); },
    [](const std::vector<std::string>& all) { return all.size() == 1 ? Json(all[0]) : Json(all); }};

void group_keys(Keys& keys, MeshSpec& mesh) {
  keys("group", mesh.groups, kGroupList, "An OBJ group or object, a 3MF object, or a list of them.",
       required("\"top\""));
  if (keys.is_reading()) mesh.select = Selection::kGroup;
}

void refine_keys(Keys& keys, double& edge) {
  keys("edge", edge, as::kPositive, "The longest edge that remains.", required("0.5"));
}

void line_keys(Keys& keys, AxisLine& line) {
  keys("point", line.point, as::kVector, "Any point of the axis.", required("[0, 0, 1]"));
  keys("direction", line.direction, as::kVector, "The chart's y rises this way.",
       required("[0, 0, 1]"));
  if (keys.is_reading() && !(length(line.direction) > 0)) keys.fail("direction", "must not be 0");
}

constexpr as::Form<std::variant<Point, AxisLine>> kPointOrLine = {
    [](const Node& node, std::variant<Point, AxisLine>& axis) {
      if (node.is_object()) return Keys::read(node, axis.emplace<AxisLine>(), line_keys);
      axis = node.point();
    },
    [] { return as::either(as::kPoint.schema(), Keys::schema(AxisLine{}, line_keys)); },
    [](const std::variant<Point, AxisLine>& axis) {
      const auto* line = std::get_if<AxisLine>(&axis);
      return line != nullptr ? Keys::write(*line, line_keys) : Json(std::get<Point>(axis));
    }};

void mesh_keys(Keys& keys, MeshSpec& mesh) {
  keys.file("file", mesh.file.name, "An OBJ, STL, PLY, 3MF or list of points.");
  keys.object("grid", mesh.grid, grid_keys, "A flat grid at height 0.");
  keys("up", mesh.up, as::Choice(kAxisNames), "The axis along which vertices move.");
  const bool has_groups = mesh.select == Selection::kGroup;
  keys("select", mesh.select, as::Choice(kSelectionNames), "", written_if(!has_groups));
  keys.object("select", mesh, group_keys, "The vertices that move.", written_if(has_groups));
  bool chose_axis = mesh.chose_axis && mesh.axis;
  keys.flags("chosen",
             {{"up", &mesh.chose_up}, {"select", &mesh.chose_select}, {"axis", &chose_axis}},
             "In a result: what auto settled, and --mesh settles again.");
  decimal_key(keys, mesh.decimal_mark);
  units_key(keys, mesh.units);
  keys.object("refine", mesh.refine_edge, refine_keys, "Splits the moving faces.");
  keys("wrap", mesh.wrap, as::Choice(kWrapNames),
       "The job is solved on this flat chart, and the vertices move along their normals. With none "
       "they move along up, even if that flattens the part.",
       {.is_written = mesh.wrap || mesh.refuses_wrap, .has_default = false});
  keys("fade", mesh.fade, as::kPositive,
       "Under wrap, the displacement fades over this distance towards the faces that stay.");
  keys("axis", mesh.axis, kPointOrLine,
       "A cylinder's axis: a point of the plane through which it runs along up, or any line. By "
       "default it is fitted to the wall.");
  keys("flip", mesh.flips, as::kBoolean,
       "Whether a chart that would read backwards is flipped along x.", written_if(!mesh.flips));
  keys("weld", mesh.weld, as::kNotNegative,
       "Vertices on open edges are joined within this distance.");
  if (!keys.is_reading()) return;
  if (keys.has("file") && mesh.grid) keys.node().fail(R"(has both "file" and "grid"; keep one)");
  mesh.refuses_wrap = keys.has("wrap") && !mesh.wrap;
  if (mesh.fade && !mesh.wrap) keys.fail("fade", R"(needs "wrap")");
  mesh.chose_axis = chose_axis;
  if (mesh.wrap == WrapKind::kCylinder) return;
  if (chose_axis) mesh.axis.reset();
  if (mesh.axis) keys.fail("axis", R"(needs "wrap": "cylinder")");
}

/// The name "table" is known only so that the message can say how to write one.
constexpr as::Form<ProfileId> kNamedProfile = {
    [](const Node& node, ProfileId& id) {
      id = node.choice(kProfileNames);
      if (id == kProfileId<Tabulated>) node.fail(R"(write it as {"table": [1, 0.7, 0.2, 0]})");
    },
    [] {
      Json schema = as::Choice(kProfileNames).schema();
      schema["enum"].erase(kProfileId<Tabulated>);
      return schema;
    },
    [](const ProfileId& id) { return Json(name_in(kProfileNames, id)); }};

constexpr as::Form<std::vector<double>> kProfileSamples = {
    [](const Node& node, std::vector<double>& table) {
      for (const Node& sample : node.items()) table.push_back(sample.number());
      if (std::ranges::all_of(table, [](double v) { return v == 0; }) || table.back() != 0)
        node.fail("must hold a value other than 0, and end with 0, such as [1, 0.7, 0.2, 0]");
    },
    [] { return as::list(as::kNumber.schema(), 2, 0, "[1, 0.7, 0.2, 0]"); }};

void own_profile_keys(Keys& keys, ProfileSpec& profile) {
  if (keys.has("table") && (keys.has("expression") || keys.has("reach")))
    keys.node().fail(
        R"(has "table" beside "expression" or "reach"; a table always ends at rho = 1)");
  keys("table", profile.table, kProfileSamples, "Even samples from rho = 0 to 1, ending with 0.",
       written_if(!profile.table.empty()));
  keys("expression", profile.expression, as::kText, "A formula in rho.",
       required("\"exp(-rho)\"", "table"));
  keys("reach", profile.reach, as::kPositive, "The rho at which the formula ends.",
       required("14", "table"));
  keys("fit", profile.is_fitted, as::kBoolean, "The table's values are fitted with the bumps.",
       written_if(profile.is_fitted));
  if (!keys.is_reading()) return;
  profile.id = kProfileId<Tabulated>;
  if (profile.is_fitted && profile.table.empty())
    keys.fail("fit", R"(needs a "table" to start from, such as [1, 0.9, 0.7, 0.4, 0.1, 0])");
}

constexpr as::Form<Radii> kRadii = {[](const Node& node, Radii& radii) {
                                      const Point pair = node.positive_pair();
                                      radii = {pair.x, pair.y, node.is_list()};
                                    },
                                    [] { return as::kPositivePair.schema(); },
                                    [](const Radii& r) {
                                      return r.elliptical ? Json::array({r.u, r.v}) : Json(r.u);
                                    }};

constexpr as::Form<KindSet> kKindList = {
    [](const Node& node, KindSet& kinds) {
      for (const Node& item : node.items()) kinds |= item.choice(kKindNames);
    },
    [] { return as::list(as::Choice(kKindNames).schema()); },
    [](const KindSet& kinds) {
      Json list = Json::array();
      for (const auto& [name, kind] : kKindNames) {
        if ((kinds & kind) != 0) list.push_back(name);
      }
      return list;
    },
};

void focal_length_key(Keys& keys, std::optional<double>& focal_length) {
  constexpr as::Form<double> kNotZero = {
      [](const Node& node, double& value) {
        value = node.number();
        if (value == 0) node.fail("must not be 0");
      },
      [] { return Json::parse(R"({"type": "number", "not": {"const": 0}})"); }};
  keys("focal_length", focal_length, kNotZero,
       "In place of amplitude, for lenslets under the first caustic; positive gathers light.");
}

Range ordered(const Node& node, double low, double high) {
  if (low > high) node.fail(fmt::format("runs from {} down to {}; put the lower first", low, high));
  return {low, high};
}

constexpr as::Form<Range> kRadiusRange = {
    [](const Node& node, Range& range) {
      const auto [low, high] = node.pair("a pair [low, high]");
      range = ordered(node, low.not_negative(),
                      high.any_number() > 1 ? high.any_number() : high.positive());
    },
    [] { return as::list(as::kNotNegative.schema(), 2, 2, "[2, 30]"); }};

constexpr as::Form<Range> kAnyRange = {
    [](const Node& node, Range& range) {
      const auto [low, high] = node.pair("a pair [low, high]");
      range = ordered(node, low.any_number(), high.any_number());
    },
    [] { return as::list(as::kNumber.schema(), 2, 2, "[-5, 5]"); }};

constexpr as::Form<Box> kTwoCorners = {
    [](const Node& node, Box& box) {
      const auto [low, high] = node.pair("two corners [[x0, y0], [x1, y1]]");
      box = {low.point(), high.point()};
    },
    [] { return as::list(as::kPoint.schema(), 2, 2, "[[0, 0], [100, 100]]"); },
    [](const Box& box) {
      return Json::array({box.low, box.high});
    }};

void bounds_keys(Keys& keys, Bounds& bounds) {
  const auto if_finite = [](Range range) { return written_if(is_finite(range.high)); };
  Box box{{bounds.x.low, bounds.y.low}, {bounds.x.high, bounds.y.high}};
  keys("radius", bounds.radius, kRadiusRange, "Low and high.", if_finite(bounds.radius));
  keys("amplitude", bounds.amplitude, kAnyRange, "Low and high.", if_finite(bounds.amplitude));
  keys("center", box, kTwoCorners, "Two corners.", if_finite(bounds.x));
  keys("conic", bounds.conic, kAnyRange, "Low and high.", if_finite(bounds.conic));
  if (!keys.has("center")) return;
  bounds.x = ordered(keys.node().required("center", ""), box.low.x, box.high.x);
  bounds.y = ordered(keys.node().required("center", ""), box.low.y, box.high.y);
}

constexpr as::Whole kCellCount{1, 8192};
constexpr as::Form<DetailSpec> kDetailCells = {
    [](const Node& node, DetailSpec& detail) {
      if (!node.is_list()) return kCellCount.read(node, detail.columns);
      const auto [columns, rows] = node.pair("a number or a pair such as [512, 384]");
      kCellCount.read(columns, detail.columns);
      kCellCount.read(rows, detail.rows);
    },
    [] {
      return as::either(kCellCount.schema(), as::list(kCellCount.schema(), 2, 2, "[512, 384]"));
    },
    [](const DetailSpec& d) {
      return d.rows > 0 ? Json::array({d.columns, d.rows}) : Json(d.columns);
    }};

void detail_keys(Keys& keys, DetailSpec& detail) {
  keys("cells", detail, kDetailCells, "On the longer side, or along x and y.", required("512"));
  keys("box", detail.box, kTwoCorners,
       "The two corners of what the cells cover; by default the mesh's.");
  keys.file("file", detail.file.name, "The amplitudes, as a result stores them.");
  if (!keys.is_reading() || !detail.box) return;
  if (!(detail.box->size().x > 0 && detail.box->size().y > 0 &&
        is_finite(detail.box->longer_side())))
    keys.fail("box", "must have its lower corner first, and an area");
}

void field_keys(Keys& keys, FieldSpec& field) {
  const bool is_own = field.profile.id == kProfileId<Tabulated>;
  keys("profile", field.profile.id, kNamedProfile, "", written_if(!is_own));
  keys.object("profile", field.profile, own_profile_keys, "A bump's cross-section.",
              written_if(is_own));
  keys("reduce", field.reduce, as::Choice(kReduceNames), "How overlapping bumps combine.");
  keys("mode", field.mode, as::Choice(kModeNames),
       "Add the field to each vertex's height, or replace it.");
  keys("offset", field.offset, as::kNumber, "The height of the plane under the bumps.");
  keys("tilt", field.tilt, as::kPoint, "That plane's slope.");
  keys("amplitude", field.amplitude, as::kNumber, "For bumps that give none.");
  focal_length_key(keys, field.focal_length);
  keys("radius", field.radius, kRadii, "For bumps that give none; a pair makes them elliptical.");
  keys("fixed", field.fixed, kKindList, "What the optimizer leaves as it is.");
  keys.object("bounds", field.bounds, bounds_keys, "What the optimizer keeps to.");
  keys.object("detail", field.detail, detail_keys,
              "A lattice of small bumps with fixed centers: a bicubic B-spline over the mesh.");
  keys("conic", field.conic, as::kNumber, "For conic caps that give none; by default 0.");
  if (keys.has("conic") && field.profile.id != kProfileId<ConicCap>)
    keys.fail("conic", R"(needs the profile "conic_cap")");
  if (keys.has("focal_length") && field.amplitude)
    keys.fail("focal_length", R"(stands in place of "amplitude"; keep one)");
}

constexpr as::Form<std::vector<BumpSpec>> kBumpList = {
    [](const Node& node, std::vector<BumpSpec>& bumps) {
      const std::vector<Node> items = node.items();
      if (items.size() > kMostBumps) node.fail(fmt::format("are more than {}", kMostBumps));
      for (const Node& item : items) {
        BumpSpec& bump = bumps.emplace_back();
        if (item.is_list()) {
          bump.center = item.point();
          continue;
        }
        if (!item.is_object()) item.fail_kind(R"(a center [x, y] or an object with "center")");
        Keys::read(item, bump, bump_keys);
      }
    },
    [] { return as::list(as::either(as::kPoint.schema(), Keys::schema(BumpSpec{}, bump_keys))); },
    nullptr};

void spreadsheet_keys(Keys& keys, Spec& spec) {
  std::optional<char> decimal_mark;
  std::optional<StatedUnits> units;
  keys.file("file", spec.bumps_source, "A spreadsheet of centers.", required("\"centers.csv\""));
  decimal_key(keys, decimal_mark);
  units_key(keys, units);
  if (!keys.is_reading()) return;
  spec.bumps = read_centers(spec.bumps_source, decimal_mark, units ? nullptr : &spec.bumps_units);
  if (units) spec.bumps_units = {units->plane, {}, units->height, {}, {}, {}};
}

void grow_keys(Keys& keys, GrowSpec& grow) {
  constexpr as::Number kShare{
      .reader = &Node::positive, .below = 1, .problem = "must be a share below 1, such as 0.1"};
  keys("count", grow.count, as::Whole{1, kMostBumps}, "The total, your own among them.",
       required("1000"));
  keys("layout", grow.layout, as::Choice(kLayoutNames),
       "Where the loss asks for them, or in an even array.");
  keys("shape", grow.elliptical, as::Choice(kShapeNames), "Of the new bumps; by default round.");
  keys("until_rmse", grow.until_rmse, as::kPositive,
       "Stop at the fewest bumps that reach this error.");
  keys("plateau", grow.plateau, kShare, "Stop once doubling the bumps gains less than this share.");
  keys("relocate", grow.relocate, as::kBoolean,
       "Let growth move those of your own bumps that are stranded.", written_if(grow.relocate));
  if (keys.is_reading() && grow.layout != Layout::kAdaptive && (grow.until_rmse || grow.plateau)) {
    keys.fail(
        "layout",
        R"(places all bumps at once, so "until_rmse" and "plateau" cannot stop it; remove one)");
  }
}

void place_keys(Keys& keys, PlaceSpec& place) {
  keys("center", place.center, as::kPoint, "Where its middle goes; by default the mesh's middle.");
  keys("angle", place.angle, as::kNumber, "Counter-clockwise.");
  keys("scale", place.scale, as::kPositive, "The factor on its widths.");
  keys("height", place.height, as::kNumber, "The factor on its heights; by default scale.");
}

void optimizer_keys(Keys& keys, OptimizerSpec& optimizer) {
  constexpr long long kLargestSeed = (1LL << 53) - 1;
  keys("learning_rate", optimizer.learning_rate, as::kPositive, "Has no unit.");
  keys("seed", optimizer.seed, as::Whole{0, kLargestSeed}, "For every random choice.");
  keys("steps", optimizer.steps, as::Whole{0, kMostSteps}, "Those of the polish among them.");
  keys("polish", optimizer.polish, as::kBoolean, "Refine with L-BFGS.");
}

void solid_keys(Keys& keys, SolidSpec& solid) {
  keys("thickness", solid.thickness, as::kPositive, "Under the lowest point.");
  keys.flags("formats",
             {{"stl", &solid.has_stl},
              {"obj", &solid.has_obj},
              {"step", &solid.has_step},
              {"3mf", &solid.has_3mf}},
             "By default stl and obj.",
             written_if(solid.has_step || solid.has_3mf || !solid.has_stl || !solid.has_obj),
             R"(is empty; list some of "stl", "obj", "3mf" and "step")");
}

void residual_keys(Keys& keys, ExportSpec& exports) {
  constexpr Names<HeightmapFormat, 2> kFormats = {
      {{"tiff", HeightmapFormat::kTiff}, {"npy", HeightmapFormat::kNpy}}};
  HeightmapFormat format = exports.residual.value_or(HeightmapFormat::kTiff);
  keys("format", format, as::Choice(kFormats), "Of its file.");
  if (keys.is_reading()) exports.residual = format;
}

void heightmap_keys(Keys& keys, HeightmapSpec& map) {
  constexpr long long kMostSamples = 16384;
  keys("format", map.format, as::Choice(kHeightmapNames), "Of its file.");
  keys("resolution", map.resolution, as::Whole{2, kMostSamples}, "Samples on the longer side.");
  keys("keep_gaps", map.keeps_gaps, as::kBoolean, "It has no height where the target has none.",
       written_if(map.keeps_gaps));
}

/// An export that has no keys of its own is switched on by `true` or by `{}`.
constexpr as::Form<bool> kExportSwitch = {
    [](const Node& node, bool& is_on) {
      if (node.is_object()) node.allow_keys({});
      is_on = node.is_object() || node.boolean();
    },
    [] { return as::either(as::kBoolean.schema(), Keys::schema<bool>({}, [](Keys&, bool&) {})); }};

void export_keys(Keys& keys, ExportSpec& exports) {
  keys.object("solid", exports.solid, solid_keys, "The closed part, and part.md.");
  keys("scene", exports.scene, kExportSwitch, "The solid, and a scene for Mitsuba 3.",
       written_if(exports.scene));
  keys("ply", exports.ply, kExportSwitch, "surface.ply", written_if(exports.ply));
  bool has_residual = false;
  keys("residual", has_residual, as::kBoolean, "", kNotWritten);
  keys.object("residual", exports, residual_keys, "The target minus the result, as a raster.",
              written_if(exports.residual.has_value()));
  if (has_residual) exports.residual = HeightmapFormat::kTiff;
  keys.object("heightmap", exports.heightmap, heightmap_keys, "The heights as a raster.");
  keys("ies", exports.ies, as::kBoolean,
       "luminaire.ies, the far field of the lamp behind the part.", written_if(exports.ies));
}

constexpr as::Form<std::vector<LossSpec>> kLossList = {
    [](const Node& node, std::vector<LossSpec>& losses) {
      for (const Node& item : node.items()) losses.push_back(read_loss(item));
    },
    [] { return as::list(loss_schema()); }, nullptr};

}  // namespace

void bump_keys(Keys& keys, BumpSpec& bump) {
  keys("center", bump.center, as::kPoint, "Its middle, in the plane.", required("[0, 0]"));
  keys("amplitude", bump.amplitude, as::kNumber, "Its height at the middle.");
  focal_length_key(keys, bump.focal_length);
  keys("radius", bump.radius, kRadii, "One number for a round bump, a pair for an elliptical one.");
  keys("angle", bump.angle, as::kNumber, "Of the first radius, counter-clockwise from +x.",
       written_if(bump.angle != 0 || (bump.radius && bump.radius->elliptical)));
  keys("fixed", bump.fixed, kKindList, "Unites with the field's list.",
       written_if(bump.fixed != 0));
  keys("conic", bump.conic, as::kNumber,
       "A conic cap's constant: 0 for a sphere, -1 for a paraboloid.");
}

void spec_keys(Keys& keys, Spec& spec) {
  std::optional<std::string> for_editors;
  int version = kFormatVersion;
  keys("$schema", for_editors, as::kText, "Where an editor finds this schema. bumpfit ignores it.");
  keys("version", version, as::Whole{1, kFormatVersion}, "Of the format.", {.has_default = false});
  keys("units", spec.units, as::kText, "Such as mm. By default, the unit that an input states.");
  keys.object("mesh", spec.mesh, mesh_keys,
              "Without a file or a grid, the first height target gives the mesh.");
  keys.object("field", spec.field, field_keys, "What all bumps share.");
  keys.object("grow", spec.grow, grow_keys, "Has bumpfit place the bumps.");
  keys.object("place", spec.place, place_keys,
              "Moves, turns and scales the whole field about its middle.", kNotWritten);
  keys.object("optimizer", spec.optimizer, optimizer_keys, "How the fit runs.");
  keys.object("export", spec.exports, export_keys, "What is written beside surface.obj.");
  keys("bumps", spec.bumps, kBumpList, "", kNotWritten);
  keys.object("bumps", spec, spreadsheet_keys, "Bumps of your own.", kNotWritten);
  keys("losses", spec.losses, kLossList, "What the surface should do.", kNotWritten);
}

}  // namespace bumpfit
