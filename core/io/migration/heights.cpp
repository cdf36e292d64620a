// Version 1 ignored most units, gap markers and stray points, and stretched what had no place.
#include <algorithm>

#include "core/base/groups.hpp"
#include "core/base/keys.hpp"
#include "core/base/unit_names.hpp"
#include "core/geometry/cloud.hpp"
#include "core/geometry/gap_markers.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/text_cells.hpp"
#include "core/io/files/unsettled.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/migration/migration.hpp"
#include "core/io/raster/gdal_formats.hpp"
#include "core/io/raster/raster_file.hpp"
#include "core/losses/placement.hpp"
#include "core/setup/mesh_layout.hpp"

namespace bumpfit {
namespace {

/// Version 1 knew a table of points only by its extension, or by bare names for x and y.
bool was_point_list(const std::filesystem::path& file) {
  if (extension_of(file) == ".xyz" || extension_of(file) == ".pts") return true;
  const std::string head = first_text(file);
  for (const Line& line : content_lines(head)) {
    for (const char delimiter : {',', ';', '\t', '|', ' '}) {
      const auto names = mapped(split_cells(line.text, delimiter), [](std::string_view cell) {
        return lowered(trimmed(cell.substr(0, cell.find_first_of("(["))));
      });
      const auto has = [&](const char* name) { return std::ranges::count(names, name) > 0; };
      if ((has("x") || has("easting") || has("east")) &&
          (has("y") || has("northing") || has("north")))
        return true;
    }
  }
  return false;
}

bool boxes_overlap(const Box& a, const Box& b) {
  return a.low.x < b.high.x && b.low.x < a.high.x && a.low.y < b.high.y && b.low.y < a.high.y;
}

bool has_gap_markers(const auto& values) {
  const GapMarkers markers = find_gap_markers(values);
  return !markers.certain.empty() || !markers.doubtful.empty();
}

class OldHeights {
 public:
  explicit OldHeights(const OldConfig& config) : config_(config), root_(config.document.root) {}

  void migrate() {
    step([&] { migrate_centers(); });
    step([&] { migrate_mesh(); });
    for (std::size_t k = 0;
         root_.contains("losses") && root_["losses"].is_array() && k < root_["losses"].size();
         ++k) {
      entry_ = &root_["losses"][k];
      key_ = "losses." + std::to_string(k);
      if (entry_->is_object()) step([&] { migrate_loss(); });
    }
  }

 private:
  /// Whatever is wrong with the config or its files is named when they are read for the job.
  template <class Action>
  static void step(const Action& action) {
    try {
      action();
    } catch (const InputError&) {
      return;
    }
  }

  [[nodiscard]] std::optional<char> decimal_mark(const char* holder) const {
    const auto mark = Node(config_.document).required(holder, "").find("decimal");
    return mark ? std::optional(mark->choice(kDecimalNames)) : std::nullopt;
  }

  /// Tells whether these units convert a length, or give one to a result that had none. A config
  /// without the key may take the first that is stated, since its numbers stay the same.
  bool changes_job(const StatedUnits& stated) {
    if (const auto symbol = Node(config_.document).find("units")) {
      job_ = metres_in(symbol->text());
    } else if (!job_) {
      job_ = stated.plane ? stated.plane : stated.height;
    }
    return std::ranges::any_of(std::array{stated.plane, stated.height},
                               [&](std::optional<double> unit) {
                                 return unit && !(job_ && unit_factor(*unit, *job_) == 1);
                               });
  }

  /// The reader of a list has already brought its y into the unit of its x.
  bool changes_job(const Mesh& mesh, const std::filesystem::path& file, std::optional<char> mark) {
    return mesh.units.is_in_degrees || changes_job(mesh.units) ||
           (mesh.is_point_list && mesh.units.plane &&
            mesh.positions != read_point_list(file, notes_, mark, StatedUnits{}).positions);
  }

  void migrate_centers() const {
    const auto file = config_.file("bumps.file");
    if (!file) return;
    try {
      CenterUnits units;
      const auto bumps = read_centers(*file, decimal_mark("bumps"), &units);
      if (!units.x && !units.y && !units.amplitude && !units.radius && !units.radius2 &&
          !units.focal_length &&
          std::ranges::equal(bumps, read_centers(*file, decimal_mark("bumps")), {},
                             &BumpSpec::angle, &BumpSpec::angle))
        return;
    } catch (const UnsettledError&) {  // NOLINT(bugprone-empty-catch): the key below settles it
    }
    config_.spell_out("bumps.units", "");
  }

