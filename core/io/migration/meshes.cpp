#include <algorithm>

#include "core/geometry/orientation.hpp"
#include "core/geometry/selection.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/migration/migration.hpp"
#include "core/setup/spec.hpp"

namespace bumpfit {
namespace {

/// Version 1 took the axis round which the most of the mesh faces squarely in or out.
Axis old_cylinder_up(const Mesh& mesh) {
  constexpr double kPower = 8;
  constexpr double kClearLead = 1.05;
  Axis best = Axis::kZ;
  double most = 0;
  for (const Axis axis : {Axis::kZ, Axis::kY, Axis::kX}) {
    const Cylinder cylinder(middle_line(mesh, axis), axis);
    double round = 0;
    for (std::size_t f = 0; f < mesh.face_count(); ++f) {
      const double area = length(area_normal(mesh, f));
      if (area > 0) round += area * std::pow(outward_area(mesh, f, cylinder) / area, kPower);
    }
    if (round <= kClearLead * most) continue;
    most = round;
    best = axis;
  }
  return best;
}

class OldMesh {
 public:
  OldMesh(const OldConfig& config, Mesh mesh, bool is_target)
      : config_(config), mesh_(std::move(mesh)), is_target_(is_target) {}

  void migrate() {
    // Any open edge made a mesh a sheet.
    const bool was_closed = is_closed(mesh_) && !mended(mesh_);
    const nlohmann::json wrap = at("/mesh/wrap");
    if (is_open("up")) {
      const bool is_thin = was_closed || mesh_.face_count() == 0;
      const Axis up = wrap == "cylinder" ? old_cylinder_up(mesh_)
                      : is_thin          ? thinnest_axis(mesh_)
                                         : choose_up(mesh_, false);
      // A list of points that was its own mesh had z up, as it has now.
      if (!(is_target_ && mesh_.is_point_list))
        choose("up", name_in(kAxisNames, std::optional(up)));
    }
    if (is_open("select")) choose("select", was_closed && wrap.is_null() ? "top" : "all");
    Axis up = Axis::kZ;
    for (const auto& [name, axis] : kAxisNames) {
      if (axis && at("/mesh/up") == name) up = *axis;
    }
    if (wrap == "cylinder" && is_open("axis") && !config_.document.is_overridden("mesh.wrap")) {
      const Point middle = plane_point(middle_line(mesh_, up).point, up);
      choose("axis", {middle.x, middle.y});
    }
    list_numbered_groups();
    if ((wrap == "uv" && has_mirrored_texture()) ||
        (wrap == "cylinder" && at("/mesh/select").is_object()))
      config_.spell_out("mesh.flip", false);
    if (wrap.is_null() && would_flatten(up)) config_.spell_out("mesh.wrap", "none");
    if ((!wrap.is_null() || at("/mesh/select") != "all") && is_closed(mesh_) &&
        weld_cracks(mesh_) > 0)
      config_.spell_out("mesh.weld", 0);
  }

 private:
  [[nodiscard]] nlohmann::json at(const std::string& path) const {
    const nlohmann::json::json_pointer pointer(path);
    const nlohmann::json& root = config_.document.root;
    return root.contains(pointer) ? root[pointer] : nlohmann::json();
  }

  /// Returns whether the file left a key to the program. The command line asks today's program.
  [[nodiscard]] bool is_open(const std::string& key) const {
    const nlohmann::json value = at("/mesh/" + key);
    return (value.is_null() || value == "auto") && !config_.document.is_overridden("mesh." + key);
  }

  void choose(const std::string& key, const nlohmann::json& value) const {
    nlohmann::json& keys = config_.document.root["mesh"];
    keys[key] = value;
    if (keys["chosen"].is_null() || keys["chosen"].is_array()) keys["chosen"].push_back(key);
  }

  /// The first release ended a group's name at a #.
  void list_numbered_groups() const {
    const nlohmann::json name = at("/mesh/select/group");
    if (!name.is_string() || mesh_.groups.contains(name.get<std::string>())) return;
    std::vector<std::string> names;
    for (const auto& group : mesh_.groups) {
      if (group.first.starts_with(name.get<std::string>() + "#")) names.push_back(group.first);
    }
    if (!names.empty()) config_.document.root["mesh"]["select"]["group"] = names;
  }

  [[nodiscard]] bool has_mirrored_texture() const {
    if (mesh_.corner_textures.empty()) return false;
    const double sign = winding_sign(mesh_);
    for (std::size_t f = 0; f < mesh_.face_count(); ++f) {
      const auto corners =
          std::span(mesh_.corner_textures).subspan(mesh_.face_starts[f], mesh_.face(f).size());
      if (std::ranges::count(corners, kNoIndex) > 0) continue;
      double area = 0;
      for (std::size_t k = 0; k < corners.size(); ++k)
        area +=
            cross(mesh_.textures[corners[k]], mesh_.textures[corners[(k + 1) % corners.size()]])[2];
      if (sign * area < 0) return true;
    }
    return false;
  }

  [[nodiscard]] bool would_flatten(Axis up) const {
    bool has_relief = false;
    bool is_own_target = is_target_;
    for (std::size_t k = 0; k < at("/losses").size(); ++k) {
      const std::string loss = "/losses/" + std::to_string(k);
      has_relief = has_relief || at(loss + "/type") == "relief";
      is_own_target = is_own_target || at(loss + "/target") == at("/mesh/file");
    }
    const bool replaces = at("/field/mode") == "replace";
    if (replaces && at("/mesh/select") == "all" && is_closed(mesh_)) return true;
    if (!has_relief && (!replaces || is_own_target)) return false;
    const bool is_top = at("/mesh/select") == "top" || at("/mesh/select") == "visible";
    return is_curved(
        mesh_,
        is_top ? upward_faces(mesh_, up, is_closed(mesh_)) : std::vector(mesh_.face_count(), true),
        up);
  }

  const OldConfig& config_;
  Mesh mesh_;
  bool is_target_;  ///< The config names no mesh, so its target is one.
};

}  // namespace

void migrate_meshes(const OldConfig& config) {
  const nlohmann::json keys = config.document.root.value("mesh", nlohmann::json::object());
  if (!keys.is_object() || keys.contains("grid")) return;
  const bool is_target = !keys.contains("file");
  const auto file = config.file(is_target ? "losses.0.target" : "mesh.file");
  if (!file || (is_target && !is_mesh_file(*file))) return;
  try {
    Notes unseen;
    OldMesh(config, read_mesh(*file, unseen), is_target).migrate();
  } catch (const InputError&) {
    // A list of points may need the config's keys, and any other fault is reported with the job.
    return;
  }
}

}  // namespace bumpfit
