// tinyobjloader reads malformed numbers without complaint, so each is checked before it is handed
// over. Checking a face yields its indices, so faces are not handed over at all.
#include <fmt/format.h>
#include <tiny_obj_loader.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "core/base/errors.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/mesh/obj_statements.hpp"

namespace bumpfit {
namespace {

static_assert(std::is_same_v<tinyobj::real_t, double>);

/// Statements are handed over in batches, so that the file is never in memory twice.
constexpr std::size_t kBatchBytes = std::size_t{1} << 20;
constexpr std::array<std::string_view, 3> kListNames = {"vertex", "texture coordinate", "normal"};
/// These statements carry nothing that we need, and are copied to the export as they are.
constexpr auto kPassedOver = std::to_array<std::string_view>(
    {"s",        "usemtl",   "mtllib",     "l",        "p",     "vp",    "mg",   "cstype",
     "deg",      "bmat",     "step",       "curv",     "curv2", "surf",  "parm", "trim",
     "hole",     "scrv",     "sp",         "end",      "con",   "bevel", "lod",  "maplib",
     "usemap",   "ctech",    "stech",      "vc",       "vw",    "t",     "call", "csh",
     "c_interp", "d_interp", "shadow_obj", "trace_obj"});

void parse_batch(const std::string& batch, Mesh& target) {
  tinyobj::callback_t callbacks;
  callbacks.vertex_cb = [](void* mesh, double x, double y, double z, double) {
    static_cast<Mesh*>(mesh)->positions.push_back({x, y, z});
  };
  callbacks.texcoord_cb = [](void* mesh, double u, double v, double w) {
    static_cast<Mesh*>(mesh)->textures.push_back({u, v, w});
  };
  callbacks.normal_cb = [](void* mesh, double x, double y, double z) {
    static_cast<Mesh*>(mesh)->normals.push_back({x, y, z});
  };
  std::istringstream stream(batch);
  tinyobj::LoadObjWithCallback(stream, callbacks, &target);
}

class ObjReader {
 public:
  ObjReader(const std::filesystem::path& file, Mesh& mesh)
      : file_(file), mesh_(mesh), at_(mesh.source) {}

  void read() {
    while (at_.next()) {
      take_statement();
      if (batch_.size() >= kBatchBytes) flush();
    }
    flush();
    if (mesh_.positions.empty()) {
      throw InputError(file_, "has no vertices; an OBJ mesh has lines such as \"v 0 0 0\"");
    }
    if (free_form_line_ > 0 && mesh_.face_count() == 0) {
      throw InputError(file_, free_form_line_,
                       "a free-form surface is not read, and its control points do not lie on it; "
                       "export it as polygons");
    }
    for (std::size_t k = 0; k < lists_.size(); ++k) {
      if (lists_[k].highest > lists_[k].count) fail_index(k, lists_[k].highest, lists_[k].line);
    }
    for (std::vector<Index>* list : {&mesh_.corner_textures, &mesh_.corner_normals}) {
      if (!list->empty()) list->resize(mesh_.corners.size(), kNoIndex);
    }
  }

 private:
  /// A face indexes three lists. It may point ahead, so the highest index is checked at the end.
  struct List {
    long long count = 0;
    long long highest = 0;
    std::size_t line = 0;  ///< The face with the highest index is on this line.
  };

  void flush() {
    parse_batch(batch_, mesh_);
    batch_.clear();
  }

  void take_statement() {
    const std::string_view keyword = at_.keyword();
    if (keyword == "v") return take_numbers(0, 3);
    if (keyword == "f") return take_face();
    if (keyword == "vt") return take_numbers(1, 1);
    if (keyword == "vn") return take_numbers(2, 3);
    if (keyword == "g" || keyword == "o" || keyword == "usemtl" || keyword == "s")
      mesh_.run_starts.push_back(static_cast<Index>(mesh_.face_count()));
    if (keyword == "surf" && free_form_line_ == 0) free_form_line_ = at_.line();
    if (keyword == "g") return take_names(groups_);
    if (keyword == "o") return take_names(objects_);
    if (keyword.empty() || std::ranges::find(kPassedOver, keyword) != kPassedOver.end()) return;
    fail(fmt::format("{} is not an OBJ statement; if the line is a comment, start it with #",
                     in_quotes(keyword)));
  }

