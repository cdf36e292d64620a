// Files that released versions stored.
#include <doctest/doctest.h>

#include "core/mesh/obj_reader.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {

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
  CHECK(box.read_json("o/report.json")["losses"][0]["rmse"] <
        1.5 * box.read_json("applied/report.json")["losses"][0]["rmse"].get<double>());
}

}  // namespace bumpfit::test
