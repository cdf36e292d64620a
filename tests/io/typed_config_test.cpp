// Configs and spreadsheets of centers as people save them.
#include <doctest/doctest.h>

#include "core/io/config/read_config.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {

TEST_CASE("trailing commas and Windows paths are read as they were meant") {
  Sandbox box;
  const Spec config =
      read_config(box.write("c.json", R"({"units": "a,]\u00b5", /* ", */ "bumps": [[1, 2,], // ,
      ], "mesh": {"file": "..\new\table é.obj",},
      "losses": [{"type": "height", "target": "a\\b\u00e9.png"},],})"));
  CHECK(config.units == "a,]µ");
  CHECK(config.bumps.size() == 1);
  CHECK(config.mesh.file.name == box.path("../new/table é.obj"));
  CHECK(config.losses[0].target.name == box.path("a/bé.png"));
  CHECK_CONTAINS(error_of([&] { read_config(box.write("c.json", "{\"bumps\":\n[,]}")); }),
                 "c.json:2:");
  CHECK_CONTAINS(
      error_of([&] { read_config(box.write("c.json", R"({"mesh": {"file": "C:\temp\a.obj"}})")); }),
      "mesh.file: \"C:\\temp\\a.obj\" is on a Windows drive");
}

TEST_CASE("a spreadsheet of centers reads by its header") {
  Sandbox box;
  const auto bumps = [&](const std::string& text) {
    box.write("b.csv", text);
    return read_config(box.write("c.json", R"({"bumps": {"file": "b.csv"}})")).bumps;
  };
  const auto full = bumps(
      "\xEF\xBB\xBFMy centers;;;;;\r\n;;;;;\r\nName;Y [mm];X "
      "[mm];Amplitude;Radius;Radius2\r\nfirst;2,5;1;;;\r\n;;;;;\r\n\"a;b\";4;3;-0,5;6;7\r\n");
  REQUIRE(full.size() == 2);
  CHECK(full[0].center == Point{1, 2.5});
  CHECK(!full[0].amplitude);
  CHECK(full[1].amplitude == -0.5);
  CHECK(full[1].radius.value().v == 7);
  CHECK(bumps("1,2,\n3,4,\n")[1].center == Point{3, 4});
  CHECK_CONTAINS(error_of([&] { bumps("x,y,radus\n1,2,3\n"); }), R"(did you mean "radius"?)");
  CHECK_CONTAINS(error_of([&] { bumps("1,2,3\n"); }), "no header");
  CHECK_CONTAINS(error_of([&] { bumps("down,across\n1,2\n"); }), "b.csv:1:");
  CHECK_CONTAINS(error_of([&] { bumps("x,y\n1,2\n1,5,2,5\n3,4\n5,6\n"); }), "b.csv:3:");
  CHECK_CONTAINS(error_of([&] { bumps("x,y\n1,#REF!\n3,4\n"); }), "b.csv:2:");
  CHECK_CONTAINS(error_of([&] { bumps("x,y\n1,2\n3,\n"); }), "b.csv:3:");
}

TEST_CASE("names from a user's files cannot steer the terminal") {
  Workshop shop;
  shop.write("m.obj", "mtllib \x1B[2J\xC2\x9B.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  shop.write("c.json", R"({"units": "\u001b[31m", "mesh": {"file": "m.obj"}})");
  const ProgramRun run =
      shop.shell("bumpfit apply c.json -o o && bumpfit verify c.json o/surface.obj");
  CHECK(run.status == 0);
  CHECK_CONTAINS(run.out, "?[31m");
  CHECK((run.out + run.err).find_first_of("\x1B\x9B") == std::string::npos);
}

}  // namespace bumpfit::test