  void migrate_mesh() {
    const auto file = config_.file("mesh.file");
    if (!file || !is_point_list(*file)) return;
    try {
      const std::optional<char> mark = decimal_mark("mesh");
      if (!changes_job(read_point_list(*file, notes_, mark), *file, mark)) return;
    } catch (const UnsettledError&) {  // NOLINT(bugprone-empty-catch): the key below settles it
    }
    config_.spell_out("mesh.units", "");
  }

  void set(const char* key, const nlohmann::json& value) const {
    config_.spell_out(key_ + "." + key, value);
  }

  void stretch(const char* what) const {
    nlohmann::json& list = (*entry_)["stretch"];
    if (list.is_null() || (list.is_array() && std::ranges::count(list, nlohmann::json(what)) == 0))
      list.push_back(what);
  }

  [[nodiscard]] Node node() const { return {config_.document, *entry_, key_}; }
  [[nodiscard]] RasterOptions options() const {
    return read_loss(node()).settings->input_options();
  }

  void migrate_loss() {
    const auto file = config_.file(key_ + ".target");
    if (!file) return;
    const nlohmann::json type = entry_->value("type", nlohmann::json());
    if (type == "normals") {
      const Pixels pixels = read_picture(*file, {.uses_profile = false});
      migrate_place({pixels.columns, pixels.rows, {}});
    }
    if (type != "height") return;
    if (!options().layout && is_point_list(*file) && !was_point_list(*file))
      set("layout", "matrix");
    // Each round settles one of the four settings.
    constexpr int kRounds = 5;
    for (int round = 0; round < kRounds; ++round) {
      try {
        const std::optional<TableLayout> layout = options().layout;
        const bool is_mesh = layout ? layout == TableLayout::kPoints : is_mesh_file(*file);
        return is_mesh ? migrate_cloud(*file) : migrate_raster(*file);
      } catch (const UnsettledError& error) {
        if (error.setting == Setting::kLayout) set("layout", "matrix");
        if (error.setting == Setting::kUnits) set("units", "");
        if (error.setting == Setting::kSpacing) stretch("target");
        if (error.setting == Setting::kBand)
          set("band", first_bytes(*file).starts_with("\x89PNG") ? nlohmann::json("grey")
                                                                : nlohmann::json(1));
      }
    }
  }

  void migrate_cloud(const std::filesystem::path& file) {
    const RasterOptions keys = options();
    const Mesh mesh = keys.layout || is_point_list(file)
                          ? read_point_list(file, notes_, keys.decimal_mark, keys.units)
                          : read_mesh(file, notes_);
    if (changes_job(mesh, file, keys.decimal_mark)) set("units", "");
    if (const auto mask = read_mask(); mask && mask->placement) stretch("mask");
    if (mesh.face_count() > 0) return;
    const nlohmann::json::json_pointer up("/mesh/up");
    for (const auto& [name, axis] : kAxisNames) {
      const bool is_known = root_.contains(up) && root_[up] != "auto";
      if (!axis || (is_known ? root_[up] != name : mesh.is_point_list && axis != Axis::kZ))
        continue;
      if (has_gap_markers(heights_of(mesh, *axis))) set("nodata", nlohmann::json::array());
      if (!far_points(plane_points(mesh, *axis)).empty()) set("keep_strays", true);
    }
  }

  void migrate_raster(const std::filesystem::path& file) {
    Raster raster = read_raster(file, options(), notes_);
    if (!options().layout && !first_text(file).empty()) {
      // Rows of empty cells at either end were missing heights.
      RasterOptions whole = options();
      whole.layout = TableLayout::kMatrix;
      if (Raster old = read_raster(file, whole, notes_); old.rows != raster.rows) {
        set("layout", "matrix");
        raster = std::move(old);
      }
    }
    const StatedUnits& units = raster.metadata.units;
    if (changes_job(units) || (raster.metadata.ground && !units.is_in_degrees)) set("units", "");
    if (has_gap_markers(raster)) set("nodata", nlohmann::json::array());
    if (raster.metadata.lacks_origin) {
      // ImageJ's calibration of the values was not read.
      if (raster.metadata.scale) set("scale", 1);
      if (raster.metadata.offset) set("offset", 0);
      stretch("target");
      raster.placement = std::nullopt;
    }
    migrate_place(std::move(raster));
  }

  std::optional<Raster> read_mask() {
    const auto file = config_.file(key_ + ".mask");
    if (!file) return std::nullopt;
    return read_raster(*file, plain_matrix(options().decimal_mark), notes_);
  }

