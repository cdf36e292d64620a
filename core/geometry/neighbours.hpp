// Nearest neighbours in the plane.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/base/point.hpp"

namespace bumpfit {

struct Neighbour {
  Index index;
  double distance;
};

/// Keeps a reference to the points. Queries may run on several threads.
class Neighbours {
 public:
  explicit Neighbours(std::span<const Point> points);
  ~Neighbours();

  /// Returns up to `count` points, the nearest first.
  [[nodiscard]] std::vector<Neighbour> nearest(Point to, std::size_t count) const;

  /// Returns the side of the square that each point has to itself near point i, or 0 if it is
  /// alone.
  [[nodiscard]] double spacing_at(Index i) const;

 private:
  struct Tree;
  std::unique_ptr<Tree> tree_;
};

}  // namespace bumpfit
