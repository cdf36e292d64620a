// Bumps on curved parts. The exports are measured here by plain geometry, and not through a chart.
#include "core/geometry/orientation.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/raster/formats.hpp"
#include "tests/support/pottery.hpp"

namespace bumpfit::test {

TEST_CASE_FIXTURE(
    Pottery,
    "a dent keeps its size anywhere on a cup, the seam included, and the inner wall stays" *
        doctest::skip(kIsSanitized)) {
  for (const double turn : {0.0, 0.3}) {
    write_cup(180, turn);
    // The dents of one run do not touch.
    for (const std::vector<double>& angles : {std::vector{0.0, 1.3, kPi}, {-3.0, 7.0}}) {
      INFO(turn, " ", angles[0]);
      auto config =
          nlohmann::json::parse(on_cup(kCylinder, dent(0, 20) + R"(, "export": {"solid": {}})"));
      config["bumps"] = std::vector(angles.size(), config["bumps"][0]);
      for (std::size_t k = 0; k < angles.size(); ++k)
        config["bumps"][k]["center"][0] = kRadius * angles[k];
      const auto report = run("apply", config.dump());
      const auto dents_at = [&](Point p) {
        double sum = 0;
        for (const double angle : angles)
          sum += dent_at({kRadius * std::remainder(p.x / kRadius - angle, 2 * kPi), p.y});
        return sum;
      };
      // This is 0.5% of the depth. A dent 1% too wide would be off by more than that.
      CHECK(wall_error(0, dents_at) < 0.01);
      CHECK(report["warnings"].empty());
      CHECK(report["solid"]["watertight"] == true);
      CHECK(std::abs(number_at(report, "solid/thinnest") - 2) < 0.05);
    }
    const Mesh before = read_obj(path("cup.obj"));
    const Mesh after = exported();
    CHECK(is_watertight(after));
    for (std::size_t v = 0; v < before.positions.size(); ++v)
      REQUIRE(after.positions[v] == before.positions[v]);
  }
}

TEST_CASE_FIXTURE(Pottery, "a texture's chart has the part's lengths, and its seam stays shut" *
                               doctest::skip(kIsSanitized)) {
  write_cup(180);
  const std::string keys = R"("wrap": "uv", "select": {"group": "wall"}, "refine": {"edge": 1})";
  run("apply", on_cup(keys, dent(kRadius * 2, 20)));
  CHECK(wall_error(2, dent_at) < 0.01);
  run_failing("apply", on_cup(keys, dent(1, 20)));
  CHECK(is_watertight(exported()));
}

TEST_CASE_FIXTURE(Pottery, "the displacement fades towards the faces that stay" *
                               doctest::skip(kIsSanitized)) {
  write_cup(180);
  run("apply", on_cup(std::string(kCylinder) + R"(, "fade": 4)", R"("field": {"offset": 1})"));
  double worst = 0;
  for (const Vec3& p : exported().positions) {
    const double t = std::min({p[2] / 4, 10 - p[2] / 4, 1.0});
    if (radius_of(p) > kRadius - 0.1)
      worst = strict_max(worst, std::abs(radius_of(p) - kRadius - t * t * (3 - 2 * t)));
  }
  CHECK(worst < 0.03);
}

TEST_CASE_FIXTURE(Pottery, "a fit makes up for the fade") {
  write_cup(90);
  // The dent's foot reaches into the fade, which ends 10 above the bottom.
  write_dent();
  const auto report =
      run("optimize", on_cup(std::string(kCylinder) + R"(, "fade": 10)",
                             R"("field": {"detail": {"cells": 64}}, "optimizer": {"steps": 100},
      "losses": [{"type": "height", "target": "t.csv", "spacing": 0.5, "origin": [-8, 2]}])"));
  CHECK(number_at(report, "losses/0/max_error") < 0.1);
  CHECK(shell("bumpfit gradcheck o/result.json").status == 0);
}

TEST_CASE_FIXTURE(
    Pottery, "grown bumps and detail fit a target across the seam, and verify measures the part") {
  write_cup(90, 0.3);
  write_dent();
  const std::string loss = fmt::format(
      R"("losses": [{{"type": "height", "target": "t.csv", "spacing": 0.5, "origin": [{}, 12]}}], "export": {{"solid": {{}}}})",
      kPi * kRadius - 8);
  for (
      const std::string& field : first_if_sanitized<std::string>(
          {R"("grow": {"count": 1}, "field": {"profile": "cosine"}, "optimizer": {"steps": 300}, )",
           R"("field": {"detail": {"cells": 64}}, "optimizer": {"steps": 100}, )"})) {
    INFO(field);
    const auto report = run("optimize", on_cup(kCylinder, field + loss));
    CHECK(wall_error(kPi, dent_at) < 0.08);
    CHECK(shell("bumpfit gradcheck o/result.json --device cuda-emulated").status == 0);
    REQUIRE(shell("bumpfit apply o/result.json -o p").status == 0);
    CHECK(read("p/surface.obj") == read("o/surface.obj"));
    const auto checked =
        nlohmann::json::parse(shell("bumpfit verify o/result.json o/solid.stl --json").out);
    CHECK(std::abs(number_at(checked, "losses/0/rmse") - number_at(report, "losses/0/rmse")) <
          1e-5);
    CHECK(number_at(checked, "strayed") < 1e-5);
  }
  // The bare cup lacks the dent, and one that has moved is no longer where it was.
  const auto bare = nlohmann::json::parse(shell("bumpfit verify o/result.json cup.obj --json").out);
  CHECK(std::abs(number_at(bare, "losses/0/max_error") - 2) < 0.05);
  REQUIRE(shell("awk '/^v /{$4+=0.5}1' o/surface.obj > raised.obj").status == 0);
  CHECK(
      number_at(nlohmann::json::parse(shell("bumpfit verify o/result.json raised.obj --json").out),
                "strayed") > 0.4);
}

TEST_CASE_FIXTURE(Pottery,
                  "a relief that would flatten a dome is named, and under a wrap the dome stays") {
  write_dome();
  write_picture("p.png", 16, 16, letter_f);
  const auto config = [](const std::string& keys) {
    return fmt::format(
        R"({{"mesh": {{"file": "dome.obj"{}}}, "field": {{"detail": {{"cells": 16}}}}, "optimizer": {{"steps": 60}},
        "losses": [{{"type": "relief", "target": "p.png", "resolution": 16}}, {{"type": "slope", "max": 30}}], "export": {{"solid": {{"thickness": 2}}, "ply": true}}}})",
        keys);
  };
  CHECK_CONTAINS(error_of([&] { load(config(""), Purpose::kFit); }), "set mesh.wrap");
  const auto report = run("optimize", config(R"(, "wrap": "plane")"));
  CHECK(number_at(report, "losses/0/final") < 0.85 * number_at(report, "losses/0/initial"));
  CHECK(report["losses"][1]["met"] == true);
  CHECK(report["solid"]["watertight"] == true);
  double worst = 0;
  for (const Vec3& p : read_mesh(path("o/surface.ply"), notes).positions)
    worst = strict_max(worst, std::abs(length(p) - 40));
  CHECK(worst < 1.5);
}

