// Conic caps in designs, and the lenslets of scans.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/base/random.hpp"
#include "core/base/statistics.hpp"
#include "core/field/exact_heights.hpp"
#include "core/geometry/lenslet_array.hpp"
#include "core/io/files/text_table.hpp"
#include "core/solve/solve.hpp"
#include "tests/support/device.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

double conic_sag(double distance, double radius, double conic) {
  const double squared = distance * distance;
  return squared / (radius + std::sqrt(radius * radius - (1 + conic) * squared));
}

/// A scan of 100 x 80 samples, 1 apart, of an array with a pitch of 24.
struct MadeUpArray {
  const char* name;
  double radius = 40;
  double conic = -0.8;
  double angle = 60;    ///< It lies between the lattice's axes.
  double aperture = 0;  ///< Lenslets of this radius stand on a flat. With 0 they are gapless.
  double sign = 1;
  Point tilt{0.01, -0.02};
  double noise = 0.003;
  double bow = 0;    ///< The substrate has this curvature.
  double flaws = 0;  ///< This share of the samples are spikes, and ten times as many are gaps.

  [[nodiscard]] Point nearest_center(Point p) const {
    Point best{1e9, 0};
    for (int i = -3; i < 8; ++i) {
      for (int j = -2; j < 6; ++j) {
        const Point center = Point{5, 3} + 24 * i * turned({1, 0}, 0.15) +
                             24 * j * turned({1, 0}, 0.15 + angle * kRadiansPerDegree);
        if (length(center - p) < length(best - p)) best = center;
      }
    }
    return best;
  }

  double height(Point p, Random& random) const {
    const double distance = length(nearest_center(p) - p);
    const double sag =
        conic_sag(aperture > 0 ? std::min(distance, aperture) : distance, radius, conic);
    const double luck = random.uniform();
    if (luck > 1 - 10 * flaws) return NAN;
    return 7 + dot(tilt, p) - bow * dot(p, p) / 2 - sign * sag +
           std::numbers::sqrt3 * random.uniform(-noise, noise) +
           (luck < flaws ? random.uniform(-1, 1) : 0);
  }
};

struct ArrayScan : Workshop {
  void write_scan(const MadeUpArray& array) {
    Random random(3);
    write_heights("t.csv", 100, 80, [&](double x, double y) {
      return array.height({x, y}, random);
    });
  }

  nlohmann::json measure(const std::string& arguments) {
    const ProgramRun init = shell("bumpfit init measure " + arguments);
    REQUIRE_MESSAGE(init.status == 0, init.err);
    return run("optimize", init.out);
  }

  /// Returns the rows of a table, with NaN for an empty cell.
  [[nodiscard]] std::vector<std::vector<double>> columns_of(
      const std::string& name, const std::vector<std::string>& names) const {
    const std::string text = read(name);
    const TextTable table(text, name, '.');
    const auto columns =
        mapped(names, [&](const std::string& own) { return table.column(own).value(); });
    return mapped(table.rows(), [&](const Line& row) { return table.read(row, columns); });
  }
};

}  // namespace

TEST_CASE("lenslets are found in any layout, either way up, and through a scan's flaws") {
  for (const MadeUpArray& array : first_if_sanitized<MadeUpArray>(
           {{.name = "rough, on a flat", .radius = 20, .conic = 0, .aperture = 9, .flaws = 0.01},
            {.name = "hex"},
            {.name = "square and oblate", .conic = 1, .angle = 90},
            {.name = "hyperbolic hollows", .radius = 15, .conic = -2, .sign = -1},
            {.name = "steeply tilted", .tilt = {0.3, -0.2}, .flaws = 0.01},
            {.name = "without noise", .noise = 0}})) {
    INFO(std::string(array.name));
    Random random(1);
    Cloud scan{row_by_row(100, 80, [](double x, double y) { return Point{x, y}; }), {}};
    scan.heights = mapped(scan.points, [&](Point p) { return array.height(p, random); });
    const LensletArray found = find_lenslets(scan, 1);
    CHECK(found.sign == array.sign);
    CHECK(found.margin == 0);
    CHECK(found.has_flat == (array.aperture > 0));
    CHECK(length(found.sign * found.tilt - array.tilt) < 1e-4);
    std::size_t inner = 0;
    for (const Conic& conic : found.lenslets) {
      const Point off = conic.center - Point{50, 40};
      if (std::abs(off.x) > 38 || std::abs(off.y) > 28) continue;
      ++inner;
      CHECK(length(conic.center - array.nearest_center(conic.center)) < 0.01);
      CHECK(std::abs(conic.curvature * array.radius - 1) < 0.005);
      CHECK(std::abs(conic.constant - array.conic) < 0.15);
    }
    CHECK(inner >= 6);
  }
}

