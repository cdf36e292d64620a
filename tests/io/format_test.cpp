// Files that released versions stored.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <sstream>

#include "core/io/mesh/mesh_file.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

/// A subfolder of fixtures/version-1.
struct StoredRun {
  std::string name;
  int step;                         ///< of its checkpoint
  std::vector<std::string> scores;  ///< in its report
  double tolerance;                 ///< of those after a resumed run, as a share
  bool has_same_loss = true;        ///< The release had another loss for a picture's caustic.
  double fresnel_share = 0;  ///< Fresnel's losses, which the release left out, move it this much.
};

/// Each tolerance is at least four times what a change of instruction set was seen to do.
std::vector<StoredRun> stored_runs() {
  return {{"growth", 11, {"losses/0/rmse"}, 0.12},
          {"polish", 42, {"losses/0/rmse", "losses/0/max_error"}, 0.002},
          {"caustic",
           30,
           {"losses/0/relative_error", "losses/0/efficiency", "losses/1/measured"},
           0.1,
           false},
          {"lenslets",
           30,
           {"losses/0/final", "losses/0/relative_error", "losses/0/spot_error",
            "losses/0/weakest_spot", "losses/1/measured"},
           0.04,
           true,
           1e-3}};
}

/// It has the stored files in old/, and commands write to o/.
struct StoredRunBox : Sandbox {
  explicit StoredRunBox(const StoredRun& stored) {
    std::filesystem::copy(BUMPFIT_FIXTURES "/version-1/" + stored.name, path("old"));
  }

  void check_score(const std::string& score, double tolerance) const {
    const double then = number_at(read_json("old/report.json"), score);
    const double now = number_at(read_json("o/report.json"), score);
    INFO(score, " was ", then, " and is ", now);
    CHECK(std::abs(now / then - 1) < tolerance);
  }

  /// The objective before each step.
  [[nodiscard]] std::vector<double> history(const std::string& folder) const {
    std::istringstream lines(read(folder + "/history.csv"));
    std::vector<double> objectives;
    std::string line;
    std::getline(lines, line);
    while (std::getline(lines, line))
      objectives.push_back(std::stod(line.substr(line.find(',') + 1)));
    return objectives;
  }
};

}  // namespace

TEST_CASE("a config, a result and a checkpoint of version 1 still open") {
  Sandbox box;
  std::filesystem::copy(BUMPFIT_FIXTURES "/version-1", box.path("old"));
  const ProgramRun run = box.shell(
      "bumpfit apply old/result.json -o applied && mkdir o && cp old/checkpoint.bin o && "
      "bumpfit optimize old/config.json -o o --resume");
  REQUIRE_MESSAGE(run.status == 0, run.err);
  const std::vector<Vec3> then = read_obj(box.path("old/heights.obj")).positions;
  const std::vector<Vec3> now = read_obj(box.path("applied/surface.obj")).positions;
  REQUIRE(now.size() == then.size());
  for (std::size_t i = 0; i < now.size(); ++i) CHECK(length(now[i] - then[i]) < 1e-11);
  CHECK_CONTAINS(run.err, "going on from step");
  CHECK(box.read_json("o/report.json")["steps"] == 4000);
  CHECK(number_at(box.read_json("o/report.json"), "losses/0/rmse") <
        1.5 * number_at(box.read_json("applied/report.json"), "losses/0/rmse"));
}

TEST_CASE("each kind of result of version 1 gives its stored heights and scores") {
  for (const StoredRun& stored : stored_runs()) {
    INFO(stored.name);
    StoredRunBox box(stored);
    const ProgramRun run = box.shell("bumpfit apply old/result.json -o o");
    REQUIRE_MESSAGE(run.status == 0, run.err);
    std::istringstream text(box.read("old/heights.txt"));
    std::vector<double> then;
    for (double height = 0; text >> height;) then.push_back(height);
    const std::vector<Vec3> now = read_obj(box.path("o/surface.obj")).positions;
    REQUIRE(now.size() == then.size());
    double gap = 0;
    for (std::size_t i = 0; i < now.size(); ++i)
      gap = strict_max(gap, std::abs(now[i][2] - then[i]));
    CHECK(gap < 1e-11);
    if (stored.has_same_loss) box.check_score("losses/0/final", 1e-5 + stored.fresnel_share);
    // These are traced, and one ray in the next pixel shows in them. A picture now gets more rays.
    for (const std::string& score : stored.scores)
      box.check_score(score, stored.has_same_loss ? 1e-3 : 5e-3);
  }
}