  void migrate_place(Raster raster) {
    if (const auto mask = read_mask()) {
      const Point cells = box_of(raster, {{}, {1, 1}}).size();
      const bool is_same = mask->columns == raster.columns && mask->rows == raster.rows;
      const bool lies_alike = raster.placement
                                  ? mask->placement == raster.placement &&
                                        mask->metadata.frame.system == raster.metadata.frame.system
                                  : !entry_->contains("origin");
      if (mask->placement
              ? !is_same || !lies_alike
              : !has_proportions(*mask, cells) && !has_proportions(*mask, cells + Point{1, 1}))
        stretch("mask");
    }
    PlacementKeys keys;
    Keys::read_part(node(), keys);
    const std::optional<Placement> on_map = raster.placement;
    const bool is_in_degrees = raster.metadata.units.is_in_degrees;
    if (is_in_degrees) {
      if (!degrees_) degrees_ = {"", on_map.value().origin, raster.metadata.ground.value()};
      raster.placement = degrees_->to_plane(on_map.value());
    }
    if (!implied_) {
      const Grid grid = keys.implied_grid(raster);
      implied_ = {grid.origin, grid.origin + grid.size};
    }
    if (!keys.stretches_target && !(keys.spacing && keys.origin))
      migrate_guesses(raster, on_map, keys);
    // Maps in different systems lay where their bare coordinates put them.
    const std::string& system = raster.metadata.frame.system;
    if (system.empty()) return;
    if (!first_map_) first_map_ = raster.metadata;
    if (is_in_degrees == first_map_->units.is_in_degrees &&
        (is_in_degrees || is_same_system(system, first_map_->frame.system)))
      return;
    set_place(raster.placement.value());
  }

  void set_place(const Placement& placement) const {
    set("origin", {placement.origin.x, placement.origin.y});
    set("spacing", {placement.spacing.x, placement.spacing.y});
  }

  /// The first release knew no degrees and no world files, and the second told so by the mesh.
  void migrate_guesses(const Raster& raster, const std::optional<Placement>& on_map,
                       const PlacementKeys& keys) {
    if (!raster.placement) {
      if (!keys.spacing && !has_proportions(raster, mesh_box().size())) stretch("target");
      return;
    }
    const bool is_in_degrees = raster.metadata.units.is_in_degrees;
    if (!is_in_degrees && !raster.metadata.is_placed_by_sidecar) return;
    const Box mesh = mesh_box();
    const auto box_with = [&](const Placement& own) {
      return box_of(raster, {keys.origin.value_or(own.origin), keys.spacing.value_or(own.spacing)});
    };
    const Box box = box_with(*raster.placement);
    if (coincide(mesh, box)) return;
    if (!is_in_degrees) {
      if (!boxes_overlap(mesh, box) || coincide(mesh, box_with({{}, {1, 1}}))) stretch("target");
      return;
    }
    const Box degrees = box_with(on_map.value());
    const double halfway = std::sqrt(degrees.longer_side() * box.longer_side());
    if (coincide(mesh, degrees) ||
        (!keys.spacing && boxes_overlap(mesh, degrees) && mesh.longer_side() <= halfway))
      set_place(on_map.value());
  }

  /// Returns the box of the mesh, or of its chart.
  Box mesh_box() {
    if (mesh_box_) return *mesh_box_;
    if (!root_.contains("mesh") ||
        !(root_["mesh"].contains("file") || root_["mesh"].contains("grid")))
      return implied_.value();
    nlohmann::json mesh = root_["mesh"];
    if (mesh.contains("file"))
      mesh["file"] = Node(config_.document, root_["mesh"]["file"], "mesh.file").input();
    mesh.erase("refine");
    Spec spec = parse_config(Document(nlohmann::json::object({{"mesh", mesh}})));
    if (const auto& grid = spec.mesh.grid; grid && !spec.mesh.wrap)
      return {grid->origin, grid->origin + grid->size};
    read_inputs(spec, notes_);
    spec = with_chosen_mesh(std::move(spec), notes_);
    auto data = std::exchange(spec.mesh.file.data, {});
    return *(mesh_box_ = lay_out_mesh(spec, std::move(data), Purpose::kVerify, notes_).domain.box);
  }

  const OldConfig& config_;
  nlohmann::json& root_;
  nlohmann::json* entry_ = nullptr;  ///< This is the loss at hand, and `key_` is its place.
  std::string key_;
  Notes notes_;
  std::optional<double> job_;  ///< This is the length of the job's unit.
  std::optional<Box> mesh_box_, implied_;
  std::optional<MapFrame> degrees_;
  std::optional<RasterMetadata> first_map_;
};

}  // namespace

void migrate_heights(const OldConfig& config) { OldHeights(config).migrate(); }

}  // namespace bumpfit
