#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "core/io/mesh/mesh_file.hpp"
#include "core/io/raster/raster_file.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

namespace fs = std::filesystem;

double hill(double x, double y) {
  return 100 + 8 * std::exp(-(std::pow(x - 9, 2) + std::pow(y - 5, 2)) / 18) +
         0.1 * std::sin(x * y);
}

struct HillJob : Sandbox {
  HillJob() {
    write_heights("job/hill.csv", 25, 16, hill);
    write("job/hill.json",
          R"({"units": "mm", "bumps": [[8, 6], [18, 10]], "optimizer": {"steps": 600},
                               "losses": [{"type": "height", "target": "hill.csv"}]})");
  }
};

std::set<std::string> names_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder))
    names.insert(entry.path().filename().string());
  return names;
}

/// Where a number of a report must lie.
struct ScoreRange {
  std::string path;
  double low, high;
};

struct Example {
  std::string command;
  std::vector<ScoreRange> scores;
};

/// The ranges hold what each gives on three instruction sets and with three seeds, and
/// allow an error about 15% above the worst of those. Most runs are cut down to keep them quick.
std::map<std::string, Example> examples_by_name() {
  const std::string brief = "optimize --steps 30";
  const std::string detailed =
      "optimize --steps 80 --set mesh.grid.vertices=[65,65] --set field.detail.cells=32 --set "
      "losses.0.resolution=24";
  const auto at_most = [](const char* path, double high) { return ScoreRange{path, 0, high}; };
  const auto about = [](const char* path, double value) {
    return ScoreRange{path, 0.999 * value, 1.001 * value};
  };
  const ScoreRange efficient{"losses/0/efficiency", 0.96, 1 + 1e-9};
  return {{"cup.json",
           {"optimize --draft",
            {at_most("losses/0/rmse", 0.05),
             at_most("surface/strayed", 1e-9),
             {"solid/thinnest", 3.3, 4}}}},
          {"dents.json",
           {"optimize",
            {about("losses/0/initial", 1.3), at_most("losses/0/rmse", 0.0115),
             at_most("losses/0/max_error", 0.145)}}},
          {"island.json",
           {brief,
            {about("losses/0/initial", 0.9798), about("bumps", 60), at_most("losses/0/rmse", 2.35),
             at_most("losses/0/max_error", 11)}}},
          {"lamp.json",
           {detailed,
            {about("losses/0/initial", 5.047), at_most("losses/0/relative_error", 0.105), efficient,
             about("losses/0/source_blur", 2.372)}}},
          {"lens.json",
           {detailed,
            {about("losses/0/initial", 5.634), at_most("losses/0/relative_error", 0.09), efficient,
             about("solid/thinnest", 5)}}},
          {"lenslets.json",
           {brief,
            {about("losses/0/initial", 2.094),
             at_most("losses/0/relative_error", 0.215),
             efficient,
             at_most("losses/0/spot_error", 0.5),
             {"losses/0/weakest_spot", 0.25, 1},
             {"losses/1/measured", 3, 6}}}},
          {"measure.json",
           {"optimize --steps 150 --set mesh.grid.vertices=[193,193] --set losses.0.resolution=64",
            {about("bumps", 40), at_most("losses/0/photo_error", 0.06)}}},
          {"mirror.json",
           {detailed,
            {about("losses/0/initial", 9.014), at_most("losses/0/relative_error", 0.085), efficient,
             about("losses/0/source_blur", 3.715)}}},
          {"relief.json",
           {detailed,
            {about("losses/0/initial", 0.02966), at_most("losses/0/rmse", 0.062),
             at_most("losses/0/rmse_with_shadows", 0.062)}}},
          {"rosette.json", {"apply", {about("bumps", 4), {"peak_to_valley", 2.27762, 2.27763}}}},
          {"workshop.json",
           {detailed,
            {about("losses/0/initial", 5.634),
             at_most("losses/0/relative_error", 0.13),
             efficient,
             at_most("losses/1/measured", 10.2),
             at_most("losses/2/measured", 4.08),
             {"losses/3/measured", 9.8, kInfinity}}}}};
}

}  // namespace

