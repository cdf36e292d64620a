// No run is lost.
#include <doctest/doctest.h>

#include <cmath>

#include "core/io/config/read_config.hpp"
#include "core/io/export/checkpoint_file.hpp"
#include "core/setup/plan.hpp"
#include "core/solve/solve.hpp"
#include "tests/support/device.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

constexpr const char* kSlowJob =
    R"({"grow": {"count": 12, "shape": "elliptical"}, "optimizer": {"steps": 3000},
    "losses": [{"type": "height", "target": "t.csv"}]})";

struct Runs : Workshop {
  explicit Runs(int side) {
    write_heights("t.csv", side, side,
                  [](double x, double y) { return std::sin(x / 2) * std::cos(y / 3); });
    write_picture("f.png", 16, 16, letter_f);
    write("c.json", kSlowJob);
  }

  /// Starts a run into o/, and goes on with `then` once it is paused after a checkpoint. $! is the
  /// run.
  ProgramRun during_a_run(const std::string& then) {
    const std::string script =
        "rm -rf o; bumpfit optimize c.json -o o --quiet --checkpoint-every 0 &\n"
        "until [ -e o/checkpoint.bin ] || ! kill -0 $!; do sleep 0.01; done\n"
        "kill -STOP $!; sleep 0.05; [ -e o/checkpoint.bin -a ! -e o/.surface* -a ! -e "
        "o/surface.obj ] || { kill -KILL $!; exit 99; }\n" +
        then;
    ProgramRun run = shell(script);
    // On a busy machine the run may end before the shell looks.
    for (int k = 0; k < 20 && run.status == 99; ++k) run = shell(script);
    return run;
  }
};

}  // namespace

TEST_CASE("a run ends on the same bits from a checkpoint anywhere in it" *
          doctest::test_suite("device")) {
  Runs runs(9);
  for (
      const char* config :
      {R"({"grow": {"count": 4}, "optimizer": {"steps": 90}, "losses": [{"type": "height", "target": "t.csv"}]})",
       R"({"grow": {"count": 9, "until_rmse": 0.2}, "optimizer": {"steps": 90}, "losses": [{"type": "height", "target": "t.csv"}]})",
       R"({"mesh": {"grid": {"size": 8, "vertices": [9, 9]}}, "bumps": [[2, 2], [5, 6]], "optimizer": {"steps": 24, "polish": true},
               "field": {"profile": "conic_cap", "reduce": "max", "focal_length": 40},
               "losses": [{"type": "caustic", "spots": [[1, 1], [-2, 0]], "resolution": 4, "distance": 40}]})",
       R"({"grow": {"count": 3}, "field": {"profile": {"table": [1, 0.7, 0.2, 0], "fit": true}, "detail": {"cells": 2}},
               "optimizer": {"steps": 120}, "losses": [{"type": "height", "target": "t.csv"}]})",
       R"({"bumps": [[2, 2], [5, 6]], "field": {"profile": {"table": [1, 0.7, 0.2, 0], "fit": true}},
               "optimizer": {"steps": 24}, "losses": [{"type": "height", "target": "t.csv"}]})",
       R"({"grow": {"count": 2}, "field": {"detail": {"cells": 16}}, "optimizer": {"steps": 40}, "losses": [{"type": "height", "target": "t.csv"}]})"}) {
    INFO(std::string(config));
    const Design design = runs.load(config, Purpose::kFit);
    std::vector<Checkpoint> checkpoints;
    const auto keep = [&](const StepSummary& summary) {
      checkpoints.push_back(summary.checkpoint().value());
      return true;
    };
    const Result whole = solve(design, {device}, runs.notes, {{}, keep});
    REQUIRE(checkpoints.size() >= 5);
    for (std::size_t k = 0; k < checkpoints.size();
         k += device == Device::kCudaEmulated ? 1 + checkpoints.size() / 3 : 1) {
      write_checkpoint(runs.path("checkpoint"), 7, checkpoints[k]);
      const Checkpoint from = read_checkpoint(runs.path("checkpoint"), [](int) { return 7; });
      const Result resumed = solve(design, {device, EngineKind::kTiled, from}, runs.notes);
      CHECK(resumed.field == whole.field);
      CHECK(resumed.history == whole.history);
      CHECK(resumed.stop_reason == whole.stop_reason);
    }
  }
}

