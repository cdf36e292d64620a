#include "core/field/array_layer.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "core/base/groups.hpp"
#include "core/field/lattice.hpp"
#include "core/geometry/mesh.hpp"

namespace bumpfit {

LayerModel::LayerModel(std::span<const Point> given, FieldShape field_shape, double precision) {
  if (given.empty() || given.size() > kMostVertices)
    throw std::invalid_argument("points: there must be from 1 to 2^28");
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!is_finite(dot(given[i], given[i])))
      throw std::invalid_argument(fmt::format("points: row {} is not finite", i));
  }
  const Box box = bounding_box(given);
  scales = {box.middle(), box.longer_side() > 0 ? box.longer_side() : 1};
  shape = std::move(field_shape);
  points = mapped(given, [&](Point p) { return p - box.middle(); });
  const double rounding = precision * max_of(length(box.low), length(box.high));
  if (const std::optional<Lattice> lattice = lattice_of(points, rounding)) {
    for (Point& point : points) {
      const Site node = lattice->node(point);
      point = lattice->point(node.x, node.y);
    }
  }
}

void ArrayFault::raise(const char* name) const {
  constexpr std::array<std::string_view, kNone> kMessages = {
      "centers: row {} is not finite",
      "amplitudes: row {} is not finite",
      "radii: row {} must be finite and above 0",
      "angles: row {} is not finite",
      "conics: row {} is not finite",
      "amplitudes: a spherical cap is at most a hemisphere, but bump {} is taller than its radius",
      "amplitudes: bump {} is taller than a cap of its radius and its conic can be",
      "radii: bump {} is too small for its distance from the points, or too large, to compute with",
      "{1}: row {0} is not finite"};
  if (cause != kNone)
    throw std::invalid_argument(fmt::format(fmt::runtime(kMessages.at(cause)), row, name));
}

}  // namespace bumpfit
