#include <doctest/doctest.h>

#include <cmath>

#include "bumpfit/height_field.hpp"
#include "tests/support/device.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

using Bumps = std::vector<HeightField::Bump>;

/// Far from the origin, and in no order that the engines would choose.
std::vector<HeightField::Point> library_points(double jitter) {
  std::vector<HeightField::Point> points;
  for (int x = 40; x-- > 0;) {
    for (int y = 0; y < 30; ++y) points.push_back({5e5 + x + jitter * std::sin(x * y), y - 70.0});
  }
  return points;
}

Bumps two_bumps() { return {{{5e5 + 12, -60}, 300, 6, 3, 25}, {{5e5 + 28, -52}, -200, 5}}; }

double plain_height_of(const Bumps& bumps, HeightField::Point p) {
  double sum = 0;
  for (const HeightField::Bump& b : bumps) {
    const Point d{p.x - b.center.x, p.y - b.center.y};
    const Point along{std::cos(b.angle * kRadiansPerDegree), std::sin(b.angle * kRadiansPerDegree)};
    const double across = b.second_radius > 0 ? b.second_radius : b.radius;
    sum += b.amplitude *
           bell(std::pow(dot(d, along) / b.radius, 2) + std::pow(cross(along, d) / across, 2));
  }
  return sum;
}

HeightField field_of(const std::vector<HeightField::Point>& points, const Bumps& bumps) {
  HeightField::Options options;
  options.device = name_of(device);
  return {points, bumps, options};
}

}  // namespace

TEST_CASE("the library refuses bad arguments, and keeps its state") {
  const auto points = library_points(0);
  CHECK_CONTAINS(error_of([] { HeightField({}, {}); }), "points");
  CHECK_CONTAINS(error_of([] { HeightField({{NAN, 0}}, {}); }), "finite");
  CHECK_CONTAINS(error_of([&] { HeightField(points, {}, {"gauss"}); }),
                 R"(did you mean "gaussian")");
  CHECK_CONTAINS(error_of([&] { HeightField(points, two_bumps(), {"spherical_cap"}); }), "bump 0");
  CHECK_CONTAINS(error_of([] { Primitives::on("gpu"); }), "device");
  HeightField field(points, two_bumps());
  const std::vector<double> before = field.heights();
  CHECK_CONTAINS(error_of([&] { field.set_bumps({{{}, 1, 2}, {{}, 1, -2}}); }), "bump 1");
  CHECK_CONTAINS(error_of([&] {
                   field.step(field.pull_back({1, 2}), 0.02);
                 }),
                 "has 2 values, but 1200");
  CHECK_CONTAINS(error_of([&] { field.step({{}, {{}, NAN}}, 0.02); }), "not finite");
  CHECK(field.heights() == before);
}

TEST_CASE("the library's steps ignore the loss's unit, and hold what has no gradient") {
  for (const double unit : {1.0, 1e-30, 1e30}) {
    HeightField field(library_points(0), two_bumps());
    Bumps gradient(2);
    field.step(gradient, 0.02);
    gradient[0].amplitude = unit;
    gradient[1].radius = unit;
    for (int step = 0; step < 20; ++step) field.step(gradient, 0.02);
    const Bumps moved = field.bumps();
    CHECK(moved[0].amplitude < 200);
    CHECK(moved[0].radius == 6);
    CHECK(moved[1].radius < 4);
    CHECK(moved[1].amplitude == -200);
  }
}

TEST_CASE("the library refuses to return numbers that overflowed") {
  HeightField field(library_points(0), two_bumps());
  Bumps huge = two_bumps();
  huge[0].amplitude = 1e60;
  field.set_bumps(huge);
  CHECK_CONTAINS(error_of([&] { std::ignore = field.heights(); }), "overflow");
}

TEST_SUITE_BEGIN("device");

TEST_CASE("the library shifts a center far from the origin before it rounds it") {
  const HeightField::Bump bump{{5e8 + 0.123, -5e8 + 0.456}, 1, 0.2};
  std::vector<HeightField::Point> points;
  points.reserve(100);
  for (int i = 0; i < 100; ++i) points.push_back({5e8 + 0.01 * i, -5e8 + 0.1 * (i % 10)});
  const std::vector<double> heights = field_of(points, {bump}).heights();
  for (std::size_t i = 0; i < points.size(); ++i)
    CHECK(std::abs(heights[i] - plain_height_of({bump}, points[i])) < 1e-5);
}

TEST_CASE("the library's heights follow the formula, and its gradient finite differences") {
  for (const double jitter : {0.0, 0.3}) {
    const auto points = library_points(jitter);
    HeightField field = field_of(points, two_bumps());
    const std::vector<double> heights = field.heights();
    std::vector<double> weights(points.size());
    double worst = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      worst = strict_max(worst, std::abs(heights[i] - plain_height_of(two_bumps(), points[i])));
      weights[i] = 1e-50 * std::sin(0.2 * points[i].x + 0.1 * points[i].y);
    }
    CHECK(worst < 1e-5 * 300);
    Bumps gradient = field.pull_back(weights);
    const auto numbers = [](Bumps& b) {
      return std::array{&b[0].center.x,      &b[0].center.y, &b[0].amplitude, &b[0].radius,
                        &b[0].second_radius, &b[0].angle,    &b[1].center.x,  &b[1].radius};
    };
    for (std::size_t k = 0; k < numbers(gradient).size(); ++k) {
      double difference = 0;
      for (const double shift : {-1e-4, 1e-4}) {
        Bumps moved = two_bumps();
        *numbers(moved)[k] += shift;
        for (std::size_t i = 0; i < points.size(); ++i)
          difference += weights[i] * plain_height_of(moved, points[i]) / (2 * shift);
      }
      CHECK(std::abs(*numbers(gradient)[k] / difference - 1) < 1e-4);
    }
  }
}

TEST_CASE("the library's steps find known bumps") {
  const auto points = library_points(0);
  const std::vector<double> truth = field_of(points, two_bumps()).heights();
  HeightField field =
      field_of(points, {{{5e5 + 14, -59}, 200, 5, 4, 10}, {{5e5 + 27, -50}, -100, 4}});
  for (int step = 0; step < 200; ++step) {
    std::vector<double> errors = field.heights();
    for (std::size_t i = 0; i < errors.size(); ++i) errors[i] -= truth[i];
    field.step(field.pull_back(errors), 0.04 * (1 - step / 200.0));
  }
  const Bumps found = field.bumps();
  CHECK(std::abs(found[0].angle - 25) < 0.5);
  CHECK(std::abs(found[1].amplitude + 200) < 1);
  CHECK(found[1].second_radius == 0);
  CHECK(Primitives::on(std::string(name_of(device)))->repeat({1, 2}, 2) == Values{1, 1, 2, 2});
}

TEST_SUITE_END();

}  // namespace bumpfit::test
