// tinyobjloader parses; it reads malformed numbers and indices without complaint, so each
// statement is checked and cleaned here before it is handed over.
#include "core/mesh/obj_reader.hpp"

#include <fmt/format.h>
#include <tiny_obj_loader.h>

#include <algorithm>
#include <sstream>

#include "core/mesh/obj_statements.hpp"
#include "core/support/errors.hpp"
#include "core/support/input_file.hpp"

namespace bumpfit {
namespace {

static_assert(std::is_same_v<tinyobj::real_t, double>);

constexpr std::size_t kBatchBytes = std::size_t{1} << 20;
constexpr std::array<std::string_view, 3> kListNames = {"vertex", "texture coordinate", "normal"};
/// Statements that carry nothing we need, and are copied to the export as they are.
constexpr auto kPassedOver = std::to_array<std::string_view>(
    {"s",        "usemtl",   "mtllib",     "l",        "p",     "vp",    "mg",   "cstype",
     "deg",      "bmat",     "step",       "curv",     "curv2", "surf",  "parm", "trim",
     "hole",     "scrv",     "sp",         "end",      "con",   "bevel", "lod",  "maplib",
     "usemap",   "ctech",    "stech",      "vc",       "vw",    "t",     "call", "csh",
     "c_interp", "d_interp", "shadow_obj", "trace_obj"});

/// OBJ counts from 1, and from the end so far if negative; 0 stands for none.
Index resolved(int index, std::size_t count) {
  return index == 0 ? kNoIndex : static_cast<Index>(index > 0 ? index - 1 : count + index);
}

void set_corner(std::vector<Index>& list, std::size_t corner, Index value) {
  if (value == kNoIndex) return;
  list.resize(corner, kNoIndex);
  list.push_back(value);
}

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
  callbacks.index_cb = [](void* data, tinyobj::index_t* indices, int count) {
    Mesh& mesh = *static_cast<Mesh*>(data);
    for (const tinyobj::index_t& index : std::span(indices, count)) {
      const std::size_t corner = mesh.corners.size();
      mesh.corners.push_back(resolved(index.vertex_index, mesh.positions.size()));
      set_corner(mesh.corner_textures, corner,
                 resolved(index.texcoord_index, mesh.textures.size()));
      set_corner(mesh.corner_normals, corner, resolved(index.normal_index, mesh.normals.size()));
    }
    mesh.end_face();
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
    for (std::size_t k = 0; k < lists_.size(); ++k) {
      if (lists_[k].highest > lists_[k].count) fail_index(k, lists_[k].highest, lists_[k].line);
    }
    for (std::vector<Index>* list : {&mesh_.corner_textures, &mesh_.corner_normals}) {
      if (!list->empty()) list->resize(mesh_.corners.size(), kNoIndex);
    }
  }

 private:
  /// One of the three lists that a face indexes. It may point ahead, so that is checked last.
  struct List {
    long long count = 0;
    long long highest = 0;
    std::size_t line = 0;  ///< of the face with the highest index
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
    if (++lists_[list].count > 4 * static_cast<long long>(kMostVertices) ||
        lists_[0].count > static_cast<long long>(kMostVertices)) {
      fail(fmt::format("the mesh has more than {} vertices", kMostVertices));
    }
  }

  void take_face() {
    if (at_.arguments().size() < 3) {
      fail(fmt::format("a face needs 3 corners, but this has {}", at_.arguments().size()));
    }
    batch_.append("f");
    for (const std::string_view corner : at_.arguments()) {
      check_corner(corner);
      batch_.append(" ").append(corner.substr(0, corner.find_last_not_of('/') + 1));
    }
    batch_.append("\n");
    for (const auto* names : {&groups_, &objects_}) {
      for (std::vector<Index>* faces : *names) faces->push_back(faces_);
    }
    ++faces_;
  }

  void check_corner(std::string_view corner) {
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
  std::array<List, 3> lists_;
  Index faces_ = 0;
  std::vector<std::vector<Index>*> groups_, objects_;
};

}  // namespace

Mesh read_obj(const std::filesystem::path& file) {
  return parse_obj(read_text(file, kMostMeshBytes), file);
}

Mesh parse_obj(std::string text, const std::filesystem::path& file) {
  Mesh mesh;
  mesh.source = std::move(text);
  ObjReader(file, mesh).read();
  return mesh;
}

}  // namespace bumpfit
