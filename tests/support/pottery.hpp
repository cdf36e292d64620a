// A sandbox for designs on curved parts.
#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/io/mesh/mesh_file.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/verdict.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {

/// The height of Pottery::dent(0, 20).
inline double dent_at(Point p) {
  const double rho = length(p - Point{0, 20}) / 6;
  return rho < 1 ? -(1 + std::cos(kPi * rho)) : 0;
}

inline constexpr const char* kCylinder = R"("wrap": "cylinder", "refine": {"edge": 1})";

class Pottery : public Workshop {
 public:
  static constexpr double kRadius = 20;
  static constexpr double kInside = 16;

  /// Writes a closed cup, 40 tall, with texture coordinates that have a seam. `turn` is in steps.
  void write_cup(int sides, double turn = 0, const std::string& more = "") {
    const std::array<Point, 4> outline = {
        {{kRadius, 0}, {kRadius, 40}, {kInside, 40}, {kInside, 4}}};
    std::string text = "v 0 0 0\nv 0 0 4\n";
    for (int k = 0; k <= sides; ++k) {
      const double angle = 2 * kPi * (k % sides + turn) / sides;
      for (const Point& p : outline) {
        text += fmt::format("v {} {} {}\nvt {} {}\n", p.x * std::cos(angle), p.x * std::sin(angle),
                            p.y, 1.0 * k / sides, p.y / (2 * kPi * kRadius));
      }
    }
    for (int k = 0; k < sides; ++k) {
      const int a = 4 * k + 3;
      text += fmt::format("g wall\nf {}/{} {}/{} {}/{} {}/{}\ng rest\n", a, a - 2, a + 4, a + 2,
                          a + 5, a + 3, a + 1, a - 1);
      for (const int b : {a + 1, a + 2})
        text += fmt::format("f {} {} {} {}\n", b, b + 4, b + 5, b + 1);
      text += fmt::format("f 1 {} {}\nf 2 {} {}\n", a + 4, a, a + 3, a + 7);
    }
    write("cup.obj", text + more);
  }

  void write_dome() {
    write_sheet("dome.obj", 41, 41, [](double u, double v) {
      const Point p{40 * u - 20, 40 * v - 20};
      return Vec3{p.x, p.y, std::sqrt(40 * 40 - dot(p, p))};
    });
  }

  /// Writes t.csv, which holds a dent in its middle at a spacing of 0.5.
  void write_dent() {
    write_heights("t.csv", 33, 33, [](double x, double y) {
      return dent_at({x / 2 - 8, y / 2 + 12});
    });
  }

  static std::string on_cup(const std::string& mesh_keys, const std::string& rest) {
    return fmt::format(R"({{"mesh": {{"file": "cup.obj", {}}}, {}}})", mesh_keys, rest);
  }
  static std::string dent(double x, double y, double depth = 2) {
    return fmt::format(
        R"("field": {{"profile": "cosine"}}, "bumps": [{{"center": [{}, {}], "radius": 6, "amplitude": {}}}])",
        x, y, -depth);
  }
  static double radius_of(const Vec3& p) { return std::hypot(p[0], p[1]); }

  Mesh exported() { return read_obj(path("o/surface.obj")); }
  std::string warnings(const std::string& command, const std::string& config) {
    return run(command, config)["warnings"].dump();
  }

  std::string failures(const std::string& config) { return failures_of(load(config)); }

  /// Returns the most that the outer wall's offset differs from wanted(arc from the angle, height).
  double wall_error(double angle, const std::function<double(Point)>& wanted) {
    double worst = 0;
    int count = 0;
    for (const Vec3& p : exported().positions) {
      if (radius_of(p) < kInside + 1 || p[2] < 4 || p[2] > 36) continue;
      const Point place{kRadius * std::remainder(std::atan2(p[1], p[0]) - angle, 2 * kPi), p[2]};
      worst = strict_max(worst, std::abs(radius_of(p) - kRadius - wanted(place)));
      ++count;
    }
    REQUIRE(count > 1000);
    return worst;
  }
};

}  // namespace bumpfit::test
