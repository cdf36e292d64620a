#include <algorithm>

#include "core/mesh/neighbours.hpp"
#include "core/verify/render.hpp"

namespace bumpfit {

SpotScores measure_spots(const CausticScene& scene, std::span<const double> image) {
  constexpr double kReach = 4;  // pixels
  const PlacedPicture& target = scene.target;
  std::vector<Point> places;
  places.reserve(scene.spots.size());
  for (const Spot& spot : scene.spots) places.push_back(spot.place);
  const Neighbours neighbours(places);
  std::vector<double> light(places.size());
  std::vector<Point> moments(places.size());
  for (std::size_t i = 0; i < image.size(); ++i) {
    const std::size_t row = i / target.picture.columns;
    const Point p{(static_cast<double>(i % target.picture.columns) + 0.5) * target.pixel -
                      target.size().x / 2,
                  target.size().y / 2 - (static_cast<double>(row) + 0.5) * target.pixel};
    const Neighbour nearest = neighbours.nearest(p, 1)[0];
    if (nearest.distance > kReach * target.pixel) continue;
    light[nearest.index] += image[i];
    moments[nearest.index] =
        moments[nearest.index] + image[i] / target.pixel * (p - places[nearest.index]);
  }
  SpotScores scores{0, kInfinity};
  for (std::size_t k = 0; k < places.size(); ++k) {
    scores.farthest =
        std::max(scores.farthest, light[k] > 0 ? length(moments[k]) / light[k] : kReach);
    scores.weakest = std::min(scores.weakest, light[k] / scene.spots[k].weight);
  }
  return scores;
}

}  // namespace bumpfit