TEST_CASE_FIXTURE(ArrayScan,
                  "the example's scan gives its lenslets, and marks those that are cut") {
  const std::string example = (examples_folder() / "assets/array").string();
  const nlohmann::json report = measure(example + ".x3p");
  const auto truth = columns_of(example + ".csv", {"x", "y", "radius_of_curvature", "conic"});
  std::vector<double> radii;
  std::size_t slivers = 0;
  for (const auto& row :
       columns_of("o/bumps.csv", {"x", "y", "radius_of_curvature", "conic", "form_error", "cut"})) {
    CAPTURE(row[0]);
    // A cell reaches 50 to 58 from its center.
    const double margin = std::min({row[0], 477 - row[0], row[1], 357 - row[1]});
    if (margin < 48 || margin > 60) CHECK(row[5] == (margin < 48 ? 1 : 0));
    if (margin < -25) CHECK((std::isnan(row[2]) && std::isnan(row[3])));
    slivers += margin < -25 ? 1 : 0;
    if (row[5] == 1) continue;
    const auto distance = [&](const auto& own) {
      return std::hypot(own[0] - row[0], own[1] - row[1]);
    };
    const auto own = std::ranges::min(truth, {}, distance);
    CHECK(distance(own) < 0.02);
    CHECK(std::abs(row[2] / own[2] - 1) < 1e-3);
    CHECK(std::abs(row[3] - own[3]) < 0.03);
    CHECK(std::abs(row[4] - 0.005) < 0.0006);
    radii.push_back(row[2]);
  }
  CHECK(slivers > 0);
  CHECK(report["units"] == "um");
  const nlohmann::json& lenslets = report["lenslets"];
  CHECK(lenslets["whole"] == radii.size());
  CHECK(lenslets["radius_of_curvature"]["mean"] == doctest::Approx(mean_of(radii)));
  CHECK(std::abs(lenslets["pitch"]["mean"].get<double>() - 100) < 0.1);
  CHECK(std::abs(lenslets["pitch"]["deviation"].get<double>() - 0.14) < 0.07);

  const std::string table = read("o/bumps.csv");
  CHECK(shell("bumpfit apply o/result.json -o again").status == 0);
  CHECK(read("again/bumps.csv") == table);
  const Design reread = load(R"({"mesh": {"grid": {"size": 477, "vertices": [9, 9]}},
      "field": {"profile": "conic_cap"}, "bumps": {"file": "o/bumps.csv"}})");
  CHECK(std::abs(reread.start.bumps.at(reread.start.bumps.size() / 2).conic + 0.6) < 0.2);
}

TEST_CASE_FIXTURE(ArrayScan,
                  "rounded valleys are left out of a fit, whose conics they would bend") {
  const MadeUpArray array{.name = "", .noise = 0.001};
  Random random(3);
  write_heights("t.csv", 100, 80, [&](double x, double y) {
    double sum = 0;
    for (int k = 0; k < 8; ++k)
      sum += array.height(Point{x, y} + turned({1, 0}, k * kPi / 4), random);
    return sum / 8;
  });
  const auto error = [](const nlohmann::json& report) {
    return std::abs(report["lenslets"]["radius_of_curvature"]["mean"].get<double>() / 40 - 1);
  };
  CHECK(error(measure("t.csv --size 99")) < 0.001);
  const ProgramRun whole = shell("bumpfit optimize c.json -o o --json --set losses.0.margin=0.01");
  CHECK(error(nlohmann::json::parse(whole.out)) > 0.005);
  CHECK_CONTAINS(shell("bumpfit optimize c.json --set losses.0.margin=20").err,
                 "losses.0.margin: leaves no sample");
}

TEST_CASE_FIXTURE(ArrayScan, "a scan's spikes are no form error, and its noise can hide a conic") {
  write_scan({.name = "", .radius = 1000, .sign = -1, .tilt = {}, .noise = 0.001, .flaws = 0.005});
  const nlohmann::json lenslets = measure("t.csv --size 99")["lenslets"];
  CHECK(std::abs(lenslets["form_error"]["mean"].get<double>() - 0.001) < 0.0002);
  CHECK(std::abs(lenslets["radius_of_curvature"]["mean"].get<double>() + 1000) < 20);
  CHECK(lenslets["conic"]["count"] == 0);
  CHECK(lenslets["conic"]["mean"].is_null());
}

TEST_CASE_FIXTURE(ArrayScan, "a bowed flat does not bend the conics on it") {
  write_scan({.name = "", .conic = 0, .aperture = 10, .noise = 0.001, .bow = 1e-4});
  const nlohmann::json conic = measure("t.csv --size 99")["lenslets"]["conic"];
  CHECK(conic["count"] >= 4);
  CHECK(std::abs(conic["mean"].get<double>()) < 0.1);
  CHECK(conic["deviation"].get<double>() < 0.2);
}