TEST_CASE_FIXTURE(Pottery, "normals are fitted in the chart") {
  write_dome();
  std::vector<std::uint8_t> colours;
  for (int i = 0; i < 41 * 41; ++i) {
    for (const double part : unit({0.3 * std::sin(i % 41 * kPi / 10), 0, 1}))
      colours.push_back(static_cast<std::uint8_t>(std::lround(127.5 * (part + 1))));
  }
  write("n.png", encode_rgb_png(41, 41, colours.data()));
  const auto report =
      run("optimize",
          R"({"mesh": {"file": "dome.obj", "wrap": "plane"}, "field": {"detail": {"cells": 20}},
      "optimizer": {"steps": 100}, "losses": [{"type": "normals", "target": "n.png"}]})");
  CHECK(number_at(report, "losses/0/rmse") < 1.5);
}

TEST_CASE_FIXTURE(Pottery, "a dent reaches the opposite wall only if the config selects it" *
                               doctest::skip(kIsSanitized)) {
  write_cup(90);
  const auto config = [](const std::string& keys) {
    return on_cup(R"("up": "x", "refine": {"edge": 1.5})" + keys, dent(0, 20));
  };
  const auto far_wall = [&] {
    double worst = 0;
    for (const Vec3& p : exported().positions) {
      if (p[0] < 0 && std::abs(p[2] - 20) < 8)
        worst = strict_max(
            worst, std::min(std::abs(radius_of(p) - kInside), std::abs(radius_of(p) - kRadius)));
    }
    return worst;
  };
  run("apply", config(R"(, "select": "top")"));
  CHECK(far_wall() > 1);
  for (const std::string keys : {"", R"(, "select": "visible")", R"(, "wrap": "plane")"}) {
    CHECK(warnings("apply", config(keys)) == "[]");
    CHECK(far_wall() < 0.02);
    CHECK(is_watertight(exported()));
  }
  CHECK_CONTAINS(
      warnings("apply",
               on_cup(R"("up": "x", "select": "visible", "refine": {"edge": 1})", dent(14, 20))),
      "set mesh.wrap");
}

