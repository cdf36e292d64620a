#include <doctest/doctest.h>

#include <cmath>
#include <functional>
#include <numeric>

#include "core/base/random.hpp"
#include "tests/support/device.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

using Function = std::function<Values(const Values&)>;

Values random_values(std::size_t count, std::uint64_t seed) {
  Random random(seed);
  Values values(count);
  for (double& value : values) value = random.uniform(-1, 1);
  return values;
}

Values product(Values a, const Values& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] *= b.at(i);
  return a;
}

void check_adjoint(const Function& forward, const Function& adjoint, const Values& input) {
  const Values upstream = random_values(forward(input).size(), 7);
  const Values gradient = adjoint(upstream);
  REQUIRE(gradient.size() == input.size());
  for (std::size_t i = 0; i < input.size(); ++i) {
    const auto shifted = [&](double step) {
      Values moved = input;
      moved[i] += step;
      const Values output = forward(moved);
      return std::inner_product(output.begin(), output.end(), upstream.begin(), 0.0);
    };
    CHECK(std::abs((shifted(1e-6) - shifted(-1e-6)) / 2e-6 - gradient[i]) < 1e-8);
  }
}

}  // namespace

TEST_SUITE_BEGIN("device");

TEST_CASE("an outer product from repeat, tile and block_sum, with gradients to both inputs") {
  const auto p = platform_of(device).make_primitives();
  const Values left = p->repeat({1, 2}, 3);
  const Values right = p->tile({3, 4, 5}, 2);
  CHECK(p->block_sum(product(left, right), 3) == Values{12, 24});
  const Values upstream = p->block_sum_adjoint({1, 1}, 3);
  CHECK(p->repeat_adjoint(product(upstream, right), 3) == Values{12, 12});
  CHECK(p->tile_adjoint(product(upstream, left), 2) == Values{3, 3, 3});
}

TEST_CASE("ragged segments sum and pull back") {
  const auto p = platform_of(device).make_primitives();
  const Values sums = p->segment_sum({1, 2, 3, 4, 5, 6}, {0, 3, 4, 6});
  CHECK(sums == Values{6, 4, 11});
  CHECK(p->segment_sum_adjoint(sums, {0, 3, 4, 6}) == Values{6, 6, 6, 4, 11, 11});
  CHECK(p->segment_sum({1, 2}, {0, 0, 2, 2}) == Values{0, 3, 0});
}

TEST_CASE("rows scatter to their indices") {
  const Values rows = {1, 2, 10, 20, 100, 200, 1000, 2000, 10000, 20000};
  CHECK(platform_of(device).make_primitives()->scatter_reduce(
            {ScatterOp::kAdd, rows, {1, 0, 2, 1, 0}, Values(6), 2}) ==
        Values{10010, 20020, 1001, 2002, 100, 200});
}

TEST_CASE("each reduction has its value, and an empty segment keeps the destination") {
  const auto p = platform_of(device).make_primitives();
  const auto reduced = [&](ScatterOp op) {
    return p->scatter_reduce({op, {2, 6, -1}, {0, 0, 2}, {3, 7, 1}});
  };
  CHECK(reduced(ScatterOp::kAdd) == Values{11, 7, 0});
  CHECK(reduced(ScatterOp::kMean) == Values{4, 7, -1});
  CHECK(reduced(ScatterOp::kMin) == Values{2, 7, -1});
  CHECK(reduced(ScatterOp::kMax) == Values{6, 7, 1});
  CHECK(std::isnan(p->scatter_reduce({ScatterOp::kMax, {1, NAN, 2}, {0, 0, 0}, {0}})[0]));
}

TEST_CASE("ties share the gradient evenly, the destination included") {
  const auto p = platform_of(device).make_primitives();
  const auto pulled = [&](ScatterOp op, const Values& source, double destination) {
    return p->scatter_reduce_adjoint({op, source, {0, 0, 0}, {destination}}, {1});
  };
  CHECK(pulled(ScatterOp::kMax, {3, 3, 1}, 0).source == Values{0.5, 0.5, 0});
  CHECK(pulled(ScatterOp::kMax, {3, 3, 1}, 0).destination == Values{0});
  CHECK(pulled(ScatterOp::kMin, {3, 3, 3}, 9).source == Values(3, 1.0 / 3));
  CHECK(pulled(ScatterOp::kMax, {3, 3, 1}, 3).source == Values{1.0 / 3, 1.0 / 3, 0});
  CHECK(pulled(ScatterOp::kMax, {3, 3, 1}, 3).destination == Values{1.0 / 3});
}

