#include <doctest/doctest.h>

#include "core/io/config/read_config.hpp"
#include "core/io/config/write_config.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {

TEST_CASE("a bad config names the file, the line or key, and the cure") {
  Sandbox box;
  const std::string grid = R"({"mesh": {"grid": {"size": 9, "vertices": [4, 4]}}, )";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "c.json: is empty"},
      {"[]", "c.json: must be an object"},
      {"{\n\"bumps\": [\n[1, 2]\n[3, 4]]}", "c.json:4: broken JSON"},
      {R"({"bumps": [[1e999, 0]]})", "c.json:1: broken JSON (number overflow"},
      {std::string(100, '['), "nested more than 32 deep"},
      {R"({"bumps": [[0, 0], {"radius": 1, "radius": 2}]})", "\"bumps.1.radius\" is given twice"},
      {R"({"version": 3, "novelty": 1})", "version: is newer than 2"},
      {R"({"optimiser": {}})", "optimiser: unknown key; did you mean \"optimizer\"?"},
      {R"({"bumps": [{"centre": [0, 0]}]})",
       "bumps.0.centre: unknown key; did you mean \"center\"?"},
      {R"({"bumps": [{"radius": 1}]})", "bumps.0: \"center\" is missing"},
      {R"({"bumps": [[1, 2, 3]]})", "bumps.0: must be a pair [x, y], but is a list of 3"},
      {R"({"bumps": [{"center": [0, 0], "radius": 0}]})",
       "bumps.0.radius: must be above 0, but is 0"},
      {R"({"field": {"radius": [2, -1]}})", "field.radius.1: must be above 0"},
      {R"({"field": {"offset": "1"}})", "field.offset: must be a number, but is the text \"1\""},
      {R"({"field": {"profile": "Gauss"}})", "did you mean \"gaussian\"?"},
      {R"({"field": {"reduce": "average"}})", "use one of: sum, max, min"},
      {R"({"field": {"fixed": ["centers"]}})", "field.fixed.0: \"centers\" is unknown"},
      {R"({"field": {"bounds": {"radius": [3, 2]}}})",
       "field.bounds.radius: runs from 3 down to 2"},
      {R"({"field": {"profile": {"table": [1, 0.5]}}})", "end with 0"},
      {R"({"field": {"profile": {"table": []}}})", "end with 0"},
      {R"({"field": {"profile": {"expression": "1 -", "reach": 1}}})",
       "field.profile.expression: is not a formula"},
      {R"({"optimizer": {"steps": 2.7}})", "optimizer.steps: must be a whole number"},
      {R"({"optimizer": {"steps": -1}})", "optimizer.steps: must be a whole number"},
      {R"({"mesh": {"grid": {"size": 1, "vertices": [1, 5]}}})",
       "mesh.grid.vertices.0: must be a whole number from 2"},
      {R"({"mesh": {"grid": {"size": 1, "vertices": [99999, 99999]}}})",
       "mesh.grid.vertices: makes more than"},
      {R"({"mesh": {"grid": {"size": 1, "vertices": [2, 2]}, "refine": {"edge": 1e-7}}})",
       "mesh.refine.edge: "},
      {R"({"mesh": {"file": "C:\temp"}})", "is on a Windows drive"},
      {R"({"mesh": {"file": "c.jsn"}})", "c.jsn: no such file; did you mean \"c.json\"?"},
      {R"({"losses": [{"type": "hieght"}]})", "did you mean \"height\"?"},
      {R"({"losses": [{"type": "height", "target": "t", "delta": 1}]})", "losses.0.delta: needs"},
      {R"({"losses": [{"type": "smoothness", "weight": -1}]})",
       "losses.0.weight: must be 0 or more"},
      {"{}", "mesh: none is given"},
      {grid + R"("field": {"profile": "spherical_cap", "radius": [1, 2]}, "bumps": [[0, 0]]})",
       "bumps.0: a spherical cap is round"},
      {grid +
           R"("field": {"profile": "spherical_cap", "radius": 1, "amplitude": -2}, "bumps": [[0, 0]]})",
       "at most a hemisphere"},
      {grid +
           R"("field": {"profile": "conic_cap", "radius": 1, "amplitude": 0.6, "conic": 3}, "bumps": [[0, 0]]})",
       "is at most 0.5 high"},
      {grid + R"("field": {"conic": 1}})", "field.conic: needs the profile"},
      {grid + R"("bumps": [{"center": [0, 0], "conic": 1}]})", "bumps.0.conic: needs the profile"},
  };
  for (const auto& test : cases)
    CHECK_CONTAINS(error_of([&] { box.load(test.first); }), test.second);
  CHECK_CONTAINS(error_of([&] { box.load(grid + R"("bumps": [[0, 0]]})", Purpose::kFit); }),
                 "losses: ");
  CHECK_CONTAINS(
      error_of([&] { box.load(grid + R"("losses": [{"type": "smoothness"}]})", Purpose::kFit); }),
      "bumps: ");
}