TEST_CASE_FIXTURE(Pottery,
                  "a design that misses its new part fails, and place moves, turns and scales it") {
  write_heights("t.csv", 21, 21, [](double x, double y) {
    return (1 - std::cos(kPi * x / 10)) * (1 - std::cos(kPi * y / 10)) * std::sin(x / 4);
  });
  run("optimize",
      R"({"field": {"detail": {"cells": 8}, "offset": 0, "tilt": [0, 0], "fixed": ["offset", "tilt"]}, "optimizer": {"steps": 60},
      "bumps": [{"center": [6, 12], "radius": [3, 2], "amplitude": 1}], "losses": [{"type": "height", "target": "t.csv"}]})");
  const Mesh before = exported();
  write_sheet("far.obj", 41, 41, [](double u, double v) { return Vec3{500 + 80 * u, 80 * v, 0}; });
  const std::string command = "bumpfit apply o/result.json --mesh far.obj -o p ";
  Spec moved =
      read_config(path("o/result.json"), {path("far.obj").string(), {}, {"losses=[]"}, {}});
  read_inputs(moved, notes);
  CHECK_CONTAINS(failures_of(prepare(moved, Purpose::kApply, notes)),
                 "100% of the design lies beside");
  for (const int angle : {0, 90}) {
    const ProgramRun placed = shell(
        command + fmt::format(R"(--set 'place={{"angle": {}, "scale": 2, "height": 3}}')", angle));
    REQUIRE(placed.status == 0);
    CHECK(placed.err.find("beside") == std::string::npos);
    const Mesh after = read_obj(path("p/surface.obj"));
    double worst = 0;
    for (const Vec3& p : before.positions) {
      const Point at = angle == 0 ? Point{p[0] + 10, p[1] + 10} : Point{30 - p[1], p[0] + 10};
      const auto found = std::ranges::min(after.positions, {}, [&](const Vec3& q) {
        return length(Point{q[0] - 500, q[1]} - 2 * at);
      });
      worst = strict_max(worst, std::abs(found[2] - 3 * p[2]));
    }
    // A detail that turns is resampled. The design is about 10 high.
    CHECK(worst < (angle == 0 ? 1e-9 : 0.05));
    REQUIRE(shell("bumpfit apply p/result.json -o q").status == 0);
    CHECK(read("q/surface.obj") == read("p/surface.obj"));
  }
}

