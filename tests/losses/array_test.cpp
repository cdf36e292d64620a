// Gapless arrays, from the example photographs, which wave optics made.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/base/groups.hpp"
#include "core/base/random.hpp"
#include "core/base/statistics.hpp"
#include "core/io/raster/formats.hpp"
#include "core/io/raster/raster_file.hpp"
#include "core/losses/caustic/array/foci.hpp"
#include "core/losses/caustic/array/model.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

Raster example_light(const std::string& name, std::size_t resolution, Encoding encoding) {
  return light_of(read_picture(examples_folder() / "assets" / name), resolution, false, encoding);
}

struct ArrayBench : Workshop {
  ArrayBench() {
    for (const char* name : {"gapless-near.png", "gapless-far.png", "gapless.csv"})
      std::filesystem::copy_file(examples_folder() / "assets" / name, path(name));
  }

  ProgramRun measure(const std::string& files, const std::string& distances,
                     const std::string& more = "") {
    return shell(fmt::format(
        "bumpfit init measure {} --size 2 --distance {} --ior 1.52 --linear > c.json && "
        "bumpfit optimize c.json -o o {}",
        files, distances, more));
  }

  /// An empty cell becomes NaN.
  [[nodiscard]] std::vector<std::vector<double>> table(const std::string& name) const {
    std::istringstream lines(read(name));
    std::vector<std::vector<double>> rows;
    std::string line;
    for (std::getline(lines, line); std::getline(lines, line);) {
      std::istringstream cells(line + ",");
      rows.emplace_back();
      for (std::string cell; std::getline(cells, cell, ',');)
        rows.back().push_back(cell.empty() ? NAN : std::stod(cell));
    }
    return rows;
  }

  /// Checks the centers, and returns each radius of curvature's relative error.
  [[nodiscard]] std::vector<double> radius_errors(double tolerance) const {
    const auto found = table("o/bumps.csv");
    REQUIRE(found.size() == 24);
    return mapped(table("gapless.csv"), [&](const std::vector<double>& truth) {
      const auto gap = [&](const auto& row) {
        return std::hypot(row[0] - truth[0], row[1] - truth[1]);
      };
      const auto nearest = std::ranges::min(found, {}, gap);
      CHECK(gap(nearest) < tolerance);
      return std::abs(nearest.at(4) / truth[2] - 1);
    });
  }
};

}  // namespace

TEST_CASE("two photographs give a gapless array's lenslets and its pupil") {
  ArrayBench bench;
  // The sensor has slipped by two rows and three columns, and has a hot pixel in a dark corner.
  Raster far = example_light("gapless-far.png", 200, Encoding::kLinear);
  std::ranges::rotate(far.values, far.values.begin() + 403);
  far.values[8 * 200 + 8] = std::ranges::max(far.values);
  bench.write("far.npy", encode_npy(far));
  const ProgramRun run = bench.measure("gapless-near.png far.npy", "6,10", "--set grow.count=26");
  REQUIRE_MESSAGE(run.status == 0, run.err);
  CHECK_CONTAINS(run.err, "lies 0.036 beside");
  CHECK_CONTAINS(run.err, "with no gaps");
  const std::vector<double> errors = bench.radius_errors(0.01);
  REQUIRE(std::ranges::all_of(errors, [](double error) { return error < 0.08; }));
  CHECK(quantile(errors, 0.5) < 0.03);
  const nlohmann::json result = bench.read_json("o/result.json");
  for (const char* entry : {"losses/0/aperture/", "losses/1/aperture/"}) {
    CHECK(std::abs(number_at(result, std::string(entry) + "diameter") - 1.7) < 0.02);
    CHECK(std::abs(number_at(result, std::string(entry) + "center/1") - 1) < 0.01);
  }
  CHECK(number_at(bench.read_json("o/report.json"), "losses/1/unexplained") < 0.2);

  if (kIsSanitized) return;
  const ProgramRun swapped = bench.measure("gapless-far.png gapless-near.png", "6,10");
  CHECK(swapped.status == 2);
  CHECK_CONTAINS(swapped.err, "distance swapped");
}

TEST_CASE("one photograph near the foci gives centers, and names the one that would give radii" *
          doctest::skip(kIsSanitized)) {
  ArrayBench bench;
  // The run finds for itself that the lenslets meet.
  const ProgramRun run = bench.measure("gapless-near.png", "6", "--set field.reduce=sum");
  REQUIRE_MESSAGE(run.status == 0, run.err);
  CHECK_CONTAINS(run.err, "a second one at a distance of about 9.6 mm");
  const auto is_empty = [](double error) { return std::isnan(error); };
  CHECK(std::ranges::all_of(bench.radius_errors(0.03), is_empty));
  REQUIRE(bench.shell("bumpfit apply o/result.json -o p").status == 0);
  CHECK(bench.read("p/bumps.csv") == bench.read("o/bumps.csv"));

  const ProgramRun few = bench.shell("bumpfit optimize c.json -o q --set grow.count=12");
  CHECK(few.status == 1);
  CHECK_CONTAINS(few.err, "variance unexplained");
}

