#include "core/mesh/mesh.hpp"

namespace bumpfit {

Mesh make_grid(const Grid& grid, Axis up) {
  const auto along = [](std::size_t i, std::size_t count, double size) {
    return i + 1 == count ? size : size * static_cast<double>(i) / static_cast<double>(count - 1);
  };
  Mesh mesh;
  mesh.positions.reserve(grid.columns * grid.rows);
  mesh.corners.reserve(6 * grid.columns * grid.rows);
  mesh.face_starts.reserve(2 * grid.columns * grid.rows);
  for (std::size_t row = 0; row < grid.rows; ++row) {
    for (std::size_t column = 0; column < grid.columns; ++column) {
      const Point step{along(column, grid.columns, grid.size.x),
                       along(row, grid.rows, grid.size.y)};
      mesh.positions.push_back(space_point(grid.origin + step, 0, up));
      if (row == 0 || column == 0) continue;
      const auto top_right = static_cast<Index>(row * grid.columns + column);
      const auto bottom_right = static_cast<Index>(top_right - grid.columns);
      mesh.corners.insert(mesh.corners.end(), {bottom_right - 1, bottom_right, top_right});
      mesh.end_face();
      mesh.corners.insert(mesh.corners.end(), {bottom_right - 1, top_right, top_right - 1});
      mesh.end_face();
    }
  }
  return mesh;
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