TEST_CASE("after a kill or an interrupt, the same command gives the files of an unbroken run") {
  Runs runs(30);
  REQUIRE(runs.shell("bumpfit optimize c.json -o whole --resume").status == 0);
  for (const auto& [signal, status] : {std::pair{"KILL", 137}, {"TERM", 130}, {"INT", 130}}) {
    CHECK(runs.during_a_run(std::string("kill -") + signal + " $!; kill -CONT $!; kill -" + signal +
                            " $!; wait $!")
              .status == status);
    const ProgramRun resumed = runs.shell(
        "touch o/.x.bumpfit-draft; bumpfit optimize c.json -o o && diff -r -x report.json "
        "o whole && rm -r o");
    CHECK_MESSAGE(resumed.status == 0, resumed.out);
    CHECK_CONTAINS(resumed.err, "going on from step");
  }
}

TEST_CASE("a checkpoint that is damaged, newer or of another problem is refused, and stays") {
  Runs runs(30);
  runs.during_a_run("kill -KILL $!; wait $!");
  const std::string bytes = runs.read("o/checkpoint.bin");
  const auto refusal = [&](const std::string& before, const std::string& options) {
    const ProgramRun run =
        runs.shell(before + "; bumpfit optimize c.json -o o --resume " + options);
    CHECK(run.status == 2);
    return run.err;
  };
  CHECK_CONTAINS(refusal(":", "--set optimizer.seed=1"), "another problem");
  CHECK_CONTAINS(refusal("sed '1s/^[^,]*/7/' t.csv >u.csv", "--target u.csv"), "another problem");
  CHECK(runs.read("o/checkpoint.bin") == bytes);
  CHECK_CONTAINS(refusal("truncate -s -8 o/checkpoint.bin", ""), "damaged");
  CHECK_CONTAINS(refusal("echo bumpfit checkpoint 4 >o/checkpoint.bin", ""), "newer");
}

TEST_CASE("another job's checkpoint is kept, and goes on when its job comes back") {
  Runs runs(30);
  runs.during_a_run("kill -KILL $!; wait $!");
  const std::string bytes = runs.read("o/checkpoint.bin");
  CHECK_CONTAINS(runs.shell("bumpfit optimize c.json -o o --steps 30").err, "it is kept as");
  CHECK(runs.read("o/checkpoint-previous.bin") == bytes);
  runs.shell("echo damaged >o/checkpoint.bin; bumpfit optimize c.json -o o --steps 30");
  CHECK(runs.read("o/checkpoint-previous-2.bin") == bytes);
  CHECK_CONTAINS(runs.shell("bumpfit optimize c.json -o o").err, "going on from step");
  CHECK(runs.shell("echo o/checkpoint*").out == "o/checkpoint-previous.bin\n");
}

TEST_CASE("a changed sidecar or unit makes another job") {
  Runs runs(9);
  const auto job = [&](const std::string& units) {
    return fingerprint(read_config(runs.write(
        "c.json",
        R"({"losses": [{"type": "height", "target": "f.png"}], "units": ")" + units + "\"}")));
  };
  const std::uint64_t plain = job("m");
  CHECK(job("ft") != plain);
  runs.write("f.pgw", "1\n0\n0\n-1\n0\n0\n");
  const std::uint64_t placed = job("m");
  runs.write("f.pgw", "2\n0\n0\n-2\n0\n0\n");
  CHECK(placed != plain);
  CHECK(job("m") != placed);
}

TEST_CASE("a result that is continued in place survives an interrupt") {
  Runs runs(30);
  const ProgramRun run = runs.shell(
      "bumpfit optimize c.json -o o --steps 30 && cp o/result.json before.json\n"
      "bumpfit optimize o/result.json -o o --steps 90000000 --checkpoint-every 0 &\n"
      "until [ -e o/checkpoint.bin ] || ! kill -0 $!; do sleep 0.01; done; kill $!; wait $!\n"
      "cmp o/result.json before.json && bumpfit apply o/result-interrupted.json -o again");
  CHECK_MESSAGE(run.status == 0, run.err);
}

TEST_CASE("two runs cannot write one folder") {
  const ProgramRun run =
      Runs(30).during_a_run("bumpfit apply c.json -o o; status=$?; kill -KILL $!; exit $status");
  CHECK(run.status == 2);
  CHECK_CONTAINS(run.err, "another bumpfit is writing here");
}

TEST_CASE("when the disk fills, the earlier outputs stay whole") {
  Runs runs(30);
  const ProgramRun run = runs.shell(
      "bumpfit apply c.json -o o --quiet && cp -r o before; (ulimit -f 20; bumpfit optimize c.json "
      "-o o --steps 30 --quiet)");
  CHECK(run.status == 1);
  CHECK_CONTAINS(run.err, "cannot write");
  CHECK(runs.shell("diff -r o before").status == 0);
}

}  // namespace bumpfit::test