TEST_CASE("spots are counted at any resolution, and tell gapless lenslets from separate ones") {
  for (const std::size_t resolution : {100, 200, 500}) {
    for (const char* name : {"gapless-near.png", "gapless-far.png"}) {
      const Foci foci = find_foci(std::array{example_light(name, resolution, Encoding::kLinear)});
      CHECK(foci.places.size() == 24);
      CHECK(foci.is_gapless);
    }
  }
  CHECK(!find_foci(std::array{example_light("plate-photo.png", 128, Encoding::kSrgb)}).is_gapless);
  CHECK(find_foci(std::array{Raster{40, 30, std::vector(1200, 0.5)}}).places.empty());
}

TEST_CASE("the array model's gradient agrees with finite differences") {
  constexpr std::size_t kSide = 32;
  Random random(5);
  std::vector<ArrayPhotograph> photographs;
  for (const double distance : {0.7, 1.3}) {
    const auto noise = [&] {
      return by_index(kSide * kSide, [&](Index) { return random.uniform(-0.2, 2); });
    };
    const auto weights = row_by_row(kSide, kSide, [](double x, double y) {
      return std::min(x, y) > 0 && std::max(x, y) < kSide - 1 ? 1.0 : 0.0;
    });
    photographs.push_back({{kSide, kSide, noise()},
                           weights,
                           by_index(kSide * kSide, [](Index i) { return i % 7 == 0; }),
                           distance,
                           2,
                           noise()});
  }
  const ParaxialArray array{{{10, 11}, {21, 12}, {15, 21}},
                            36,
                            {{{1, 0.5, -0.3, 0.9, 0.05, -0.02, 0.03, -0.04, 0.02, 0.05}},
                             {{-2, -0.2, 0.4, 1.2, -0.03, 0.04}},
                             {{0, 0.3, 0.1, 0.6, 0.02, 0.01}},
                             {{15.3, 15.6, 12.4, -8, -0.3}},
                             {{0.1, 0.2, 0.1, 0.3}},
                             {{-0.1, 0.1, 0.2, -0.4, 0.3, -0.2}}}};
  ArrayModel model(photographs, array, 12);
  std::vector<Unknowns> gradient(array.rows.size());
  std::vector<Unknowns> ignored(gradient.size());
  model.evaluate(array, gradient);
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    for (std::size_t k = 0; k < gradient[i].at.size(); ++k) {
      constexpr double kStep = 1e-6;
      const auto loss_at = [&](double change) {
        ParaxialArray moved = array;
        moved.rows[i].at[k] += change;
        return model.evaluate(moved, ignored);
      };
      const double slope = (loss_at(kStep) - loss_at(-kStep)) / (2 * kStep);
      INFO(i, " ", k, ": ", gradient[i].at[k], " against ", slope);
      CHECK(std::abs(gradient[i].at[k] - slope) < 1e-3 * (1 + std::abs(slope)));
    }
  }
}

TEST_CASE("an aperture lights only its disc, in the design and in the check") {
  Workshop shop;
  shop.write_picture("disc.png", 32, 32, [](double right, double down) {
    return std::hypot(right - 0.6, down - 0.5) < 0.25 ? 1 : 0;
  });
  const auto config = [](const std::string& aperture) {
    return fmt::format(R"({{"mesh": {{"grid": {{"size": 20, "vertices": [65, 65]}}}},
        "export": {{"solid": {{"thickness": 3}}}}, "losses": [{{"type": "caustic", "view": "back",
        "target": "disc.png", "distance": 50, "resolution": 32, "aperture": {}}}]}})",
                       aperture);
  };
  const nlohmann::json report =
      shop.run("apply", config(R"({"center": [12, 10], "diameter": 10})"));
  const nlohmann::json other = shop.run("apply", config(R"({"center": [8, 10], "diameter": 10})"));
  CHECK(number_at(report, "losses/0/dark_leak") < 0.04);
  CHECK(number_at(other, "losses/0/dark_leak") > 0.4);
  CHECK(number_at(report, "losses/0/final") < 0.2 * number_at(other, "losses/0/final"));
  CHECK_CONTAINS(shop.read("o/part.md"), "a disc 10 wide around (8, 10,");
  CHECK_CONTAINS(shop.refusal(config(R"({"center": [50, 10], "diameter": 10})")),
                 "losses.0.aperture: leaves none");
  CHECK_CONTAINS(shop.refusal(config(R"("fit")")), "only a photograph");
}

TEST_CASE("init measure refuses photographs and distances that do not belong together") {
  ArrayBench bench;
  bench.write_picture("wide.png", 200, 100, letter_f);
  const auto refusal = [&](const std::string& words) {
    const ProgramRun run = bench.shell("bumpfit init " + words);
    CHECK(run.status == 2);
    return run.err;
  };
  CHECK_CONTAINS(refusal("measure gapless-near.png gapless-far.png --size 2 --distance 6"),
                 "one number for each photograph");
  CHECK_CONTAINS(refusal("measure gapless-near.png --size 2 --distance 6,5"),
                 "decimals with a point");
  CHECK_CONTAINS(refusal("measure gapless-near.png --size 2 --distance ''"), "--distance");
  CHECK_CONTAINS(refusal("measure gapless-near.png wide.png --size 2 --distance 6,10"),
                 "wide.png: has another shape");
  CHECK_CONTAINS(refusal("measure gapless-near.png --size 2 --distance 6 --ior 0.9"), "--ior");
  CHECK_CONTAINS(refusal("caustic gapless-near.png gapless-far.png"), "takes one file");
  CHECK_CONTAINS(refusal("caustic --distance 2,5"), "takes one --distance");
}

}  // namespace bumpfit::test
