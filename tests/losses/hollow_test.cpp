// The gauges of a cutter's limit, beside the bending elements that store their weights.
#include <doctest/doctest.h>

#include <cmath>
#include <map>

#include "core/base/host_executor.hpp"
#include "core/base/random.hpp"
#include "core/losses/tool_radius/loss.hpp"
#include "tests/support/numbers.hpp"

namespace bumpfit::test {
namespace {

/// A curved disc with uneven cells, and a displacement with hollows of every radius from about 1.
struct HollowDisc {
  MovingSurface surface{surface_of(make_grid({{9, 7}, {}, 37, 31, true}, Axis::kZ), Axis::kZ)};
  std::vector<double> displacement;

  HollowDisc() {
    surface.moving_points = surface.points.size();
    surface.movers = all_indices(surface.points.size());
    surface.displacement = 0.5;
    surface.heights = mapped(surface.points, [](Point p) { return 40 + p.x + 0.02 * p.x * p.y; });
    displacement = mapped(surface.points, [](Point p) { return std::sin(p.x) * std::cos(p.y); });
  }
};

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE(
    "a hollow gauge reads its bending element's eigenvalue, and lanes lose none near the limit") {
  const HollowDisc disc;
  const MovingSurface& surface = disc.surface;
  std::map<Triangle, double> plain;
  for (const BendingElement& e :
       bending_elements(surface.points, mapped(surface.heights, [](double h) { return h / 0.5; }),
                        surface.triangles, [](double) { return 2 * 0.5; })) {
    if (std::ranges::count(e.vertex, e.vertex[0]) > 1) continue;
    const auto [xx, xy, yy] = e.curvatures(view_of(disc.displacement));
    plain[{e.vertex[0], e.vertex[1], e.vertex[2]}] =
        (xx + yy) / 2 + std::hypot((xx - yy) / 2, xy / std::numbers::sqrt2);
  }
  const Hollows hollows(surface, 2);
  REQUIRE(hollows.gauges.size() == plain.size());
  const std::vector<float> floats = converted<float>(disc.displacement);
  const std::vector<HollowGauge> near = gauges_that_reach(
      0.7, view_of(hollows.gauges),
      {view_of(hollows.points), view_of(floats), static_cast<float>(hollows.height_unit),
       static_cast<float>(hollows.scale)});
  const HollowSurface<double> exact{view_of(hollows.points), view_of(disc.displacement),
                                    hollows.height_unit, hollows.scale};
  double worst = 0;
  std::size_t over = 0;
  std::size_t found = 0;
  for (const HollowGauge& gauge : hollows.gauges) {
    const double wanted = plain.at({gauge.vertex[0], gauge.vertex[1], gauge.vertex[2]});
    worst = strict_max(worst, std::abs(gauge.read(exact).value - wanted));
    if (wanted < 0.701) continue;
    ++over;
    found += std::ranges::count(near, gauge.vertex, &HollowGauge::vertex);
  }
  CHECK(worst < 1e-3);
  CHECK(over > 100);
  CHECK(found == over);
  CHECK(near.size() < over + 32);
}

TEST_SUITE_END();

TEST_CASE("a coarse stage reads few gauges, which lie all over and have a true gradient") {
  constexpr double kFeature = 2.4;
  HollowDisc disc;
  const std::vector<Point>& points = disc.surface.points;
  ToolRadiusLimit limit({}, Hollows(disc.surface, 4), points.size(), {});
  const std::span few(limit.hollows.gauges.data(), limit.hollows.count_for(kFeature));
  CHECK(limit.hollows.count_for(0) == limit.hollows.gauges.size());
  CHECK(4 * few.size() < limit.hollows.gauges.size());
  for (const Point p : points) {
    REQUIRE(std::ranges::any_of(
        few, [&](const HollowGauge& g) { return length(points[g.vertex[0]] - p) < kFeature / 2; }));
  }

  HostExecutor exec;
  ToolRadiusLimit::Operator<HostExecutor, double> op{exec, limit, 1};
  op.set_form({0.5, kFeature});
  Random random(4);
  const auto way = by_index(points.size(), [&](Index) { return random.uniform(-1, 1); });
  std::vector<double> gradient(points.size());
  const auto value_at = [&](double step) {
    const auto moved =
        by_index(way.size(), [&](Index i) { return disc.displacement[i] + step * way[i]; });
    double value = NAN;
    std::ranges::fill(gradient, 0);
    op.evaluate(view_of(moved), view_of(gradient), {&value, 1});
    return value;
  };
  // The second cushion is about as strong as the penalty.
  double before = 1;
  for (const double cushion : {0, 1000}) {
    limit.cushion = cushion;
    const double slope = (value_at(1e-7) - value_at(-1e-7)) / 2e-7;
    const double value = value_at(0);
    CHECK(value > 1.1 * std::exchange(before, value));
    CHECK(std::abs(std::inner_product(way.begin(), way.end(), gradient.begin(), 0.0) / slope - 1) <
          1e-5);
  }
  disc.displacement[points.size() / 2] = NAN;
  op.set_form({});
  CHECK(std::isnan(value_at(0)));
}

}  // namespace bumpfit::test
