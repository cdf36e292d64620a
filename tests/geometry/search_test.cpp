// The searches through a mesh, each beside a search of everything.
#include <doctest/doctest.h>

#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/random.hpp"
#include "core/geometry/ball.hpp"
#include "core/geometry/ray_caster.hpp"
#include "core/geometry/sampling.hpp"

namespace bumpfit::test {
namespace {

/// A tilted can. Its lid is a cone, and its base is a fan from a point of the rim.
struct FannedCan {
  std::vector<Vec3> positions;
  std::vector<Triangle> triangles;

  FannedCan(Index sides, Index rows) {
    const auto tilted = [](double x, double y, double z) {
      return Vec3{x, 0.8 * y - 0.6 * z, 0.6 * y + 0.8 * z};
    };
    positions = row_by_row(sides, rows + 1, [&](double k, double row) {
      return tilted(std::cos(2 * kPi * k / sides), std::sin(2 * kPi * k / sides), 0.2 * row / rows);
    });
    const auto tip = static_cast<Index>(positions.size());
    positions.push_back(tilted(0, 0, 0.5));
    for (Index k = 0; k < sides; ++k) {
      const Index next = (k + 1) % sides;
      for (Index at = 0; at < rows * sides; at += sides) {
        triangles.push_back({at + k, at + next, at + next + sides});
        triangles.push_back({at + k, at + next + sides, at + k + sides});
      }
      triangles.push_back({tip, rows * sides + k, rows * sides + next});
      if (k > 0 && next > 0) triangles.push_back({0, next, k});
    }
  }
};

}  // namespace

TEST_CASE("a ray among long, thin triangles meets what it does when it tries each") {
  const FannedCan can(200, 3);
  const RayCaster caster(can.positions, can.triangles);
  const auto singles =
      mapped(can.triangles, [&](const Triangle& t) { return RayCaster(can.positions, {t}); });
  Random random(1);
  const auto anywhere = [&] {
    return Vec3{random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(-1, 1)};
  };
  int hits = 0;
  for (int k = 0; k < 300; ++k) {
    const Vec3 origin = anywhere();
    // A ray through a vertex lies on the edge of many boxes, and an upright one is parallel to
    // them.
    const Vec3 direction = k % 3 == 0   ? can.positions[random.below(can.positions.size())] - origin
                           : k % 3 == 1 ? Vec3{0, 0, 1}
                                        : anywhere();
    const double side = k % 2 == 0 ? 1 : -1;
    double nearest = kInfinity;
    for (const RayCaster& one : singles)
      nearest = std::min(nearest, one.cast(origin, direction, {0, 9}, side));
    CHECK(caster.cast(origin, direction, {0, 9}, side) == nearest);
    hits += is_finite(nearest) ? 1 : 0;
  }
  CHECK(hits > 100);

  // From the tip through the base, and so through a triangle that has neither end.
  std::vector<Vec3> positions = can.positions;
  positions.push_back({0.1, 0.6, -0.7});
  const auto last = static_cast<Index>(can.positions.size());
  std::vector<Triangle> tried;
  std::ignore =
      RayCaster(positions, can.triangles).along_edge(last - 1, last, [&](const Triangle& t) {
        tried.push_back(t);
        return NAN;
      });
  const Vec3 way = positions[last] - positions[last - 1];
  CHECK(RayCaster(positions, tried).cast(positions[last - 1], way, {0, 1}, -1) ==
        caster.cast(positions[last - 1], way, {0.01, 1}, -1));
  CHECK(caster.cast(positions[last - 1], way, {0.01, 1}, -1) < 1);
}

TEST_CASE("an edge is tried against few triangles, however fine a fan is") {
  const FannedCan can(2000, 4);
  const RayCaster caster(can.positions, can.triangles);
  std::size_t tries = 0;
  for (const Triangle& t : can.triangles) {
    std::ignore = caster.along_edge(t[0], t[1], [&](const Triangle&) {
      ++tries;
      return NAN;
    });
  }
  CHECK(tries < 60 * can.triangles.size());
}

TEST_CASE("long, thin triangles are sampled as when each is tried at every place") {
  const FannedCan can(100, 1);
  const auto points = mapped(can.positions, [](const Vec3& p) { return Point{p[0], p[1]}; });
  const auto heights = mapped(can.positions, [](const Vec3& p) { return p[2]; });
  Random random(2);
  const auto queries = by_index(900, [&](Index) {
    return Point{random.uniform(-1, 1), random.uniform(-1, 1)};
  });
  const std::vector<double> sampled = sample_surface(points, heights, can.triangles, queries);
  int covered = 0;
  for (std::size_t q = 0; q < queries.size(); ++q) {
    // One query has one cell, which every triangle tries.
    const double alone = sample_surface(points, heights, can.triangles, {&queries[q], 1})[0];
    CHECK((std::isnan(alone) ? std::isnan(sampled[q]) : sampled[q] == alone));
    covered += std::isnan(alone) ? 0 : 1;
  }
  CHECK(covered > 500);
}

TEST_CASE("a ball on a rough slope reaches what it does when it tries every leaning and point") {
  constexpr double kBall = 1.8;
  constexpr double kDepth = 0.01;
  Random random(3);
  Surface top = surface_of(make_grid({{4, 4}, {}, 17, 17}, Axis::kZ), Axis::kZ);
  top.heights = mapped(top.points, [&](Point p) {
    return 0.4 * p.x + 0.15 * std::sin(2 * p.x) * std::cos(3 * p.y) + random.uniform(0, 0.01);
  });
  const auto at = [&](Index i) { return Vec3{top.points[i].x, top.points[i].y, top.heights[i]}; };
  const auto reaches = [&](Index vertex, double depth) {
    Index blocker = 0;
    for (int k = 0; k < 41 * 41; ++k) {
      const int row = k / 41;
      const Vec3 lean = unit({0.04 * (k % 41 - 30), 0.04 * (row - 20), 1});
      const Vec3 center = at(vertex) + Vec3{0, 0, depth} + kBall * lean;
      std::size_t clear = 0;
      for (; clear < top.points.size() && length(at(blocker) - center) >= kBall; ++clear)
        blocker = static_cast<Index>((blocker + 1) % top.points.size());
      if (clear == top.points.size()) return true;
    }
    return false;
  };
  const BallProbe probe(top);
  const std::vector<Index> some = by_index(41, [](Index k) { return 7 * k; });
  const std::vector<Index> missed = probe.missed(some, kBall, kDepth);
  CHECK(missed.size() > 4);
  CHECK(missed.size() < 37);
  // The margins allow for the steps between the leanings.
  for (const Index vertex : some) {
    const bool is_missed = std::ranges::binary_search(missed, vertex);
    CHECK(reaches(vertex, (is_missed ? 0.9 : 2) * kDepth) != is_missed);
  }
}

}  // namespace bumpfit::test
