// NPZ and text matrices, masks, and the limits on size.
#include <doctest/doctest.h>

#include <cmath>

#include "core/base/memory.hpp"
#include "core/io/raster/formats.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {

TEST_CASE("an NPZ gives its one matrix, or the one that is named") {
  Sandbox box;
  const std::string first = encode_npy({2, 2, {1, 2, 3, 4}});
  std::string vector = first;
  vector.replace(vector.find("(2, 2)"), 6, "(4,)  ");
  box.write_zip("t.npz", {{"x.npy", vector}, {"z.npy", first}});
  CHECK(read_raster(box.path("t.npz"), {}, box.notes).values[3] == 4);
  box.write_zip("t.npz", {{"a.npy", first}, {"b.npy", encode_npy({2, 2, {5, 6, 7, 8}})}});
  CHECK_CONTAINS(error_of([&] { read_raster(box.path("t.npz"), {}, box.notes); }),
                 R"("a", "b"; choose one)");
  CHECK(read_raster(box.path("t.npz"), {{}, {}, "b"}, box.notes).values[3] == 8);
  box.write_zip("t.npz", {{"xl/workbook.xml", "<a/>"}});
  CHECK_CONTAINS(error_of([&] { read_raster(box.path("t.npz"), {}, box.notes); }),
                 "save the sheet as CSV");
}

TEST_CASE("a matrix's axes place it, and what only looks like a header is named") {
  Sandbox box;
  const auto read = [&](const char* text) {
    box.notes = {};
    return read_raster(box.write("t.csv", text), {}, box.notes);
  };
  const Raster placed = read(",20,10,0\n5,1,2,3\n7,4,5,6\n9,7,9,8\n");
  CHECK(placed.values == std::vector<double>{8, 9, 7, 6, 5, 4, 3, 2, 1});
  CHECK(placed.placement.value().origin == Point{0, 5});
  CHECK(placed.placement.value().spacing == Point{10, 2});
  CHECK(read(",0,1,2\n0,1,2,3\n1,4,5,6\n2,7,9,8\n").values[0] == 1);
  CHECK(read(",2,4,6\n1,3,5,7\n2,4,6,8\n3,5,7,9\n").columns == 4);
  CHECK_CONTAINS(error_of([&] { read(",0,10,50\n5,1,2,3\n7,4,5,6\n9,7,9,8\n"); }),
                 "not evenly spaced");
  for (const char* text : {"0,20,10,0\n5,1,4,3\n7,4,5,6\n9,7,9,8\n", "--,--,4\n5,1,2\n7,4,9\n",
                           "5,1\n7,4\n\n3,8\n2,9\n"}) {
    INFO(std::string(text));
    CHECK_CONTAINS(error_of([&] { read(text); }), R"("layout": "matrix")");
  }
}

TEST_CASE("a mask leaves vertices out and weighs the rest") {
  Workshop shop;
  shop.write("t.csv", "0,4\n900,900\n");
  shop.write("mask.csv", "30,10\n0,\n");
  // Only the offset moves, so the result is the best level plate.
  const auto report = shop.run_failing(
      "optimize",
      R"({"field": {"fixed": ["tilt", "amplitude"], "amplitude": 0, "offset": 3}, "bumps": [[0, 0]],
      "losses": [{"type": "height", "target": "t.csv", "mask": "mask.csv"}]})");
  CHECK(report["losses"][0]["missing"] == 2);
  CHECK(std::abs(shop.read_json("o/result.json")["field"]["offset"].get<double>() - 1) < 0.01);
  CHECK(shop.shell("bumpfit gradcheck o/result.json").status == 0);
}

TEST_CASE("a file or a job past the limits is refused before it is read or built") {
  Workshop shop;
  std::filesystem::resize_file(shop.write("long.npy", "\x93NUMPY"), std::uintmax_t{9} << 30);
  CHECK_CONTAINS(shop.refusal(R"({"losses": [{"type": "height", "target": "long.npy"}]})"),
                 "is longer than 8 GiB");
  std::filesystem::resize_file(shop.write("zeros.obj", "v 0"), std::uintmax_t{9} << 30);
  CHECK_CONTAINS(shop.refusal(R"({"mesh": {"file": "zeros.obj"}})"), "binary file");
  CHECK_CONTAINS(shop.refusal(R"({"mesh": {"grid": {"size": 1, "vertices": [20000, 20000]}}})"),
                 "mesh.grid.vertices");
  for (
      const auto& [keys, cure] : std::map<std::string, std::string>{
          {R"("export": {"heightmap": {"resolution": 16384}})",
           "lower export.heightmap.resolution"},
          {R"("losses": [{"type": "relief", "target": "p.npy", "resolution": 4096}])",
           "lower losses.0.resolution"},
          {R"("losses": [{"type": "caustic", "target": "p.npy", "distance": 9, "resolution": 4096}])",
           "lower losses.0.resolution"}}) {
    // AddressSanitizer cannot start under a limit on the address space.
    if (shop.shell("ulimit -v 2000000; bumpfit --version").status != 0) break;
    shop.write("p.npy", encode_npy({2, 2, {1, 0, 0, 1}}));
    shop.write("c.json", R"({"mesh": {"grid": {"size": 1, "vertices": [9, 9]}}, )" + keys + "}");
    const ProgramRun run = shop.shell("ulimit -v 2000000; bumpfit apply c.json -o big --threads 1");
    CHECK(run.status == 1);
    CHECK_CONTAINS(run.err, cure);
    CHECK_FALSE(std::filesystem::exists(shop.path("big")));
  }
  CHECK_CONTAINS(error_of([] { require_memory(1e18, "this"); }), "this needs at least 1e+09 GB");
}

}  // namespace bumpfit::test