TEST_CASE("optimize writes the output folder, and its report is true of the exported file") {
  HillJob box;
  const ProgramRun run = box.shell("bumpfit optimize job/hill.json --json");
  REQUIRE_MESSAGE(run.status == 0, run.err);
  CHECK(names_in(box.path("out/hill")) == std::set<std::string>{"bumps.csv", "history.csv",
                                                                "preview.png", "report.json",
                                                                "result.json", "surface.obj"});
  CHECK(run.out == box.read("out/hill/report.json"));
  CHECK_CONTAINS(run.err, "step 600/600");
  CHECK_CONTAINS(run.err, " mm, largest error");
  CHECK(run.err.find('\r') == std::string::npos);

  const auto report = box.read_json("out/hill/report.json");
  CHECK(report["version"] == 2);
  CHECK(report["device"] == "cpu");
  CHECK(report["engine"] == "tiled");
  CHECK(report["vertices"] == 400);
  CHECK(report["bumps"] == 2);
  CHECK(report["steps"] == 600);
  CHECK(report["stop_reason"] == "steps");
  CHECK(number_at(report, "seconds/total") >= number_at(report, "seconds/optimize"));
  CHECK(number_at(report, "losses/0/final") < number_at(report, "losses/0/initial"));
  double squares = 0;
  for (const Vec3& p : read_obj(box.path("out/hill/surface.obj")).positions)
    squares += std::pow(p[2] - hill(p[0], p[1]), 2);
  CHECK(std::sqrt(squares / 400) < 0.1);
  CHECK(std::abs(number_at(report, "losses/0/rmse") - std::sqrt(squares / 400)) < 1e-10);

  const std::string history = box.read("out/hill/history.csv");
  CHECK(history.starts_with("step,loss,height_0\n0,"));
  CHECK(std::ranges::count(history, '\n') == 602);
  const Raster preview = read_raster(box.path("out/hill/preview.png"), {}, box.notes);
  CHECK(std::set(preview.values.begin(), preview.values.end()).size() > 1000);
}

TEST_CASE("a result runs again from any folder, and gives the same files") {
  HillJob box;
  box.write("job/cloud.obj", "v 0 0 1\nv 9 0 2\nv 0 9 3\nv 8 8 1\nv 4 5 6\n");
  for (const char* options :
       {"", "--target job/cloud.obj",
        "--mesh job/cloud.obj --set field.reduce=max --set losses.0.spacing=1",
        R"(--set 'field={"profile": {"table": [1, 0.3, 0]}, "radius": [9, 5], "fixed": ["angle"],
               "bounds": {"radius": [2, 30], "amplitude": [-9, 9], "center": [[0, 0], [24, 15]]}}')",
        R"j(--set 'field.profile={"expression": "exp(-rho)", "reach": 15}' --set losses.0.norm=huber
               --set losses.0.delta=0.5 --set losses.0.spacing=[2,3] --set losses.1.type=smoothness)j"}) {
    std::string flags = options;
    std::erase(flags, '\n');
    const ProgramRun run =
        box.shell(fmt::format("bumpfit optimize job/hill.json --steps 20 -o out/a {} "
                              "--set 'losses.0.stretch=[\"target\"]' && cd job && "
                              "bumpfit apply ../out/a/result.json -o ../out/b",
                              flags));
    REQUIRE_MESSAGE(run.status == 0, run.err);
    CHECK(box.read("out/a/surface.obj") == box.read("out/b/surface.obj"));
    CHECK(box.read("out/a/result.json") == box.read("out/b/result.json"));
    CHECK(number_at(box.read_json("out/a/report.json"), "losses/0/final") ==
          number_at(box.read_json("out/b/report.json"), "losses/0/final"));
    CHECK(box.read_json("out/b/report.json")["steps"] == 0);
    CHECK_CONTAINS(run.err, "bumps; in double on the CPU");
  }
}

TEST_CASE("what auto chose for one mesh is chosen again for another") {
  HillJob box;
  box.write("sheet.obj", "v 0 0 0\nv 0 0 -20\nv 20 0 -20\nv 20 0 0\nf 4 3 2 1\n");
  const ProgramRun run = box.shell(fmt::format(
      "bumpfit apply job/hill.json --mesh sheet.obj -o a --set losses.0.spacing=1 && bumpfit apply "
      "a/result.json --mesh '{}' -o b",
      (examples_folder() / "assets/slab.obj").string()));
  REQUIRE_MESSAGE(run.status == 0, run.err);
  CHECK(box.read_json("a/result.json")["mesh"]["up"] == "y");
  CHECK(box.read_json("b/result.json")["mesh"]["up"] == "z");
  CHECK(box.read_json("b/result.json")["mesh"]["select"] == "top");
  CHECK_CONTAINS(
      box.shell("bumpfit apply b/result.json --set mesh.select=all --set field.mode=replace").err,
      "no thickness");
}

TEST_CASE("bad usage or input exits 2 with one message, and writes nothing") {
  HillJob box;
  box.write("empty.obj", "");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "subcommand"},
      {"optimise job/hill.json", "did you mean \"optimize\"?"},
      {"optimize", "CONFIG"},
      {"optimize job/hil.json", "did you mean \"hill.json\"?"},
      {"optimize job/hill.json --step 3", "did you mean \"--steps\"?"},
      {"optimize job/hill.json --steps 1.5", "whole number"},
      {"optimize job/hill.json --threads 0", "whole number"},
      {"optimize job/hill.json --engine tile", "did you mean \"tiled\"?"},
      {"optimize --set field.radius=0 job/hill.json", "field.radius"},
      {"optimize job/hill.json --mesh empty.obj", "empty.obj: has no vertices"},
      {"optimize job/hill.json --target gone.png", "gone.png: no such file"},
      {"optimize job/hill.json -o job/hill.csv/sub", "cannot be the output folder"},
      {"init height gone.png", "gone.png: no such file"}};
  for (const auto& test : cases) {
    const ProgramRun run = box.shell("bumpfit " + test.first);
    CHECK(run.status == 2);
    CHECK_CONTAINS(run.err, test.second);
    CHECK(std::ranges::count(run.err, '\n') == 1);
    CHECK(run.out.empty());
    CHECK_FALSE(fs::exists(box.path("out")));
  }
}