TEST_CASE_FIXTURE(Pottery, "a design reads forwards on an inner wall and on a mirrored texture") {
  write_cup(90);
  REQUIRE(
      shell(
          R"(awk '/^vt/{$2=1-$2} /^f/&&n++%5==2{print "g inner"; print; print "g rest"; next}1' cup.obj > m && mv m cup.obj)")
          .status == 0);
  // Returns a positive number if the chart's x runs to the right of someone who faces the wall.
  const auto rightward = [&](const std::string& keys) {
    const Design design = load(on_cup(keys + R"(, "refine": {"edge": 2})", dent(40, 20)));
    CHECK(failures_of(design) == "");
    const Wrap& wrap = *design.wrap;
    const std::span<const Index> v = wrap.chart.flat.face(0);
    const auto at = [&](int k) { return wrap.part.positions[wrap.chart.sources[v[k]]]; };
    const double facing = radius_of(at(0)) > kInside + 1 ? 1 : -1;
    return area_normal(wrap.chart.flat, 0)[2] * facing *
           dot(cross(at(1) - at(0), at(2) - at(0)), {at(0)[0], at(0)[1], 0});
  };
  for (const std::string keys : {R"("wrap": "uv", "select": {"group": "wall"})",
                                 R"("wrap": "cylinder", "select": {"group": "inner"})"}) {
    CHECK(rightward(keys) > 0);
    CHECK(rightward(keys + R"(, "flip": false)") < 0);
    CHECK_FALSE(
        load(
            on_cup(
                keys + R"(, "refine": {"edge": 4})",
                R"("version": 1, "units": "", "optimizer": {"seed": 0}, "field": {"fixed": [], "bounds": {}})"))
            .spec.mesh.flips);
  }
}

TEST_CASE_FIXTURE(
    Pottery, "place keeps bumps together across a cylinder's seam, and will not tear a detail") {
  write_cup(30);
  const auto tears = [&](const std::string& place) {
    const ProgramRun placed = shell("bumpfit apply o/result.json -o p --set 'place=" + place + "'");
    const bool is_named = placed.err.find("cut in two") != std::string::npos;
    REQUIRE_MESSAGE(placed.status == (is_named ? 2 : 0), placed.err);
    return is_named;
  };
  write_dent();
  for (const bool on_seam : first_if_sanitized({true, false})) {
    for (
        const std::string& keys :
        {fmt::format(
             R"("field": {{"radius": 2, "amplitude": 1}}, "bumps": [[-{0}, 20], [{0}, 20]], "optimizer": {{"steps": 0}})",
             on_seam ? 58 : 5),
         std::string(R"("field": {"detail": {"cells": 32}}, "optimizer": {"steps": 20})")}) {
      INFO(on_seam, keys);
      run("optimize",
          on_cup(
              R"("wrap": "cylinder", "refine": {"edge": 2})",
              keys +
                  fmt::format(
                      R"(, "losses": [{{"type": "height", "target": "t.csv", "spacing": 0.5, "origin": [{}, 12]}}])",
                      on_seam ? 55 : -8)));
      const bool has_bumps = keys.find("bumps") != std::string::npos;
      CHECK(tears(R"({"scale": 0.8})") == (on_seam && !has_bumps));
      if (has_bumps) CHECK(std::abs(number_at(read_json("p/result.json"), "bumps/0/center/0")) < 5);
      CHECK_FALSE(tears(R"({"center": [30, 20]})"));
      if (has_bumps || on_seam) continue;
      Spec wide =
          read_config(path("o/result.json"), {{}, {}, {R"(place={"scale": 20, "height": 1})"}, {}});
      read_inputs(wide, notes);
      CHECK_CONTAINS(failures_of(prepare(wide, Purpose::kApply, notes)), "wider than");
    }
  }
}

}  // namespace bumpfit::test
