// Scans with the flaws that scanners give them, and runs that start from a result.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <sstream>

#include "core/base/random.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/raster/raster_file.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

struct Scan : Workshop {
  static double truth(double x, double y) {
    return 5 * std::exp(-(std::pow(x - 20, 2) + std::pow(y - 25, 2)) / 150) -
           3.5 * std::exp(-(std::pow(x - 45, 2) + std::pow(y - 40, 2)) / 100);
  }
  static bool is_spike(double x, double y) {
    return std::lround(37 * x + 53 * y + x * y) % 100 == 7;
  }

  void write_spikes() {
    write_heights("t.csv", 65, 65,
                  [](double x, double y) { return truth(x, y) + (is_spike(x, y) ? 200 : 0); });
    write_heights("mask.csv", 65, 65, [](double x, double y) { return is_spike(x, y) ? 0 : 1; });
  }

  void write_points(const std::vector<Point>& points, Point shift = {},
                    const std::string& more = "") {
    std::string text = more;
    for (const Point p : points)
      text += fmt::format("{} {} {}\n", p.x + shift.x, p.y + shift.y, truth(p.x, p.y));
    write("t.xyz", text);
  }

  nlohmann::json fit(int vertices, const std::string& keys) {
    return run("optimize",
               fmt::format(R"({{"mesh": {{"grid": {{"size": 64, "vertices": [{0}, {0}]}}}},
        "grow": {{"count": 12}}, "optimizer": {{"steps": 600}}, "export": {{"residual": {{"format": "npy"}}}},
        "losses": [{{"type": "height", {1}}}]}})",
                           vertices, keys));
  }

  double largest_error() {
    double most = 0;
    for (const Vec3& p : read_obj(path("o/surface.obj")).positions)
      most = strict_max(most, std::abs(p[2] - truth(p[0], p[1])));
    return most;
  }
};

std::vector<Point> scattered_points(int count) {
  Random random(5);
  std::vector<Point> points(count);
  for (Point& p : points) p = {random.uniform(-1, 65), random.uniform(-1, 65)};
  return points;
}

}  // namespace

TEST_CASE_FIXTURE(
    Scan, "masked spikes do not leak into a finer mesh, and the residual keeps their gaps") {
  write_spikes();
  fit(100, R"("target": "t.csv", "mask": "mask.csv")");
  CHECK(largest_error() < 0.05);
  Raster residual = read_raster(path("o/residual.npy"), {}, notes);
  residual.placement = {{}, {1, 1}};
  REQUIRE(residual.values.size() == 65 * 65);
  const std::vector<Point> places = places_of(residual);
  for (std::size_t i = 0; i < places.size(); ++i) {
    REQUIRE((is_spike(places[i].x, places[i].y) ? std::isnan(residual.values[i])
                                                : std::abs(residual.values[i]) < 0.05));
  }
}

TEST_CASE_FIXTURE(Scan, "huber ignores spikes that would inflate the target's deviation" *
                            doctest::skip(kIsSanitized)) {
  write_spikes();
  for (const int vertices : {65, 100}) {
    fit(vertices, R"("target": "t.csv", "norm": "huber")");
    CHECK(largest_error() < 0.3);
  }
  write_points(scattered_points(2000), {}, "10 10 200\n30 50 205\n51 12 -190\n");
  fit(100, R"("target": "t.xyz", "norm": "huber")");
  CHECK(largest_error() < 0.3);
}

TEST_CASE_FIXTURE(Scan, "points that repeat count once") {
  std::vector<Point> points = scattered_points(2000);
  write_points(points);
  const nlohmann::json once = fit(50, R"("target": "t.xyz")")["losses"];
  for (std::size_t i = 0; i < 4000; ++i) points.push_back(points[i]);
  write_points(points);
  CHECK(fit(50, R"("target": "t.xyz")")["losses"] == once);
  CHECK(largest_error() < 0.1);
}

TEST_CASE_FIXTURE(Scan, "the gaps between scan lines are bridged") {
  std::vector<Point> points;
  for (int line = 0; line <= 20; ++line) {
    for (int k = 0; k < 1000; ++k) points.push_back({64.0 * k / 999, 3.2 * line});
  }
  write_points(points);
  const nlohmann::json report = fit(65, R"("target": "t.xyz")");
  CHECK(report["losses"][0]["missing"] == 0);
  CHECK(largest_error() < 0.3);
}

TEST_CASE_FIXTURE(
    Scan, "a result goes on improving from its first step, also with a bump added by hand") {
  write_heights("t.csv", 65, 65,
                [](double x, double y) { return truth(x, y) + std::sin(x / 5) * std::cos(y / 7); });
  for (const char* keys : {R"("grow": {"count": 8})", R"("bumps": [[20, 25], [45, 40], [9, 9]])"}) {
    run("optimize",
        fmt::format(
            R"({{{}, "optimizer": {{"steps": 100}}, "losses": [{{"type": "height", "target": "t.csv"}}]}})",
            keys));
    nlohmann::json result = read_json("o/result.json");
    for (int round = 0; round < 2; ++round) {
      write("o/edited.json", result.dump());
      const ProgramRun again = shell("bumpfit optimize o/edited.json --steps 50 -o p");
      REQUIRE_MESSAGE(again.status == 0, again.err);
      const nlohmann::json loss = read_json("p/report.json")["losses"][0];
      CHECK(number_at(loss, "final") < number_at(loss, "initial"));
      std::istringstream lines(read("p/history.csv"));
      std::string line;
      while (std::getline(lines, line) && !line.starts_with("1,")) {
      }
      CHECK(std::stod(line.substr(2)) < 1.5 * number_at(loss, "initial"));
      result["bumps"].push_back({55, 10});
    }
  }
}

TEST_CASE_FIXTURE(Scan, "a run that gains nothing says why") {
  write_heights("t.csv", 33, 33, truth);
  const nlohmann::json tiny =
      run_failing("optimize", R"({"field": {"radius": 1e-30}, "grow": {"count": 5},
      "optimizer": {"steps": 100}, "losses": [{"type": "height", "target": "t.csv"}]})");
  CHECK_CONTAINS(tiny["failures"].dump(), "nothing improved");
  CHECK_CONTAINS(tiny["failures"].dump(), "field.radius is below");
  const nlohmann::json held =
      run_failing("optimize", R"({"mesh": {"grid": {"size": 20, "vertices": [41, 41]}},
      "field": {"profile": "spherical_cap", "reduce": "max", "focal_length": 50, "fixed": ["radius", "amplitude", "center"]},
      "grow": {"count": 4, "layout": "grid"}, "optimizer": {"steps": 40},
      "losses": [{"type": "caustic", "distance": 50, "spots": [[0, 0]]}, {"type": "slope", "max": 0.01}]})");
  CHECK_CONTAINS(held["warnings"].dump(), "loosen losses.1 (slope)");
}

}  // namespace bumpfit::test