TEST_CASE("every adjoint agrees with central differences") {
  const auto p = platform_of(device).make_primitives();
  const Values input = random_values(12, 1);
  const Indices index = {3, 0, 3, 11, 5, 3};
  const Indices offsets = {0, 5, 5, 6, 12};
  check_adjoint([&](auto& x) { return p->repeat(x, 5); },
                [&](auto& g) { return p->repeat_adjoint(g, 5); }, input);
  check_adjoint([&](auto& x) { return p->tile(x, 5); },
                [&](auto& g) { return p->tile_adjoint(g, 5); }, input);
  check_adjoint([&](auto& x) { return p->gather(x, index); },
                [&](auto& g) { return p->gather_adjoint(g, index, 12); }, input);
  check_adjoint([&](auto& x) { return p->block_sum(x, 4); },
                [&](auto& g) { return p->block_sum_adjoint(g, 4); }, input);
  check_adjoint([&](auto& x) { return p->segment_sum(x, offsets); },
                [&](auto& g) { return p->segment_sum_adjoint(g, offsets); }, input);
  for (const ScatterOp op : {ScatterOp::kAdd, ScatterOp::kMean, ScatterOp::kMin, ScatterOp::kMax}) {
    const ScatterInput s{op, input, {2, 0, 2, 3, 0, 2}, random_values(8, 2), 2};
    check_adjoint(
        [&](auto& x) {
          return p->scatter_reduce({op, x, s.index, s.destination, 2});
        },
        [&](auto& g) { return p->scatter_reduce_adjoint(s, g).source; }, s.source);
    check_adjoint(
        [&](auto& x) {
          return p->scatter_reduce({op, s.source, s.index, x, 2});
        },
        [&](auto& g) { return p->scatter_reduce_adjoint(s, g).destination; }, s.destination);
  }
}

TEST_CASE("primitives work at awkward sizes") {
  const auto p = platform_of(device).make_primitives();
  for (const std::size_t size : {0, 1, 31, 33, 257, 1009}) {
    Values counting(size);
    std::iota(counting.begin(), counting.end(), 1);
    CHECK(p->block_sum(p->repeat(counting, 3), 3) == product(counting, Values(size, 3)));
    CHECK(p->tile_adjoint(p->tile(counting, 3), 3) == product(counting, Values(size, 3)));
    CHECK(p->scatter_reduce({ScatterOp::kAdd, counting, Indices(size), {0}}) ==
          Values{static_cast<double>(size * (size + 1)) / 2});
  }
}

TEST_CASE("a bad index or shape is an error that names it") {
  const auto p = platform_of(device).make_primitives();
  CHECK_CONTAINS(error_of([&] { p->repeat({1, 2}, std::size_t{1} << 63U); }), "2^32 or more");
  CHECK_CONTAINS(error_of([&] { p->gather({1, 2}, {0, 2}); }), "index[1] is 2");
  CHECK_CONTAINS(error_of([&] { p->gather_adjoint({1}, {-1}, 4); }), "index[0] is -1");
  CHECK_CONTAINS(error_of([&] {
                   p->scatter_reduce({ScatterOp::kMax, {1, 2}, {0, 9}, {0}});
                 }),
                 "index[1] is 9");
  CHECK_CONTAINS(error_of([&] {
                   p->scatter_reduce({ScatterOp::kAdd, {1}, {0, 0}, {0}});
                 }),
                 "source: has 1 values");
  CHECK_CONTAINS(error_of([&] { p->segment_sum({1, 2}, {0, 2, 1}); }), "offsets[2] is 1");
  CHECK_CONTAINS(error_of([&] { p->segment_sum({1, 2}, {0, 3}); }), "3 are needed");
  CHECK_CONTAINS(error_of([&] { p->block_sum({1, 2, 3}, 2); }), "parts of 2");
}

TEST_SUITE_END();

}  // namespace bumpfit::test
