// Bumps on curved parts. The exports are measured here by plain geometry, and not through a chart.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/geometry/orientation.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/raster/formats.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/verdict.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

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

double dent_at(Point p) {
  const double rho = length(p - Point{0, 20}) / 6;
  return rho < 1 ? -(1 + std::cos(kPi * rho)) : 0;
}

constexpr const char* kCylinder = R"("wrap": "cylinder", "refine": {"edge": 1})";

}  // namespace

TEST_CASE_FIXTURE(
    Pottery,
    "a dent keeps its size anywhere on a cup, the seam included, and the inner wall stays" *
        doctest::skip(kIsSanitized)) {
  for (const double turn : {0.0, 0.3}) {
    write_cup(180, turn);
    for (const double angle : {0.0, 1.3, kPi, -3.0, 7.0}) {
      INFO(turn, " ", angle);
      const auto report = run(
          "apply", on_cup(kCylinder, dent(kRadius * angle, 20) + R"(, "export": {"solid": {}})"));
      // This is 0.5% of the depth. A dent 1% too wide would be off by more than that.
      CHECK(wall_error(angle, dent_at) < 0.01);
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

TEST_CASE_FIXTURE(Pottery, "a texture's chart has the part's lengths, and its seam stays shut") {
  write_cup(180);
  const std::string keys = R"("wrap": "uv", "select": {"group": "wall"}, "refine": {"edge": 1})";
  run("apply", on_cup(keys, dent(kRadius * 2, 20)));
  CHECK(wall_error(2, dent_at) < 0.01);
  run_failing("apply", on_cup(keys, dent(1, 20)));
  CHECK(is_watertight(exported()));
}

TEST_CASE_FIXTURE(Pottery, "the displacement fades towards the faces that stay") {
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
  write_heights("t.csv", 33, 33, [](double x, double y) {
    return dent_at({x / 2 - 8, y / 2 + 12});
  });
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
  write_heights("t.csv", 33, 33, [](double x, double y) {
    return dent_at({x / 2 - 8, y / 2 + 12});
  });
  const std::string loss = fmt::format(
      R"("losses": [{{"type": "height", "target": "t.csv", "spacing": 0.5, "origin": [{}, 12]}}], "export": {{"solid": {{}}}})",
      kPi * kRadius - 8);
  for (const std::string field :
       {R"("grow": {"count": 1}, "field": {"profile": "cosine"}, "optimizer": {"steps": 300}, )",
        R"("field": {"detail": {"cells": 64}}, "optimizer": {"steps": 100}, )"}) {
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

TEST_CASE_FIXTURE(Pottery, "a dent reaches the opposite wall only if the config selects it") {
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

TEST_CASE_FIXTURE(Pottery, "verify measures the outer wall of a part that is wound inward") {
  write_cup(90);
  const std::string reverse =
      R"(awk '/^g/{g=$2} /^f/{if (%) {s="f"; for(i=NF;i>1;i--) s=s" "$i; print s}; next} 1')";
  // The first is the closed cup, and the other is its outer wall alone.
  for (const auto& [kept, solid] :
       {std::pair{"1", "{}"}, {R"(g=="wall")", R"({"thickness": 1})"}}) {
    INFO(kept, solid);
    REQUIRE(
        shell(std::string(reverse).replace(reverse.find('%'), 1, kept) + " cup.obj > inward.obj")
            .status == 0);
    write_heights("t.csv", 33, 33, [](double x, double y) {
      return dent_at({x / 2 - 8, y / 2 + 12});
    });
    run("apply",
        fmt::format(
            R"({{"mesh": {{"file": "inward.obj", "up": "z", {}}}, {}, "export": {{"solid": {}}},
"losses": [{{"type": "height", "target": "t.csv", "spacing": 0.5, "origin": [-8, 12]}}]}})",
            kCylinder, dent(0, 20), solid));
    for (const std::string file : {"solid.stl", "surface.obj"}) {
      const auto checked =
          nlohmann::json::parse(shell("bumpfit verify o/result.json --json o/" + file).out);
      CHECK(number_at(checked, "losses/0/max_error") < 0.05);
      CHECK(number_at(checked, "strayed") < 1e-5);
    }
  }
  const ProgramRun open = shell("bumpfit apply c.json --set export.solid={}");
  CHECK(open.status == 1);
  CHECK_CONTAINS(open.err, "the part is open");
}

TEST_CASE_FIXTURE(Pottery, "a design that a wrap cuts or fades fails, and a sound one does not") {
  write_cup(90);
  const std::string texture =
      R"("wrap": "uv", "select": {"group": "wall"}, "refine": {"edge": 1.5})";
  CHECK(warnings("apply", on_cup(texture, dent(40, 20))) == "[]");
  CHECK_CONTAINS(failures(on_cup(texture, dent(1, 20))), "a seam of the texture cuts");
  CHECK_CONTAINS(failures(on_cup(kCylinder, dent(0, 39))), "mesh.fade");
  CHECK_CONTAINS(refusal(on_cup(R"("wrap": "cylinder")", dent(0, 20))), R"(no vertex can move)");

  REQUIRE(shell(R"(awk '/^g/{g=$2} !/^f/ || g=="wall"' cup.obj > tube.obj && mv tube.obj cup.obj)")
              .status == 0);
  const Design tube = load(on_cup(kCylinder, dent(0, 20)));
  for (const double thickness : {3, 25}) {
    CHECK(solid_of(*tube.wrap, displace(tube, tube.start), thickness).crosses_itself ==
          (thickness > kRadius));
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
  write_cup(90);
  const auto tears = [&](const std::string& place) {
    const ProgramRun placed = shell("bumpfit apply o/result.json -o p --set 'place=" + place + "'");
    const bool is_named = placed.err.find("cut in two") != std::string::npos;
    REQUIRE_MESSAGE(placed.status == (is_named ? 2 : 0), placed.err);
    return is_named;
  };
  write_heights("t.csv", 33, 33, [](double x, double y) {
    return dent_at({x / 2 - 8, y / 2 + 12});
  });
  for (const bool on_seam : {false, true}) {
    for (
        const std::string& keys :
        {fmt::format(
             R"("field": {{"radius": 2, "amplitude": 1}}, "bumps": [[-{0}, 20], [{0}, 20]], "optimizer": {{"steps": 0}})",
             on_seam ? 58 : 5),
         std::string(R"("field": {"detail": {"cells": 32}}, "optimizer": {"steps": 20})")}) {
      INFO(on_seam, keys);
      run("optimize",
          on_cup(
              kCylinder,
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

TEST_CASE_FIXTURE(Pottery, "a handle stays and does not pull the axis, and a wrong axis fails") {
  write_cup(90, 0, "v 40 -3 10\nv 40 3 10\nv 40 3 30\nv 40 -3 30\nf -4 -3 -2 -1\n");
  CHECK_CONTAINS(failures(on_cup(std::string(kCylinder) + R"(, "axis": [17, 0])", dent(0, 20))),
                 "mesh.axis");
  CHECK(warnings("apply", on_cup(kCylinder, dent(0, 20))) == "[]");
  CHECK(std::abs(number_at(read_json("o/result.json"), "mesh/axis/0")) < 1e-4);
  CHECK(std::ranges::count_if(exported().positions, [](const Vec3& p) { return p[0] == 40; }) == 4);
}

TEST_CASE_FIXTURE(Pottery, "an axis that distorts the chart fails, and a cone's own does not") {
  for (const double taper : {0.0, 16.0}) {
    write_sheet("cup.obj", 61, 21, [&](double u, double v) {
      const double radius = kRadius + taper * (v - 0.5);
      const double angle = u < 1 ? 2 * kPi * u : 0;
      return Vec3{radius * std::cos(angle), radius * std::sin(angle), 40 * v};
    });
    const auto about = [&](int x) {
      return failures(
          on_cup(fmt::format(R"("wrap": "cylinder", "axis": [{}, 0])", x), dent(0, 10, 1)));
    };
    CHECK(about(0) == "");
    CHECK_CONTAINS(about(5), "mesh.axis is not the wall's");
  }
}

TEST_CASE_FIXTURE(Pottery, "a written bump that adds to itself round a cylinder fails") {
  const auto band = [&](double arc, int radius, const std::string& more = "") {
    write_sheet("cup.obj", 41, 11, [&](double u, double v) {
      return Vec3{kRadius * std::cos(arc * (u - 0.5)), kRadius * std::sin(arc * (u - 0.5)), 40 * v};
    });
    return failures(on_cup(
        R"("wrap": "cylinder")",
        fmt::format(
            R"({}"field": {{"profile": "cosine"}}, "bumps": [{{"center": [0, 20], "amplitude": 1, "radius": [{}, 9]}}])",
            more, radius)));
  };
  CHECK(band(2 * kPi, 60) == "");
  CHECK_CONTAINS(band(2 * kPi, 100), "adds to itself");
  CHECK(band(2 * kPi, 100, R"("optimizer": {"steps": 9}, )") == "");
  CHECK(band(1, 100) == "");
  CHECK_CONTAINS(band(1, 1000), "adds to itself");
}

TEST_CASE_FIXTURE(Pottery, "a picture that mostly misses the wall is refused, but not a window") {
  write_cup(45);
  write_picture("p.png", 16, 16, letter_f);
  const auto fitted = [&](const std::string& keys) {
    return error_of([&] {
      load(on_cup(R"("wrap": "cylinder", "refine": {"edge": 4})",
                  R"("field": {"detail": {"cells": 8}}, "losses": [{"target": "p.png", )" + keys +
                      "}]"),
           Purpose::kFit);
    });
  };
  const std::string relief = R"("type": "relief", "resolution": 16, )";
  const std::string height = R"("type": "height", "scale": 0.01, )";
  for (const std::string& keys :
       {relief + R"("size": 40, "center": [0, 52])", height + R"("spacing": 2, "origin": [0, 35])"})
    CHECK_CONTAINS(fitted(keys), "most of the picture lies beside");
  for (const std::string& keys :
       {relief + R"("size": 120, "center": [0, 52])", relief + R"("size": 40, "center": [0, 30])",
        height + R"("spacing": 8, "origin": [0, -70])",
        height + R"("spacing": 2, "origin": [300, 5])"})
    CHECK(fitted(keys) == "no error");
}

TEST_CASE_FIXTURE(Pottery, "a wrap that spoils the part fails, and what it cannot do is refused") {
  write_cup(90);
  CHECK_CONTAINS(failures(on_cup(kCylinder, dent(0, 20, 5))), "passes through the wall");
  CHECK_CONTAINS(failures(on_cup(kCylinder, dent(0, 20, 25))), "folds");
  CHECK_CONTAINS(refusal(on_cup(kCylinder, dent(0, 20, 1e39))), "field.amplitude");
  CHECK_CONTAINS(
      shell("bumpfit apply " +
            write("t.json", on_cup(kCylinder, R"("field": {"tilt": [0.01, 0]})")).string())
          .err,
      "a step at the cylinder's seam");
  write(
      "twice.obj",
      "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 1\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\nf 4/1 3/3 2/2\n");
  CHECK_CONTAINS(
      failures(R"({"mesh": {"file": "twice.obj", "wrap": "uv"}, "field": {"tilt": [0.1, 0.2]}})"),
      "overlaps itself");
  write_dome();
  CHECK_CONTAINS(refusal(R"({"mesh": {"file": "dome.obj", "wrap": "uv"}})"),
                 "mesh.wrap: \"uv\" needs texture coordinates");
  CHECK_CONTAINS(refusal(on_cup(R"("wrap": "uv")", dent(0, 0))), "some of the faces");
  CHECK_CONTAINS(
      refusal(on_cup(kCylinder,
                     R"("losses": [{"type": "caustic", "spots": [[0, 0]], "distance": 9}])")),
      "mesh.wrap: a caustic loss");
  CHECK_CONTAINS(refusal(on_cup(kCylinder, R"("export": {"solid": {"formats": ["step"]}})")),
                 "export.solid.formats");
}

}  // namespace bumpfit::test