TEST_CASE_FIXTURE(ArrayScan,
                  "a scan without lenslets is refused, and a fit that misses them fails") {
  for (const double wave : {0.0, 1.0}) {
    write_heights("t.csv", 60, 50,
                  [&](double x, double y) { return wave * std::sin(x / 3 + y / 20); });
    const ProgramRun init = shell("bumpfit init measure t.csv");
    CHECK(init.status == 2);
    CHECK_CONTAINS(init.err, "t.csv: shows no lenslets");
  }
  // Enough caps would explain most of these hills.
  Random random(2);
  const Raster hills =
      blurred({100, 100, by_index(10000, [&](Index) { return random.uniform(-1, 1); })}, 3);
  CHECK(find_lenslets({row_by_row(100, 100,
                                  [](double x, double y) {
                                    return Point{x, y};
                                  }),
                       hills.values},
                      1)
            .lenslets.empty());

  write_scan({.name = "", .tilt = {0.3, 0}});
  const nlohmann::json report = run_failing("optimize", R"({"optimizer": {"steps": 50},
      "field": {"profile": "conic_cap", "reduce": "max"}, "bumps": [[52, 35]],
      "losses": [{"type": "height", "target": "t.csv", "measured": true}]})");
  CHECK_CONTAINS(report["failures"].dump(), "variance unexplained");
}

TEST_CASE("each optimizer fits a conic, unless it is fixed or bounded" *
          doctest::test_suite("device") * doctest::skip(kIsSanitized)) {
  Sandbox box;
  box.write_heights("t.csv", 17, 17, [](double x, double y) {
    return conic_sag(7, 6, -1.5) - conic_sag(std::min(std::hypot(x - 8, y - 8), 7.0), 6, -1.5);
  });
  const auto fitted = [&](const std::string& keys, const char* optimizer) {
    const Design design = box.load(
        fmt::format(R"({{"field": {{"profile": "conic_cap", "offset": 0, {}}}, "optimizer": {{{}}},
        "bumps": [{{"center": [8.2, 7.9], "radius": 7.3, "amplitude": 3}}],
        "losses": [{{"type": "height", "target": "t.csv"}}]}})",
                    keys, optimizer),
        Purpose::kFit);
    return solve(design, {device}, box.notes).field.bumps[0].conic;
  };
  CHECK(std::abs(fitted(R"("conic": 1)", R"("steps": 300)") + 1.5) < 0.02);
  CHECK(std::abs(fitted(R"("conic": 1)", R"("steps": 60, "polish": true)") + 1.5) < 0.002);
  CHECK(fitted(R"("conic": -1, "fixed": ["conic"])", R"("steps": 10, "polish": true)") == -1);
  CHECK(fitted(R"("bounds": {"conic": [-0.1, 0]})", R"("steps": 20, "polish": true)") == -0.1);
}

TEST_CASE("a lenslet keeps its focal length while its conic is fitted") {
  Sandbox box;
  box.write_heights("t.csv", 17, 17, [](double x, double y) {
    return conic_sag(7, 9.8, -2) - conic_sag(std::min(std::hypot(x - 8, y - 8), 7.0), 9.8, -2);
  });
  for (const char* fixed : {"", R"("radius")"}) {
    const Design design = box.load(
        fmt::format(
            R"({{"field": {{"profile": "conic_cap", "focal_length": 20, "radius": 7, "fixed": [{}]}},
        "bumps": [[8, 8]], "optimizer": {{"steps": 200, "polish": true}},
        "losses": [{{"type": "height", "target": "t.csv"}}]}})",
            fixed),
        Purpose::kFit);
    const Bump bump = solve(design, {Device::kCpu}, box.notes).field.bumps[0];
    CHECK(std::abs(bump.conic + 2) < 0.01);
    CHECK(bump.amplitude == doctest::Approx(conic_sag(bump.radius_u, 9.8, bump.conic)));
  }
}

TEST_CASE("a conic cap that is placed with another height keeps its shape") {
  Sandbox box;
  const auto height = [&](const char* place) {
    const Design design = box.load(fmt::format(
        R"({{"mesh": {{"grid": {{"size": 8, "vertices": [9, 9]}}}}, "place": {{{}}},
        "field": {{"profile": "conic_cap"}}, "bumps": [{{"center": [4, 4], "radius": 3, "amplitude": 2, "conic": 0.5}}]}})",
        place));
    return exact_heights(design.problem.shape, design.start, {}, std::array{Point{6, 5}})[0];
  };
  CHECK(height(R"("height": 3)") == doctest::Approx(3 * height("")));
}

}  // namespace bumpfit::test
