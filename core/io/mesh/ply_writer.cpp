#include <algorithm>
#include <cmath>

#include "core/io/files/binary.hpp"
#include "core/io/mesh/formats.hpp"
#include "core/io/mesh/obj_statements.hpp"

namespace bumpfit {
namespace {

/// Returns no colours unless every vertex has one.
std::vector<Vec3> colours_of(const Mesh& mesh) {
  std::vector<Vec3> colours;
  for (ObjStatements at(mesh.source); at.next();) {
    if (at.keyword() != "v") continue;
    if (at.arguments().size() < 6) return {};
    Vec3& colour = colours.emplace_back();
    for (std::size_t k = 0; k < 3; ++k) colour[k] = parse_number(at.arguments()[3 + k]).value_or(0);
  }
  return colours;
}

}  // namespace

void write_ply(const Mesh& mesh, OutputFile& out) {
  const std::vector<Vec3> colours = colours_of(mesh);
  // Colours run to 1 or to 255, and the first kind may overshoot a little.
  constexpr double kLeastByteColour = 2;
  const bool are_bytes = std::ranges::any_of(
      colours, [](const Vec3& c) { return std::ranges::max(c) >= kLeastByteColour; });
  bool has_large_face = false;
  for (std::size_t f = 0; f < mesh.face_count(); ++f)
    has_large_face = has_large_face || mesh.face(f).size() > UINT8_MAX;
  out.write(fmt::format(
      "ply\nformat binary_little_endian 1.0\nelement vertex {}\n"
      "property double x\nproperty double y\nproperty double z\n{}"
      "element face {}\nproperty list {} int vertex_indices\nend_header\n",
      mesh.positions.size(),
      colours.empty() ? "" : "property uchar red\nproperty uchar green\nproperty uchar blue\n",
      mesh.face_count(), has_large_face ? "int" : "uchar"));
  for (std::size_t i = 0; i < mesh.positions.size(); ++i) {
    out.write(bytes_of(mesh.positions[i]));
    if (colours.empty()) continue;
    for (const double channel : colours[i])
      out.write(bytes_of(static_cast<std::uint8_t>(
          std::lround(std::clamp(channel * (are_bytes ? 1 : 255), 0.0, 255.0)))));
  }
  for (std::size_t f = 0; f < mesh.face_count(); ++f) {
    out.write(bytes_of(mesh.face(f).size()).substr(0, has_large_face ? 4 : 1));
    for (const Index corner : mesh.face(f)) out.write(bytes_of(corner));
  }
}

}  // namespace bumpfit
