// A polygon mesh or point cloud, with what is needed to write its OBJ back.
#pragma once

#include <array>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/base/point.hpp"
#include "core/base/units.hpp"

namespace bumpfit {

using Vec3 = std::array<double, 3>;

inline constexpr Index kNoIndex = std::numeric_limits<Index>::max();
inline constexpr std::size_t kMostVertices = std::size_t{1} << 28;

enum class Axis { kX, kY, kZ };

inline std::size_t component(Axis axis) { return static_cast<std::size_t>(axis); }

/// The plane's coordinates are (x, y) under z, (x, -z) under y and (y, z) under x.
inline Point plane_point(const Vec3& p, Axis up) {
  return up == Axis::kZ   ? Point{p[0], p[1]}
         : up == Axis::kY ? Point{p[0], -p[2]}
                          : Point{p[1], p[2]};
}

inline Vec3 space_point(Point p, double height, Axis up) {
  return up == Axis::kZ   ? Vec3{p.x, p.y, height}
         : up == Axis::kY ? Vec3{p.x, height, 0 - p.y}
                          : Vec3{height, p.x, p.y};
}

inline Vec3 operator+(const Vec3& a, const Vec3& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
inline Vec3 operator-(const Vec3& a, const Vec3& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
inline Vec3 operator*(double factor, const Vec3& a) {
  return {factor * a[0], factor * a[1], factor * a[2]};
}
inline double dot(const Vec3& a, const Vec3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline double length(const Vec3& a) { return square_root(dot(a, a)); }

inline Vec3 unit(const Vec3& a) { return 1 / length(a) * a; }
inline Vec3 unit_or(const Vec3& a, const Vec3& if_zero) {
  return length(a) > 0 ? unit(a) : if_zero;
}

/// These convert from the mesh's coordinates to plane x, plane y and height, and back.
inline Vec3 upright(const Vec3& p, Axis up) {
  return {plane_point(p, up).x, plane_point(p, up).y, p[component(up)]};
}
inline Vec3 from_upright(const Vec3& p, Axis up) { return space_point({p[0], p[1]}, p[2], up); }

struct Mesh {
  std::vector<Vec3> positions;
  std::vector<Index> face_starts{0};  ///< Face f has the corners face_starts[f .. f + 1).
  std::vector<Index> corners;         ///< It gives the vertex at each corner.

  std::vector<Vec3> textures, normals;
  /// These hold an index for each corner, or kNoIndex. They are empty if no corner has one.
  std::vector<Index> corner_textures, corner_normals;
  std::map<std::string, std::vector<Index>> groups;  ///< It lists each OBJ group's faces.
  /// The group or the material may change at each of these faces, and at no other.
  std::vector<Index> run_starts;

  std::string source;          ///< Only an OBJ has this text, which its export edits.
  std::vector<Vec3> colours;   ///< A PLY gives RGB from 0 to 1 for each vertex that it held.
  bool is_point_list = false;  ///< It came from a table, whose third coordinate is the height.
  StatedUnits units;

  // Refinement fills these, and appends to the vertices and texture coordinates.
  std::vector<Index> source_faces;            ///< Each face was cut from this one.
  std::vector<std::array<Index, 2>> parents;  ///< Each new vertex halves this edge.

  [[nodiscard]] std::size_t face_count() const { return face_starts.size() - 1; }
  [[nodiscard]] std::span<const Index> face(std::size_t f) const {
    return std::span(corners).subspan(face_starts[f], face_starts[f + 1] - face_starts[f]);
  }
  void end_face() { face_starts.push_back(static_cast<Index>(corners.size())); }
  void add_triangle(const Triangle& t) {
    corners.insert(corners.end(), t.begin(), t.end());
    end_face();
  }
};

struct Grid {
  Point size;
  Point origin;
  std::size_t columns = 0;
  std::size_t rows = 0;
  bool is_disc = false;
};

/// Returns triangles at height 0, facing up. x varies fastest, then y, both rising. A disc is the
/// same grid with each square ring bent to an ellipse, which keeps the cells' areas even.
Mesh make_grid(const Grid& grid, Axis up, bool with_faces = true);

/// Returns a mesh of these triangles.
Mesh make_mesh(std::vector<Vec3> positions, std::span<const Triangle> triangles);
/// Returns only the positions and the faces.
Mesh bare_copy(const Mesh& mesh);

/// These two split each vertex into its place in the plane and its height.
std::vector<Point> plane_points(const Mesh& mesh, Axis up);
std::vector<double> heights_of(const Mesh& mesh, Axis up);
/// Returns the range of the positions along each axis.
std::array<Range, 3> bounds_of(std::span<const Vec3> positions);

/// Returns the face's normal, as long as twice its area.
Vec3 area_normal(const Mesh& mesh, std::size_t face);

}  // namespace bumpfit