TEST_CASE("keys are written as before, since checkpoints hold a hash of their text") {
  const std::string text = Sandbox().read(BUMPFIT_FIXTURES "/every-key.json");
  CHECK(config_text(parse_config(Document(nlohmann::json::parse(text))), ".") == text);
}

TEST_CASE("the field's values fill in for a bump's, and fixed lists unite") {
  Sandbox box;
  const Design design = box.load(R"(/* a comment */ {
    "mesh": {"grid": {"size": 9, "vertices": [4, 4]}},  // and another
    "field": {"amplitude": 0.5, "radius": 3, "fixed": ["tilt", "radius"], "bounds": {"amplitude": [-1, 1]}},
    "bumps": [[1, 2], {"center": [3, 4], "amplitude": -2, "radius": [9, 4], "angle": 30, "fixed": ["center"]}]})");
  CHECK(design.start.bumps[0] == Bump{{1, 2}, 0.5, 3, 3, 0, kTilt | kRadius, false});
  CHECK(design.start.bumps[1] == Bump{{3, 4}, -1, 9, 4, 30, kTilt | kRadius | kCenter, true});
  CHECK_CONTAINS(box.notes.failures.at(0), "moved inside: 1");
  CHECK_FALSE(design.start.plane.moves(kOffset));  // there is no height loss
}

TEST_CASE("the command line overrides the config, with paths from the working folder") {
  Sandbox box;
  const auto file = box.write("c.json", R"({"mesh": {"grid": {"size": 1, "vertices": [2, 2]}},
      "field": {"radius": 2}, "losses": [{"type": "height", "target": "a.csv"}, {"type": "height", "target": "b.csv"}]})");
  const Spec config =
      read_config(file, {"m.obj",
                         "t.csv",
                         {"losses.1.weight=3", "field.profile=cone", "field.radius=null",
                          "export.solid.thickness=null", "grow.plateau=null", "bumps.0=[1, 2]",
                          R"(losses.2={"type": "height", "target": "u.csv"})"},
                         7});
  CHECK(config.mesh.file.name == "m.obj");
  CHECK_FALSE(config.mesh.grid);
  CHECK(config.losses[0].target.name == "t.csv");
  CHECK(config.losses[1].target.name == box.path("b.csv"));
  CHECK(config.losses[2].target.name == "u.csv");
  CHECK(config.losses[1].weight == 3);
  CHECK(config.field.profile.id == kProfileId<Cone>);
  CHECK_FALSE(config.field.radius);
  CHECK_FALSE(config.exports.solid);
  CHECK(config.bumps.at(0).center == Point{1, 2});
  CHECK(config.optimizer.steps == 7);

  const auto refusal = [&](const std::string& assignment) {
    return error_of([&] { read_config(file, {{}, {}, {assignment}, {}}); });
  };
  CHECK_CONTAINS(refusal("losses.5.weight=1"), "a list of 2");
  CHECK_CONTAINS(refusal("field.radius.0=1"), "a plain value");
  CHECK_CONTAINS(refusal("field.tilt=[1,"), "broken JSON");
  CHECK_CONTAINS(refusal("field.radius"), "dotted.key=JSON");
  CHECK_CONTAINS(refusal("field.raduis=1"), "(from the command line): unknown key");
}

}  // namespace bumpfit::test