TEST_CASE("an input is never overwritten") {
  HillJob box;
  REQUIRE(box.shell("bumpfit apply job/hill.json -o out && ln -s out link").status == 0);
  const std::string before = box.read("out/surface.obj");
  for (const char* option : {"--mesh", "--target"}) {
    const ProgramRun run =
        box.shell(fmt::format("bumpfit optimize job/hill.json {} out/surface.obj -o link", option));
    CHECK(run.status == 2);
    CHECK_CONTAINS(run.err, "would overwrite");
  }
  CHECK(box.read("out/surface.obj") == before);
}

TEST_CASE("a write that fails leaves the earlier outputs whole") {
  HillJob box;
  REQUIRE(box.shell("bumpfit apply job/hill.json -o out").status == 0);
  const std::string before = box.read("out/result.json");
  const ProgramRun run =
      box.shell("trap '' XFSZ; ulimit -f 8; bumpfit optimize job/hill.json -o out");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.err, "cannot write out/");
  CHECK(box.read("out/result.json") == before);
  CHECK(names_in(box.path("out")).size() == 6);
}

TEST_CASE("a run that stops being finite exits 1 and writes its best state") {
  HillJob box;
  const ProgramRun run =
      box.shell("bumpfit optimize job/hill.json --set optimizer.learning_rate=1e20 -o out");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.err, "stopped being finite");
  CHECK(box.read_json("out/report.json")["stop_reason"] == "not_finite");
  CHECK(read_obj(box.path("out/surface.obj")).positions.size() == 400);
}

TEST_CASE("a signal ends the run with its best state, and exits 130") {
  HillJob box;
  const ProgramRun run =
      box.shell(R"(bumpfit optimize job/hill.json --steps 100000000 -o out 2>log &
      for _ in $(seq 600); do grep -qs engine log && break; sleep 0.05; done; kill -TERM $!; wait $!)");
  CHECK(run.status == 130);
  CHECK(box.read_json("out/report.json")["stop_reason"] == "interrupted");
}

TEST_CASE("quiet prints warnings alone") {
  HillJob box;
  CHECK(box.shell("bumpfit apply job/hill.json --quiet").err.empty());
  CHECK(box.shell("bumpfit apply job/hill.json --quiet --set field.radius=0.2")
            .err.starts_with("warning: 2 of 2 bumps have a radius below the vertex spacing"));
}

TEST_CASE("init prints a config that runs as it is, from anywhere") {
  HillJob box;
  for (const char* target : {"job/hill.csv", ""}) {
    const ProgramRun run =
        box.shell(fmt::format("bumpfit init height {} > job/new.json && cd job && bumpfit optimize "
                              "new.json --steps 60 --json",
                              target));
    REQUIRE_MESSAGE(run.status == 0, run.err);
    CHECK(number_at(nlohmann::json::parse(run.out), "losses/0/final") < 0.05);
  }
}

TEST_CASE("gradcheck and bench report on a config") {
  HillJob box;
  for (const char* engine : {"tiled", "wavefront"}) {
    const ProgramRun run = box.shell(fmt::format(
        "bumpfit gradcheck job/hill.json --json --set field.radius=[4,3] --engine {}", engine));
    CHECK(run.status == 0);
    CHECK(nlohmann::json::parse(run.out)["kinds"].size() == 6);
  }
  const auto bench =
      nlohmann::json::parse(box.shell("bumpfit bench job/hill.json --steps 3 --json").out);
  for (const char* part : {"forward", "backward", "step"})
    CHECK(number_at(bench, fmt::format("milliseconds/{}/median", part)) > 0);
  CHECK_FALSE(fs::exists(box.path("out")));
}

TEST_CASE("every example runs, and reaches its scores" * doctest::skip(kIsSanitized)) {
  Sandbox box;
  const std::map<std::string, Example> examples = examples_by_name();
  const std::set<std::string> names = names_in(examples_folder() / "configs");
  REQUIRE(names.size() == examples.size());
  for (const std::string& name : names) {
    INFO(name);
    const Example& example = examples.at(name);
    const ProgramRun run = box.shell(fmt::format("bumpfit {} --quiet --json '{}'", example.command,
                                                 (examples_folder() / "configs" / name).string()));
    REQUIRE_MESSAGE(run.status == 0, run.err);
    CHECK(run.err == "");
    const auto report = nlohmann::json::parse(run.out);
    for (const ScoreRange& range : example.scores) {
      INFO(range.path);
      CHECK(number_at(report, range.path) >= range.low);
      CHECK(number_at(report, range.path) <= range.high);
    }
    if (report.contains("solid")) CHECK(report.at("solid").at("watertight") == true);
  }
}

}  // namespace bumpfit::test