  void take_numbers(std::size_t list, std::size_t fewest) {
    const auto& words = at_.arguments();
    if (words.size() < fewest) {
      fail(fmt::format("a {} needs {} number{}, but this has {}", kListNames[list], fewest,
                       fewest == 1 ? "" : "s", words.size()));
    }
    batch_.append(at_.keyword());
    for (std::size_t k = 0; k < words.size(); ++k) {
      const std::string_view number = append_number(batch_, words[k]);
      // Exporters write NaN for a missing colour or normal. Only a position must be finite.
      const bool may_be_nan = list != 0 || k >= 3;
      if (parse_number(number) || (may_be_nan && lowered(number).find("nan") < 2)) continue;
      fail(fmt::format("{} is not a finite number; write numbers such as -1.5e-3, between spaces",
                       in_quotes(words[k])));
    }
    batch_.append("\n");
    constexpr std::size_t kCornersPerVertex = 4;  // In a mesh of quads, each may have a normal.
    if (std::cmp_greater(++lists_[list].count,
                         kMostVertices * (list == 0 ? 1 : kCornersPerVertex))) {
      fail(fmt::format("the mesh has more than {} vertices", kMostVertices));
    }
  }

  void take_face() {
    if (at_.arguments().size() < 3) {
      fail(fmt::format("a face needs 3 corners, but this has {}", at_.arguments().size()));
    }
    for (const std::string_view corner : at_.arguments()) take_corner(corner);
    for (const auto* names : {&groups_, &objects_}) {
      for (std::vector<Index>* faces : *names)
        faces->push_back(static_cast<Index>(mesh_.face_count()));
    }
    mesh_.end_face();
  }

  void take_corner(std::string_view corner) {
    const std::array indices = {&mesh_.corners, &mesh_.corner_textures, &mesh_.corner_normals};
    const std::size_t earlier_corners = mesh_.corners.size();
    std::string_view rest = corner;
    for (std::size_t k = 0; k == 0 || !rest.empty(); ++k) {
      const std::string_view part = rest.substr(0, rest.find('/'));
      rest.remove_prefix(std::min(part.size() + 1, rest.size()));
      if (part.empty() && k > 0 && k < lists_.size()) continue;
      const std::optional<long long> index = parse_integer(part);
      if (!index || k >= lists_.size()) {
        fail(fmt::format("{} is not a face corner such as 7, 7/2 or 7/2/3", in_quotes(corner)));
      }
      if (*index == 0 || *index < -lists_[k].count) fail_index(k, *index, at_.line());
      if (*index > lists_[k].highest) lists_[k] = {lists_[k].count, *index, at_.line()};
      indices[k]->resize(earlier_corners, kNoIndex);
      // OBJ counts from 1, or back from the latest entry if the index is negative.
      indices[k]->push_back(static_cast<Index>(*index > 0 ? *index - 1 : lists_[k].count + *index));
    }
  }

  /// A name may hold spaces, so the whole line counts as one too.
  void take_names(std::vector<std::vector<Index>*>& current) {
    current.clear();
    std::string whole;
    for (const std::string_view name : at_.arguments()) {
      current.push_back(&mesh_.groups[std::string(name)]);
      whole.append(whole.empty() ? "" : " ").append(name);
    }
    if (current.size() > 1) current.push_back(&mesh_.groups[whole]);
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw InputError(file_, at_.line(), problem);
  }

  [[noreturn]] void fail_index(std::size_t list, long long index, std::size_t line) const {
    throw InputError(file_, line,
                     fmt::format("the face uses {} {}, but the file has {}, counted from 1; "
                                 "correct the index or export the mesh again",
                                 kListNames[list], index, lists_[list].count));
  }

  const std::filesystem::path& file_;
  Mesh& mesh_;
  ObjStatements at_;
  std::string batch_;
  std::size_t free_form_line_ = 0;
  std::array<List, 3> lists_;
  std::vector<std::vector<Index>*> groups_, objects_;
};

}  // namespace

Mesh read_obj(const std::filesystem::path& file) {
  Mesh mesh;
  mesh.source = read_text(file, kMostMeshBytes);
  ObjReader(file, mesh).read();
  return mesh;
}

}  // namespace bumpfit