TEST_CASE("each kind of checkpoint of version 1 goes on as the release did") {
  // A run may reach its scores though it lost the optimizer's memory, the blur or the rate. That
  // shows in the next few steps, over which rounding has not yet grown.
  constexpr int kCloseSteps = 8;
  for (const StoredRun& stored : stored_runs()) {
    INFO(stored.name);
    StoredRunBox box(stored);
    const ProgramRun run = box.shell(
        "mkdir o && cp old/checkpoint.bin o && bumpfit optimize old/config.json -o o --resume "
        "--device cpu");
    REQUIRE_MESSAGE(run.status == 0, run.err);
    CHECK_CONTAINS(run.err, fmt::format("going on from step {}\n", stored.step));
    const std::vector<double> then = box.history("old");
    const std::vector<double> now = box.history("o");
    REQUIRE(now.size() == then.size());
    const double shift = stored.fresnel_share > 0 ? now.at(stored.step) / then.at(stored.step) : 1;
    CHECK(std::abs(shift - 1) <= stored.fresnel_share);
    for (int step = 0; step < stored.step + (stored.has_same_loss ? kCloseSteps + 1 : 0); ++step) {
      CAPTURE(step);
      const double ratio = now.at(step) / then.at(step);
      CHECK((step < stored.step ? std::abs(ratio - 1) < 1e-8 : std::abs(ratio / shift - 1) < 3e-4));
    }
    for (const char* key : {"bumps", "steps", "stop_reason"})
      CHECK(box.read_json("o/report.json").at(key) == box.read_json("old/report.json").at(key));
    if (stored.has_same_loss) {
      for (const std::string& score : stored.scores) box.check_score(score, stored.tolerance);
      continue;
    }
    REQUIRE(box.shell("bumpfit apply old/result.json -o then").status == 0);
    CHECK(number_at(box.read_json("o/report.json"), "losses/0/wall_error") <
          number_at(box.read_json("then/report.json"), "losses/0/wall_error"));
    box.check_score("losses/0/efficiency", stored.tolerance);
  }
}

TEST_CASE("a checkpoint of version 2 goes on, with its result's heights") {
  Sandbox box;
  std::filesystem::copy(BUMPFIT_FIXTURES "/version-2/lens", box.path("old"));
  const ProgramRun run = box.shell(
      "mkdir o && cp old/checkpoint.bin o && bumpfit optimize old/config.json -o o && "
      "bumpfit apply old/result.json -o then && awk '/^v /{print $4}' then/surface.obj | "
      "paste - old/heights.txt | awk '!(($1 - $2)^2 < 1e-22) {exit 1}'");
  REQUIRE_MESSAGE(run.status == 0, run.err);
  CHECK_CONTAINS(run.err, "going on from step");
  CHECK(number_at(box.read_json("o/report.json"), "losses/0/wall_error") <
        1.05 * number_at(box.read_json("then/report.json"), "losses/0/wall_error"));
}

TEST_CASE("a checkpoint whose target now reads otherwise is written out, with the reason") {
  Sandbox box;
  std::filesystem::copy(BUMPFIT_FIXTURES "/version-2/gaps", box.path("old"));
  const ProgramRun run = box.shell(
      "mkdir o && cp old/checkpoint.bin o && bumpfit optimize old/config.json -o o --resume");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.err, "cannot go on because a target now reads otherwise");
  CHECK(box.read("o/checkpoint-previous.bin") == box.read("old/checkpoint.bin"));
  REQUIRE(box.shell("bumpfit apply o/result.json -o now && bumpfit apply old/result.json -o then")
              .status == 0);
  const double then = number_at(box.read_json("old/report.json"), "losses/0/rmse");
  CHECK(std::abs(number_at(box.read_json("then/report.json"), "losses/0/rmse") / then - 1) < 1e-9);
  // The stored result is one step past the checkpoint.
  CHECK(std::abs(number_at(box.read_json("now/report.json"), "losses/0/rmse") / then - 1) < 0.05);

  const ProgramRun again = box.shell("bumpfit optimize old/config.json -o o");
  CHECK(again.status == 0);
  CHECK(again.err.find("going on") == std::string::npos);
  CHECK(box.read("o/checkpoint-previous.bin") == box.read("old/checkpoint.bin"));
}

}  // namespace bumpfit::test
