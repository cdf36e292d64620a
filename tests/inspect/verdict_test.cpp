// A run that exits 0 has made what was asked, and any other makes no part.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/io/mesh/mesh_file.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

struct Judged : Workshop {
  Judged() {
    write_picture("f.png", 32, 32, letter_f);
    write_picture("grey.png", 32, 32,
                  [](double x, double y) { return 0.3 + 0.7 * letter_f(x, y); });
    write_heights("t.csv", 17, 17, [](double x, double y) { return std::sin(x / 2 + y / 3); });
  }

  static std::string plate(const std::string& losses, int steps, const std::string& more = "") {
    return fmt::format(
        R"({{"units": "mm", "mesh": {{"grid": {{"size": 20, "vertices": [65, 65]}}}},
        "field": {{"detail": {{"cells": 32}}}}, "optimizer": {{"steps": {}}}, "losses": [{}],
        "export": {{"solid": {{"thickness": 3}}{}}}}})",
        steps, losses, more);
  }
  static std::string lens(const char* picture, const std::string& keys = R"("distance": 60)") {
    return fmt::format(R"({{"type": "caustic", "target": "{}", "resolution": 32, {}}})", picture,
                       keys);
  }
  std::string failures(const std::string& command, const std::string& config) {
    return run_failing(command, config)["failures"].dump();
  }
};

}  // namespace

TEST_CASE_FIXTURE(Judged, "a lens under a lamp keeps both its least thickness and its stock" *
                              doctest::skip(kIsSanitized)) {
  write_picture("face.png", 32, 32,
                [](double x, double y) { return std::hypot(x - 0.4, y - 0.5) < 0.25 ? 1 : 0.2; });
  const ProgramRun made = shell(
      "bumpfit init caustic face.png --size 60 --light 150 --light-width 3 --stock 10 > c.json && "
      "bumpfit optimize c.json --set mesh.grid.vertices=[65,65] --set field.detail.cells=32 "
      "--set losses.0.resolution=32 --steps 80 -o o --json && "
      "bumpfit verify o/result.json o/solid.stl >&2");
  REQUIRE_MESSAGE(made.status == 0, made.err);
  const nlohmann::json report = nlohmann::json::parse(made.out);
  CHECK(number_at(report, "solid/thinnest") > 0.98 * 3);
  CHECK(number_at(report, "solid/height") <= 10);
  // The picture would use all the depth that there is.
  CHECK(number_at(report, "solid/height") - number_at(report, "solid/thinnest") > 3);

  const ProgramRun thin =
      shell("bumpfit verify o/result.json o/solid.stl --set export.solid.thickness=7");
  CHECK(thin.status == 1);
  CHECK_CONTAINS(thin.err, "export.solid.thickness: 7 is NOT met");
  CHECK_CONTAINS(failures("apply", R"({"mesh": {"grid": {"size": 20, "vertices": [33, 33]}},
      "bumps": [{"center": [10, 10], "radius": 4, "amplitude": -3}], "export": {"solid": {"thickness": 3}},
      "losses": [{"type": "caustic", "target": "f.png", "resolution": 8, "distance": 60, "thickness": 4}]})"),
                 "at its thinnest");
}

TEST_CASE_FIXTURE(Judged, "a top that starts below its least thickness is lifted") {
  const nlohmann::json report =
      run("optimize", plate(lens("grey.png", R"("distance": 60, "thickness": 2)"), 40));
  CHECK(number_at(report, "solid/thinnest") > 0.98 * 3);
}

TEST_CASE_FIXTURE(Judged,
                  "a plain miss fails optimize and verify, but a rough fit and apply pass") {
  CHECK_CONTAINS(failures("optimize", plate(lens("f.png", R"("distance": 20, "size": 400)"), 40)),
                 "most of the light misses");
  CHECK(shell("bumpfit verify c.json o/surface.obj").status == 1);
  CHECK(run("apply", plate(lens("f.png"), 400))["failures"].empty());

  for (const std::string& loss :
       {lens("grey.png"), std::string(R"({"type": "relief", "target": "f.png"})"),
        std::string(R"({"type": "height", "target": "t.csv", "spacing": 1.25})")}) {
    INFO(loss);
    CHECK(run("optimize", plate(loss, 10))["failures"].empty());
    CHECK(shell("bumpfit verify c.json o/solid.stl").status == 0);
    CHECK_CONTAINS(failures("optimize", plate(loss, 0)), "no better than a level plate");
    CHECK(shell("bumpfit verify c.json o/surface.obj").status == 1);
  }
}

