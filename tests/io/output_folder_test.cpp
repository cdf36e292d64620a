// A folder holds one run's files, and the user's own.
#include <doctest/doctest.h>

#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

struct Folders : Workshop {
  Folders() {
    write("c.json", R"({"mesh": {"grid": {"size": 9, "vertices": [9, 9]}},
        "bumps": [{"center": [4, 4], "radius": 2, "amplitude": 1}],
        "export": {"solid": {"thickness": 1, "formats": ["stl", "obj", "step"]}, "ply": true}})");
  }
  std::string after(const std::string& commands) {
    return shell("(" + commands + ") >&2; cd o; echo *").out;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Folders, "a second run removes the first one's files, and no others") {
  CHECK(after("bumpfit apply c.json -o o; echo mine >o/notes.txt; echo '# mine' >>o/solid.obj;"
              "bumpfit apply c.json -o o --set export=null") ==
        "bumps.csv history.csv notes.txt preview.png report.json result.json solid.obj "
        "surface.obj\n");
}

TEST_CASE_FIXTURE(Folders, "a run that fails removes the part of the run before it") {
  CHECK(after(R"(bumpfit apply c.json -o o;
      bumpfit apply c.json -o o --set 'losses=[{"type": "depth", "max": 0.1}]')") ==
        "bumps.csv history.csv preview.png report.json result.json surface.obj\n");
}

TEST_CASE_FIXTURE(Folders, "an earlier run's file stays if this run reads it") {
  CHECK_CONTAINS(after("bumpfit apply c.json -o o;"
                       "bumpfit apply c.json -o o --mesh o/solid.stl --set export=null"),
                 "result.json solid.stl surface.obj");
}

TEST_CASE_FIXTURE(Folders, "a report of version 1 has no list, and its exports go all the same") {
  REQUIRE(shell("bumpfit apply c.json -o o; touch -d '1 hour' o/solid.obj").status == 0);
  nlohmann::json report = read_json("o/report.json");
  report.erase("files");
  write("o/report.json", report.dump());
  CHECK(after("touch -r o/report.json o/solid.st* o/part.md o/surface.ply;"
              "bumpfit apply c.json -o o --set export=null") ==
        "bumps.csv history.csv preview.png report.json result.json solid.obj surface.obj\n");
}

TEST_CASE_FIXTURE(Folders, "each result has a default folder of its own") {
  CHECK(
      shell(
          "(bumpfit apply c.json -o out/a; bumpfit apply c.json -o out/result;"
          "bumpfit apply out/a/result.json; bumpfit apply out/result/result.json) >&2; echo out/*")
          .out == "out/a out/a-result out/result out/result-result\n");
}

TEST_CASE_FIXTURE(Folders, "results in folders of one name do not meet") {
  CHECK(shell("for d in x y; do bumpfit apply c.json -o $d/run; bumpfit apply $d/run/result.json; "
              "done >&2; echo out/*")
            .out == "out/x-run-result out/y-run-result\n");
}

TEST_CASE_FIXTURE(Folders, "apply does not replace a fit unless it is sent there") {
  write_heights("t.csv", 9, 9, [](double x, double y) { return x * y; });
  const ProgramRun run =
      shell("bumpfit optimize c.json --target t.csv --steps 20 && bumpfit apply c.json");
  CHECK(run.status == 2);
  CHECK_CONTAINS(run.err, "holds a fit");
  CHECK(shell("bumpfit apply c.json -o out/c").status == 0);
}

}  // namespace bumpfit::test
