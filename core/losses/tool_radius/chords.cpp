#include "core/losses/tool_radius/chords.hpp"

#include "core/geometry/neighbours.hpp"

namespace bumpfit {
namespace {

/// It runs from one point through the middle to a place between two others.
struct Chord {
  std::array<Index, 3> ends;
  Vec3 shares;  ///< The middle is the mean of the ends under these weights.
};

std::optional<Chord> chord_through(Index middle, Point way, std::span<const Point> points,
                                   const Neighbours& neighbours) {
  constexpr std::size_t kCandidates = 4;
  // An end that misses its place by this share of the way lies on the rim.
  constexpr double kMostMiss = 0.7;
  const Neighbour ahead = neighbours.nearest(points[middle] + way, 1)[0];
  if (ahead.distance > kMostMiss * length(way)) return std::nullopt;
  const Point out = points[ahead.index] - points[middle];
  // The coordinates run backwards along the chord and across it, in units of `out`.
  const auto local = [&](Index i) {
    const Point p = points[i] - points[middle];
    return 1 / dot(out, out) * Point{-dot(p, out), cross(out, p)};
  };
  std::array<Index, 2> sides = {kNoIndex, kNoIndex};
  for (const Neighbour& behind : neighbours.nearest(points[middle] - out, kCandidates)) {
    const Point p = local(behind.index);
    if (p.x < 1 - kMostMiss) continue;
    if (std::abs(p.y) < 1e-6)
      return Chord{{ahead.index, behind.index, behind.index}, 1 / (1 + p.x) * Vec3{p.x, 1, 0}};
    Index& side = sides[p.y > 0 ? 1 : 0];
    if (side == kNoIndex) side = behind.index;
  }
  if (std::ranges::max(sides) == kNoIndex) return std::nullopt;
  const double share = local(sides[0]).y / (local(sides[0]).y - local(sides[1]).y);
  const double back = std::lerp(local(sides[0]).x, local(sides[1]).x, share);
  return Chord{{ahead.index, sides[0], sides[1]}, 1 / (1 + back) * Vec3{back, 1 - share, share}};
}

}  // namespace

std::vector<ChordGauge> chord_gauges(const MovingSurface& surface, double reach, double radius) {
  constexpr std::array<Point, 4> kWays = {{{1, 0}, {0, 1}, {1, 1}, {-1, 1}}};
  const double unit = surface.displacement;
  std::vector<Point> points(surface.moving_points);
  std::vector<double> base(points.size());
  for (std::size_t i = 0; i < surface.movers.size(); ++i) {
    if (surface.movers[i] == MovingSurface::kStill) continue;
    points[surface.movers[i]] = surface.points[i];
    base[surface.movers[i]] = surface.heights[i] / unit;
  }
  const Neighbours neighbours(points);
  std::vector<ChordGauge> gauges;
  for (Index i = 0; i < points.size(); ++i) {
    std::array<std::optional<Chord>, kWays.size()> chords;
    const double own_reach = std::max(reach, neighbours.spacing_at(i));
    for (std::size_t k = 0; k < chords.size() && own_reach > 0; ++k)
      chords[k] = chord_through(i, own_reach * kWays[k], points, neighbours);
    for (std::size_t k = 0; k < chords.size(); ++k) {
      const std::optional<Chord>& chord = chords[k];
      const std::optional<Chord>& other = chords[k ^ 1U];
      if (!chord || !other) continue;
      const auto [a, b, c] = chord->ends;
      BendingElement element{{i, a, b, c, other->ends[0], other->ends[1]}, {}, {}};
      double ball_sag = 0;
      for (std::size_t e = 0; e < chord->ends.size(); ++e)
        ball_sag += chord->shares[e] * std::pow(length(points[chord->ends[e]] - points[i]), 2) /
                    (2 * radius);
      for (std::size_t e = 0; e < chord->ends.size(); ++e)
        element.weight[0][e] = static_cast<float>(unit * chord->shares[e] / ball_sag);
      const auto along = static_cast<float>(unit / length(points[a] - points[b]));
      const auto across =
          static_cast<float>(unit / length(points[other->ends[0]] - points[other->ends[1]]));
      element.weight[1] = {along, -along};
      element.weight[2] = {0, 0, 0, across, -across};
      const auto at_rest = element.curvatures(View<const double>{base.data(), base.size()});
      element.base = {static_cast<float>(at_rest[0]), static_cast<float>(at_rest[1]),
                      static_cast<float>(at_rest[2])};
      const double kink = across * (base[other->ends[0]] + base[other->ends[1]] - 2 * base[i]);
      gauges.push_back({element, static_cast<float>(kink)});
    }
  }
  return gauges;
}

}  // namespace bumpfit
