// A wrap that cuts, distorts or spoils a design fails, and a sound one does not.
#include "tests/support/pottery.hpp"

namespace bumpfit::test {

TEST_CASE_FIXTURE(Pottery, "verify measures the outer wall of a part that is wound inward" *
                               doctest::skip(kIsSanitized)) {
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
    write_dent();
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

TEST_CASE_FIXTURE(Pottery, "a handle stays and does not pull the axis, and a wrong axis fails" *
                               doctest::skip(kIsSanitized)) {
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
