#include <utility>

#include "core/io/mesh/mesh_file.hpp"
#include "core/io/mesh/obj_statements.hpp"

namespace bumpfit {
namespace {

/// Writes all of a `v` line. The extras are a weight or a colour.
void write_vertex(const Vec3& p, std::span<const double> extras, OutputFile& out) {
  out.print(FMT_COMPILE("v {} {} {}"), p[0], p[1], p[2]);
  for (const double extra : extras) out.print(FMT_COMPILE(" {}"), extra);
  out.write("\n");
}

void write_textures(std::span<const Vec3> textures, OutputFile& out) {
  for (const Vec3& t : textures) {
    out.print(FMT_COMPILE("vt {} {}"), t[0], t[1]);
    if (t[2] != 0) out.print(FMT_COMPILE(" {}"), t[2]);
    out.write("\n");
  }
}

void write_normals(const Mesh& mesh, OutputFile& out) {
  for (const Vec3& n : mesh.normals) {
    out.print(FMT_COMPILE("vn {} {} {}\n"), static_cast<float>(n[0]), static_cast<float>(n[1]),
              static_cast<float>(n[2]));
  }
}

void write_face(const Mesh& mesh, std::size_t face, OutputFile& out) {
  out.write("f");
  for (Index k = mesh.face_starts[face]; k < mesh.face_starts[face + 1]; ++k) {
    const Index texture = mesh.corner_textures.empty() ? kNoIndex : mesh.corner_textures[k];
    const Index normal = mesh.corner_normals.empty() ? kNoIndex : mesh.corner_normals[k];
    out.print(FMT_COMPILE(" {}"), mesh.corners[k] + 1);
    if (texture != kNoIndex) out.print(FMT_COMPILE("/{}"), texture + 1);
    if (normal != kNoIndex)
      out.print(FMT_COMPILE("{}/{}"), texture == kNoIndex ? "/" : "", normal + 1);
  }
}

/// Refinement appends vertices that early faces use, so a refined mesh has all its vertices
/// written where the first one stood.
class SourceEditor {
 public:
  SourceEditor(const Mesh& mesh, const std::vector<bool>& moved, std::optional<Axis> up,
               OutputFile& out)
      : mesh_(mesh), moved_(moved), up_(up), out_(out), refined_(!mesh.parents.empty()) {}

  void write() {
    std::size_t vertices = 0;
    std::size_t textures = 0;
    for (ObjStatements at(mesh_.source); at.next();) {
      const std::string_view keyword = at.keyword();
      if (keyword == "v" || keyword == "vt") {
        if (!refined_) write_numbers(at, vertices);
        if (refined_ && vertices + textures == 0) write_refined_lists();
        ++(keyword == "v" ? vertices : textures);
      } else if (keyword == "vn") {
        write_normals_once();
      } else if (keyword == "f" && (refined_ || !mesh_.corner_normals.empty())) {
        write_normals_once();
        write_faces(at);
      } else if (refined_ && (keyword == "l" || keyword == "p")) {
        write_with_absolute_indices(at, {vertices, textures});
      } else {
        out_.write(at.raw());
        out_.write("\n");
      }
    }
  }

 private:
  void end_line(const ObjStatements& at) {
    if (!at.comment().empty()) out_.print(FMT_COMPILE(" {}"), at.comment());
    out_.write("\n");
  }

  void write_numbers(const ObjStatements& at, std::size_t vertex) {
    line_ = at.keyword();
    for (std::size_t k = 0; k < at.arguments().size(); ++k) {
      if (at.keyword() == "v" && (up_ ? k == component(*up_) : k < 3) && moved_[vertex]) {
        fmt::format_to(std::back_inserter(line_), FMT_COMPILE(" {}"), mesh_.positions[vertex][k]);
      } else {
        append_number(line_, at.arguments()[k]);
      }
    }
    out_.write(line_);
    end_line(at);
  }

  void write_refined_lists() {
    std::vector<std::vector<double>> extras;  // Each vertex may have a weight or a colour.
    std::size_t textures = 0;
    for (ObjStatements at(mesh_.source); at.next();) {
      if (at.keyword() != "v") continue;
      write_numbers(at, extras.size());
      extras.emplace_back();
      for (std::size_t k = 3; k < at.arguments().size(); ++k) {
        extras.back().push_back(parse_number(append_number(line_, at.arguments()[k])).value_or(0));
      }
    }
    for (const auto& [a, b] : mesh_.parents) {
      std::vector<double> mean(extras[a].size() == extras[b].size() ? extras[a].size() : 0);
      for (std::size_t k = 0; k < mean.size(); ++k) mean[k] = (extras[a][k] + extras[b][k]) / 2;
      write_vertex(mesh_.positions[extras.size()], mean, out_);
      extras.push_back(std::move(mean));
    }
    for (ObjStatements at(mesh_.source); at.next();) {
      if (at.keyword() == "vt") write_numbers(at, textures++);
    }
    write_textures(std::span(mesh_.textures).subspan(textures), out_);
  }

  void write_normals_once() {
    if (!std::exchange(wrote_normals_, true)) write_normals(mesh_, out_);
  }

  /// Writes all the faces that were cut from the next source face.
  void write_faces(const ObjStatements& at) {
    do {
      write_face(mesh_, face_++, out_);
      end_line(at);
    } while (refined_ && face_ < mesh_.face_count() &&
             mesh_.source_faces[face_] == mesh_.source_faces[face_ - 1]);
  }

  void write_with_absolute_indices(const ObjStatements& at, std::array<std::size_t, 2> counts) {
    out_.write(at.keyword());
    for (const std::string_view word : at.arguments()) {
      const std::size_t slash = std::min(word.find('/'), word.size());
      const std::array parts = {word.substr(0, slash),
                                word.substr(std::min(slash + 1, word.size()))};
      for (std::size_t k = 0; k < parts.size() && !parts[k].empty(); ++k) {
        out_.write(k == 0 ? " " : "/");
        const long long index = parse_integer(parts[k]).value_or(0);
        index < 0 ? out_.print(FMT_COMPILE("{}"), counts[k] + index + 1) : out_.write(parts[k]);
      }
    }
    end_line(at);
  }

  const Mesh& mesh_;
  const std::vector<bool>& moved_;
  std::optional<Axis> up_;
  OutputFile& out_;
  bool refined_;
  bool wrote_normals_ = false;
  std::size_t face_ = 0;
  std::string line_;
};

}  // namespace

void write_obj(const Mesh& mesh, const std::vector<bool>& moved, std::optional<Axis> up,
               OutputFile& out) {
  if (!mesh.source.empty()) return SourceEditor(mesh, moved, up, out).write();
  std::vector<Vec3> colours = mesh.colours;
  if (!colours.empty()) {
    for (const auto& [a, b] : mesh.parents) colours.push_back(0.5 * (colours[a] + colours[b]));
  }
  for (std::size_t i = 0; i < mesh.positions.size(); ++i)
    write_vertex(mesh.positions[i], colours.empty() ? std::span<double>() : colours[i], out);
  write_textures(mesh.textures, out);
  write_normals(mesh, out);
  for (std::size_t face = 0; face < mesh.face_count(); ++face) {
    write_face(mesh, face, out);
    out.write("\n");
  }
}

}  // namespace bumpfit