TEST_CASE_FIXTURE(Judged, "lenslets are judged at their own pitch") {
  write_picture("white.png", 8, 8, [](double, double) { return 1; });
  CHECK(run("optimize", R"({"mesh": {"grid": {"size": 20, "vertices": [65, 65]}},
      "field": {"profile": "spherical_cap", "reduce": "max", "focal_length": 60},
      "grow": {"count": 9, "layout": "grid"}, "optimizer": {"steps": 60},
      "losses": [{"type": "caustic", "target": "grey.png", "resolution": 16, "distance": 60}]})")
            ["failures"]
                .empty());
}

TEST_CASE_FIXTURE(Judged, "an error that the cap on the bumps keeps out of reach fails") {
  CHECK_CONTAINS(failures("optimize", R"({"grow": {"count": 3, "until_rmse": 1e-4},
      "optimizer": {"steps": 100}, "losses": [{"type": "height", "target": "t.csv"}]})"),
                 "grow.until_rmse: 0.0001 is NOT met");
}

TEST_CASE_FIXTURE(Judged, "a field that falls between the vertices fails") {
  CHECK_CONTAINS(failures("apply", R"({"mesh": {"grid": {"size": 20, "vertices": [3, 3]}},
      "bumps": [{"center": [5, 5], "radius": 1, "amplitude": 1}]})"),
                 "misses most of the field");
}

TEST_CASE_FIXTURE(Judged, "a screen in a mirror's beam is named") {
  const std::string config = plate(lens("f.png", R"("distance": 60, "surface": "mirror")"), 5);
  CHECK_CONTAINS(failures("apply", config), "losses.0.light: the screen stands between");
  const ProgramRun refused = shell("bumpfit optimize c.json -o refused");
  CHECK(refused.status == 2);
  CHECK_CONTAINS(refused.err, "losses.0.light: the screen stands between");
}

TEST_CASE_FIXTURE(Judged, "light that meets a chamfer is left out of a lens") {
  write("slab.obj",
        "v .4 .4 0\nv 19.6 .4 0\nv 19.6 19.6 0\nv .4 19.6 0\nv 0 0 .4\nv 20 0 .4\nv 20 20 .4\n"
        "v 0 20 .4\nv 0 0 5\nv 20 0 5\nv 20 20 5\nv 0 20 5\nf 4 3 2 1\nf 9 10 11 12\nf 1 2 6 5\n"
        "f 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\nf 5 6 10 9\nf 6 7 11 10\nf 7 8 12 11\nf 8 5 9 12\n");
  run("apply", R"({"mesh": {"file": "slab.obj", "refine": {"edge": 0.3}},
      "losses": [{"type": "caustic", "target": "grey.png", "resolution": 50, "distance": 60}]})");
  const Raster light = check_export().losses[0].image;
  const double middle = light.values[25 * 50 + 25];
  CHECK(std::abs(middle * 48 * 48 - 1) < 0.05);
  CHECK(light.values[25 * light.columns] < 0.2 * middle);
}

TEST_CASE_FIXTURE(Judged, "a number out of range is named, and one at its end does no harm") {
  const auto lamp = [](const char* diameter) {
    return plate(lens("f.png", fmt::format(R"("distance": 60, "thickness": 6,
        "light": {{"position": [10, 10, -90], "diameter": {}}})",
                                           diameter)),
                 1);
  };
  CHECK_CONTAINS(refusal(lamp("1e160")), "losses.0.light.diameter: must be from -1e+40 to 1e+40");
  CHECK_CONTAINS(refusal(lamp("1e40")), "losses.0.light");
  CHECK_CONTAINS(refusal(R"({"field": {"amplitude": 1e160}})"), "field.amplitude: must be from");
  CHECK_CONTAINS(shell("bumpfit init caustic f.png --size 1e160").err, "--size: must be from");
}

TEST_CASE_FIXTURE(Judged, "a photograph of one's own needs its lengths") {
  const ProgramRun run = shell("bumpfit init measure f.png --size 9");
  CHECK(run.status == 2);
  CHECK(run.out.empty());
  CHECK_CONTAINS(run.err, "--distance");
}

TEST_CASE_FIXTURE(Judged, "a unit's name stays text in the part's sheet") {
  run("apply", R"({"units": "<b>|", "mesh": {"grid": {"size": 9, "vertices": [3, 3]}},
      "export": {"solid": {"thickness": 1}}})");
  CHECK(read("o/part.md").find('<') == std::string::npos);
  CHECK_CONTAINS(read("o/part.md"), "9 × 9 &#60;b&#62;&#124;, and");
}

}  // namespace bumpfit::test
