// The part of a mesh that a field moves.
#pragma once

#include <vector>

#include "core/geometry/mesh.hpp"

namespace bumpfit {

/// The first two arrays run parallel to the field's points.
struct Domain {
  std::vector<Index> vertices;  ///< These are indices into the mesh.
  std::vector<double> base;     ///< The field is added to these heights. It is empty if all are 0.
  std::vector<bool> faces;      ///< It marks the faces that move, and is empty if all do.
  Axis up = Axis::kZ;
  Box box;                ///< It bounds the whole mesh.
  double area = 0;        ///< This is the area seen from above.
  double spacing = 0;     ///< This is the mean distance between neighbouring vertices.
  double period = 0;      ///< On a cylinder's chart, x comes round after this length.
  bool is_chart = false;  ///< The mesh is the flat chart of a curved part.

  [[nodiscard]] double base_at(std::size_t i) const { return base.empty() ? 0 : base[i]; }

  /// Returns a flag for each of the mesh's vertices.
  [[nodiscard]] std::vector<bool> moves(std::size_t vertex_count) const {
    std::vector<bool> flags(vertex_count);
    for (const Index vertex : vertices) flags[vertex] = true;
    return flags;
  }
  /// Puts one value for each point into the order of the mesh, all of whose vertices must move.
  [[nodiscard]] std::vector<double> by_vertex(std::span<const double> values) const {
    std::vector<double> ordered(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) ordered[vertices[i]] = values[i];
    return ordered;
  }
  /// Returns where the moving vertices of `mesh` lie in the plane.
  [[nodiscard]] std::vector<Point> places(const Mesh& mesh) const;
  /// Returns the moving faces of `mesh` as triangles of the field's points.
  [[nodiscard]] std::vector<Triangle> triangles(const Mesh& mesh) const;
};

}  // namespace bumpfit
