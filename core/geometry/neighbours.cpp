#include "core/geometry/neighbours.hpp"

#include <nanoflann.hpp>

namespace bumpfit {
struct Neighbours::Tree {
  /// The data set as nanoflann wants it.
  struct Cloud {
    std::span<const Point> points;

    [[nodiscard]] std::size_t kdtree_get_point_count() const { return points.size(); }
    [[nodiscard]] double kdtree_get_pt(std::size_t i, std::size_t axis) const {
      return axis == 0 ? points[i].x : points[i].y;
    }
    template <class Bounds>
    bool kdtree_get_bbox(Bounds&) const {
      return false;
    }
  };

  Cloud cloud;
  nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<double, Cloud>, Cloud, 2, Index>
      index;

  explicit Tree(std::span<const Point> points) : cloud{points}, index(2, cloud) {}
};

Neighbours::Neighbours(std::span<const Point> points) : tree_(std::make_unique<Tree>(points)) {}
Neighbours::~Neighbours() = default;

std::vector<Neighbour> Neighbours::nearest(Point to, std::size_t count) const {
  const std::array<double, 2> query = {to.x, to.y};
  std::vector<Index> indices(count);
  std::vector<double> squares(count);
  std::vector<Neighbour> found(
      tree_->index.knnSearch(query.data(), count, indices.data(), squares.data()));
  for (std::size_t k = 0; k < found.size(); ++k) found[k] = {indices[k], square_root(squares[k])};
  return found;
}

double Neighbours::spacing_at(Index i) const {
  // On a square lattice the eighth neighbour is a diagonal away.
  constexpr std::size_t kOthers = 8;
  const std::vector<Neighbour> found = nearest(tree_->cloud.points[i], kOthers + 1);
  if (found.size() < 2) return 0;
  return found.back().distance * 2 /
         square_root(static_cast<double>(max_of<std::size_t>(found.size() - 1, 4)));
}

}  // namespace bumpfit
