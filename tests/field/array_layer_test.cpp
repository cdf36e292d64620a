// The layer on a caller's arrays. tests/python has its tests against the frameworks.
#include <doctest/doctest.h>

#include "core/base/random.hpp"
#include "tests/support/device.hpp"
#include "tests/support/plain_field.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

template <class T>
Matrix matrix_of(std::vector<T>& values, std::size_t columns = 1) {
  return {values.data(),
          values.size() / columns,
          columns,
          static_cast<std::ptrdiff_t>(columns),
          1,
          std::is_same_v<T, double>};
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("a layer on arrays has the plain heights, and their differences as its pull-back") {
  Random random(3);
  for (const double jitter : {0.0, 0.3}) {
    std::vector<Point> points;
    std::vector<float> weights;
    for (int y = 0; y < 19; ++y) {
      for (int x = 0; x < 23; ++x) {
        points.push_back({x + jitter * random.uniform(), y + jitter * random.uniform()});
        weights.push_back(static_cast<float>(random.uniform(-1, 1)));
      }
    }
    const auto layer = platform_of(device).make_array_layer(LayerModel(points, {}, 0));
    // One amplitude serves both bumps.
    std::array<std::vector<double>, 4> bumps = {{{5, 6, 14, 11}, {2}, {2, 3, 4, 1.5}, {30, -50}}};
    const auto height_at = [&](Point p) {
      const auto& [c, a, r, turn] = bumps;
      return plain_height(
          {},
          {{{{c[0], c[1]}, a[0], r[0], r[1], turn[0]}, {{c[2], c[3]}, a[0], r[2], r[3], turn[1]}},
           {}},
          {}, p);
    };
    const auto loss = [&] {
      double sum = 0;
      for (std::size_t i = 0; i < points.size(); ++i) sum += weights[i] * height_at(points[i]);
      return sum;
    };
    const auto arrays_of = [](auto& four) {
      return std::array{matrix_of(four[0], 2), matrix_of(four[1]), matrix_of(four[2], 2),
                        matrix_of(four[3])};
    };

    // The pull-back comes first, as it must not depend on an earlier forward pass.
    std::array<std::vector<float>, 4> gradient;
    for (std::size_t k = 0; k < bumps.size(); ++k) gradient[k].resize(bumps[k].size());
    layer->pull_back({arrays_of(bumps)}, std::array{matrix_of(weights)}, arrays_of(gradient));
    for (std::size_t k = 0; k < bumps.size(); ++k) {
      for (std::size_t i = 0; i < bumps[k].size(); ++i) {
        bumps[k][i] += 1e-5;
        const double above = loss();
        bumps[k][i] -= 2e-5;
        CHECK(std::abs(gradient[k][i] - (above - loss()) / 2e-5) < 1e-3);
        bumps[k][i] += 1e-5;
      }
    }
    std::vector<float> heights(points.size());
    layer->forward({arrays_of(bumps)}, std::array{matrix_of(heights)});
    for (std::size_t i = 0; i < points.size(); ++i)
      CHECK(std::abs(heights[i] - height_at(points[i])) < 2e-5);

    bumps[2][3] = 0;
    CHECK_CONTAINS(error_of([&] {
                     layer->forward({arrays_of(bumps), 0}, std::array{matrix_of(heights)});
                   }),
                   "radii: row 1");
  }
}

TEST_SUITE_END();

}  // namespace bumpfit::test
