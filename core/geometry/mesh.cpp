#include "core/geometry/mesh.hpp"

#include <cmath>

#include "core/base/groups.hpp"

namespace bumpfit {

namespace {

/// This is Shirley and Chiu's concentric map, from the square within 1 of the origin.
Point onto_disc(Point p) {
  if (p == Point{}) return p;
  const bool is_wide = std::abs(p.x) > std::abs(p.y);
  const double angle = kPi / 4 * (is_wide ? p.y / p.x : p.x / p.y);
  return is_wide ? p.x * Point{std::cos(angle), std::sin(angle)}
                 : p.y * Point{std::sin(angle), std::cos(angle)};
}

}  // namespace

Mesh make_grid(const Grid& grid, Axis up, bool with_faces) {
  const auto along = [](std::size_t i, std::size_t count, double size) {
    return i + 1 == count ? size : size * static_cast<double>(i) / static_cast<double>(count - 1);
  };
  Mesh mesh;
  mesh.positions.reserve(grid.columns * grid.rows);
  mesh.corners.reserve(with_faces ? 6 * grid.columns * grid.rows : 0);
  mesh.face_starts.reserve(with_faces ? 2 * grid.columns * grid.rows : 0);
  for (std::size_t row = 0; row < grid.rows; ++row) {
    for (std::size_t column = 0; column < grid.columns; ++column) {
      Point step{along(column, grid.columns, grid.size.x), along(row, grid.rows, grid.size.y)};
      const Point centred{2 * step.x / grid.size.x - 1, 2 * step.y / grid.size.y - 1};
      if (grid.is_disc) {
        const Point bent = onto_disc(centred);
        step = {grid.size.x * (bent.x + 1) / 2, grid.size.y * (bent.y + 1) / 2};
      }
      mesh.positions.push_back(space_point(grid.origin + step, 0, up));
      if (!with_faces || row == 0 || column == 0) continue;
      const auto top_right = static_cast<Index>(row * grid.columns + column);
      const auto bottom_right = static_cast<Index>(top_right - grid.columns);
      // A disc's diagonals point outward, or the square's corners would become slivers.
      const Index turn =
          grid.is_disc && (2 * row > grid.rows) != (2 * column > grid.columns) ? 1 : 0;
      const std::array<Index, 5> c = {bottom_right - 1, bottom_right, top_right, top_right - 1,
                                      bottom_right - 1};
      mesh.add_triangle({c[turn], c[turn + 1], c[turn + 2]});
      mesh.add_triangle({c[turn], c[turn + 2], c[turn + 3]});
    }
  }
  return mesh;
}

Mesh make_mesh(std::vector<Vec3> positions, std::span<const Triangle> triangles) {
  Mesh mesh;
  mesh.positions = std::move(positions);
  for (const Triangle& t : triangles) mesh.add_triangle(t);
  return mesh;
}

Mesh bare_copy(const Mesh& mesh) {
  Mesh copy = make_mesh(mesh.positions, {});
  copy.face_starts = mesh.face_starts;
  copy.corners = mesh.corners;
  return copy;
}

std::vector<Point> plane_points(const Mesh& mesh, Axis up) {
  return mapped(mesh.positions, [up](const Vec3& p) { return plane_point(p, up); });
}

std::vector<double> heights_of(const Mesh& mesh, Axis up) {
  return mapped(mesh.positions, [up](const Vec3& p) { return p[component(up)]; });
}

std::array<Range, 3> bounds_of(std::span<const Vec3> positions) {
  std::array box = {kEmptyRange, kEmptyRange, kEmptyRange};
  for (const Vec3& p : positions) {
    for (std::size_t k = 0; k < box.size(); ++k) box[k].include(p[k]);
  }
  return box;
}

Vec3 area_normal(const Mesh& mesh, std::size_t face) {
  const std::span<const Index> corners = mesh.face(face);
  const Vec3& first = mesh.positions[corners[0]];
  Vec3 normal{};
  for (std::size_t k = 2; k < corners.size(); ++k) {
    normal =
        normal + cross(mesh.positions[corners[k - 1]] - first, mesh.positions[corners[k]] - first);
  }
  return normal;
}

}  // namespace bumpfit
