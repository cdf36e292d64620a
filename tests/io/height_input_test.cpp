// The units, gaps and shapes of height data in text, read today and as version 1 read them.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/io/config/read_config.hpp"
#include "core/io/raster/formats.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

struct HeightShop : Workshop {
  /// These keys mark a result of version 1.
  static constexpr const char* kOld =
      R"(, "version": 1, "units": "", "field": {"fixed": [], "bounds": {}}, "optimizer": {"seed": 0})";

  static std::string config(const std::string& keys = "", const std::string& rest = "") {
    return fmt::format(R"({{"losses": [{{"type": "height", "target": "t.csv"{}}}]{}}})", keys,
                       rest);
  }

  /// Writes a scan of 8 x 5 points, whose heights run from 100 to 128.
  void write_points(const std::string& header, Point step = {1, 1}, Point corner = {},
                    const std::string& more = "") {
    std::string text = header;
    for (int y = 0; y < 5; ++y) {
      for (int x = 0; x < 8; ++x)
        text +=
            fmt::format("{},{},{}\n", corner.x + x * step.x, corner.y + y * step.y, 100 + x * y);
    }
    write("t.csv", text + more);
  }

  std::string fit_error(const std::string& rest) {
    return error_of([&] { load(config("", R"(, "grow": {"count": 1})" + rest), Purpose::kFit); });
  }

  /// Returns the mesh's size, the target's range and the unit.
  std::string measure(const std::string& keys = "", const std::string& rest = "") try {
    const Design design = load(config(keys, rest));
    const HeightTarget& t = *design.problem.height_target();
    Range range{kInfinity, -kInfinity};
    for (std::size_t i = 0; i < t.target.size(); ++i) {
      if (t.mask[i] > 0) range.include(t.datum + t.height * t.target[i]);
    }
    return fmt::format("{:.4g} x {:.4g}, {:.4g} to {:.4g} {}", design.domain.box.size().x,
                       design.domain.box.size().y, range.low, range.high, design.spec.units);
  } catch (const InputError& error) {
    return error.what();
  }
};

}  // namespace

TEST_CASE_FIXTURE(HeightShop,
                  "the units in a table's header are converted, however they are written") {
  for (const std::string header :
       {"x (mm),y (mm),z (um)\n", "X [mm],Y [mm],Z [\u00B5m]\n", "x_mm,y_mm,z_um\n",
        "x/mm,y/mm,height in microns\n", "x,y,z\nmm,mm,um\n", "# x (mm), y (mm), z (um)\n"}) {
    INFO(header);
    write_points(header);
    CHECK(measure() == "7 x 4, 0.1 to 0.128 mm");
  }
  write_points("x (mm),y (cm),z (um)\n");
  CHECK(measure() == "7 x 40, 0.1 to 0.128 mm");
  CHECK(measure("", R"(, "units": "um")") == "7000 x 4e+04, 100 to 128 um");
  CHECK(measure(R"(, "scale": 0.001)") == "7 x 40, 0.1 to 0.128 mm");
  CHECK(measure(R"(, "units": ["m", "cm"])") == "7 x 4, 1 to 1.28 m");
  CHECK(measure("", kOld) == "7 x 4, 100 to 128 ");
  CHECK_CONTAINS(measure("", R"(, "units": "px")"), "cannot be converted");
  write_points("x (mm),y (mm),z (counts)\n");
  CHECK_CONTAINS(measure(), R"(the unit "counts")");
  CHECK(measure("", kOld) == "7 x 4, 100 to 128 ");
}

TEST_CASE_FIXTURE(HeightShop, "a scale does not cancel a conversion, and is named if it may") {
  write_points("x (mm),y (mm),z (um)\n");
  CHECK(measure(R"(, "scale": -1)") == "7 x 4, -0.128 to -0.1 mm");
  CHECK(measure(R"(, "scale": 2)") == "7 x 4, 0.2 to 0.256 mm");
  CHECK(measure(R"(, "scale": 2)", kOld) == "7 x 4, 200 to 256 ");
  CHECK_CONTAINS(measure(R"(, "scale": 0.01)"), R"(set "units" to a pair)");
  CHECK(measure(R"(, "scale": 0.01, "units": ["mm", "mm"])") == "7 x 4, 1 to 1.28 mm");
  CHECK(measure(R"(, "scale": 0.01, "units": ["mm", "um"])") == "7 x 4, 0.001 to 0.00128 mm");
  const nlohmann::json first = run("apply", config(R"(, "scale": 2)"));
  REQUIRE(shell("bumpfit apply o/result.json -o p").status == 0);
  CHECK(read_json("p/report.json")["losses"] == first["losses"]);
  // A model of a map has its own width and its own heights.
  write("t.csv", "# Width: 30 m\n# Height: 20 m\n100,200,300\n300,200,100\n");
  CHECK(measure(R"(, "spacing": 0.5, "scale": 0.1)", R"(, "units": "mm")") ==
        "1 x 0.5, 10 to 30 mm");
}

TEST_CASE_FIXTURE(HeightShop, "units in the words above a table are used, or named") {
  for (const std::string words : {"# units: x,y in mm; z in um\n", "# XY unit: mm\n# Z-unit: um\n",
                                  "# Coordinates in mm\n# Step in x: 1 cm\nx,y,z (um)\n"}) {
    INFO(words);
    write_points(words + (words.ends_with(")\n") ? "" : "x,y,z\n"));
    CHECK(measure() == "7 x 4, 0.1 to 0.128 mm");
    CHECK(measure("", kOld) == "7 x 4, 100 to 128 ");
  }
  write_points("# Units: mm\n# Wavelength unit: nm\nx,y,z\n");
  CHECK(measure() == "7 x 4, 100 to 128 mm");
  write_points("# Units: mm (x, y), um (z)\nx,y,z\n");
  CHECK_CONTAINS(measure(), "which column has which unit");

  const std::string rows = "100 200 700 300\n300 500 400 200\n";
  write("t.csv", "# x-length = 2000\n# z-unit = nm\n" + rows);
  CHECK_CONTAINS(measure(), R"(as "spacing")");
  CHECK(measure(R"(, "spacing": 500)") == "1500 x 500, 100 to 700 nm");
  for (const std::string size : {"# Pixel size: 0.5 um\n", "# Scan size: 2 um\n"}) {
    write("t.csv", fmt::format("{}# Z unit: nm\n{}", size, rows));
    CHECK(measure(R"(, "spacing": 0.5)") == "1.5 x 0.5, 0.1 to 0.7 um");
    CHECK(measure(R"(, "spacing": 500)") == "1500 x 500, 100 to 700 nm");
    CHECK(measure(R"(, "spacing": 0.5)", kOld) == "1.5 x 0.5, 100 to 700 ");
  }
}

TEST_CASE_FIXTURE(HeightShop, "a grid in bare degrees is named") {
  write("t.csv",
        ",8.001,8.002,8.003\n60.003,400,410,430\n60.002,420,450,440\n60.001,405,425,415\n");
  CHECK_CONTAINS(measure(), "look like degrees");
  CHECK(measure("", kOld) == "0.002 x 0.002, 400 to 450 ");
}

TEST_CASE_FIXTURE(HeightShop, "a picture's ground is a level, and a tint gives its luminance") {
  constexpr std::size_t kSide = 24;
  std::vector<std::uint8_t> grey;
  std::vector<std::uint8_t> sepia;
  std::vector<std::uint16_t> relief;
  std::vector<std::uint16_t> scan;
  for (std::size_t i = 0; i < kSide * kSide; ++i) {
    const bool is_ground = i % kSide < 6;
    grey.insert(grey.end(), 3, static_cast<std::uint8_t>(is_ground ? 0 : 200 + i % 56));
    for (const std::size_t tint : {100, 85, 60})
      sepia.push_back(static_cast<std::uint8_t>(i % 256 * tint / 100));
    relief.push_back(static_cast<std::uint16_t>(is_ground ? 0 : 50000 + i));
    scan.push_back(static_cast<std::uint16_t>(i % 7 == 0 ? 0 : 50000 + i));
  }
  write("t.csv", encode_rgb_png(kSide, kSide, grey.data()));
  CHECK(measure() == "23 x 23, 0 to 255 ");
  write("t.csv", encode_rgb_png(kSide, kSide, sepia.data()));
  CHECK_CONTAINS(measure(), " to 219.7");
  write("t.csv", encode_grey_png(kSide, kSide, false, relief.data()));
  CHECK(measure() == "23 x 23, 0 to 5.058e+04 ");
  write("t.csv", encode_grey_png(kSide, kSide, false, scan.data()));
  CHECK_CONTAINS(measure(), R"("nodata": [0])");
}

TEST_CASE_FIXTURE(HeightShop, "a single dropout is missing, and a spike is a height") {
  for (const char* value : {"0", "-1", "-8888", "-99.9", "65535", "1e10"}) {
    INFO(value);
    write_points("x,y,z\n", {1, 1}, {}, fmt::format("2.5,2.5,{}\n", value));
    CHECK(measure().starts_with("7 x 4, 100 to 128"));
    CHECK(measure("", kOld) != "7 x 4, 100 to 128 ");
  }
  write_points("x,y,z\n", {1, 1}, {}, "2.5,2.5,731.4\n");
  CHECK(measure() == "7 x 4, 100 to 731.4 ");
}

TEST_CASE_FIXTURE(HeightShop, "a result converts once, and gives its surface again") {
  write_points("longitude,latitude,z (ft)\n", {0.001, 0.001}, {11, 59.998},
               "0,0,0\n11.002,60.0005,-9999\n");
  const nlohmann::json first = run("apply", config("", R"(, "units": "km")"));
  CHECK(first["vertices"] == 41);
  nlohmann::json result = read_json("o/result.json");
  result.erase("version");
  write("o/result.json", result.dump());
  REQUIRE(shell("bumpfit apply o/result.json -o p").status == 0);
  CHECK(read("p/surface.obj") == read("o/surface.obj"));
  CHECK(read_json("p/report.json")["losses"] == first["losses"]);
  CHECK(read_json("o/result.json")["losses"][0]["nodata"] == -9999);
}

TEST_CASE_FIXTURE(HeightShop, "points in degrees become metres, or are named") {
  // At 60 degrees north, a degree spans 55,800 m to the east and 111,412 m to the north.
  for (const char* header : {"Longitude,Latitude,Elevation\n", "x (deg),y (deg),z\n"}) {
    write_points(header, {0.001, 0.001}, {11, 59.998});
    CHECK(measure() == "390.6 x 445.6, 100 to 128 m");
  }
  write_points("lat,lon,alt\n", {0.001, 0.001}, {59.9965, 11});
  CHECK(measure() == "223.2 x 779.9, 100 to 128 m");
  CHECK(measure("", kOld).starts_with("2 x 39,"));
  write_points("x,y,z\n", {0.001, 0.001}, {11, 60});
  CHECK_CONTAINS(measure(), "look like degrees");
  CHECK(measure("", kOld) == "0.007 x 0.004, 100 to 128 ");
}

TEST_CASE_FIXTURE(HeightShop, "a table of centers and a mesh bring their units") {
  const auto bump = [&](const char* header, const std::string& rest) {
    write("c.csv", std::string(header) + "\n1,2,300,4,2,0.5\n");
    const Design design =
        load(R"({"mesh": {"grid": {"size": 40, "vertices": [9, 9]}}, "bumps": {"file": "c.csv"})" +
             rest + "}");
    const Bump& b = design.start.bumps.at(0);
    return fmt::format("{:g} {:g} {:g} {:g} {:g} {:.4g} {}", b.center.x, b.center.y, b.amplitude,
                       b.radius_u, b.radius_v, b.angle, design.spec.units);
  };
  const char* header = "x (cm),y (cm),amplitude (um),radius,radius2,angle (rad)";
  CHECK(bump(header, "") == "1 2 0.03 4 2 28.65 cm");
  CHECK(bump(header, R"(, "units": "mm")") == "10 20 0.3 40 20 28.65 mm");
  CHECK(bump(header, kOld) == "1 2 300 4 2 0.5 ");
  CHECK_CONTAINS(error_of([&] { bump("x,y,amplitude,radius,radius2,angle (gon)", ""); }),
                 "\"gon\"");

  Mesh mesh = make_grid({{2, 1}, {}, 2, 2}, Axis::kZ);
  mesh.positions[3][2] = 1;
  mesh.units = {0.0254, 0.0254};
  for (const std::string units : {"", "mm"}) {
    Spec spec;
    spec.units = units;
    spec.mesh.file = {"part", mesh};
    convert_units(spec, notes);
    CHECK(spec.units == (units.empty() ? "in" : "mm"));
    CHECK(length(std::get<Mesh>(spec.mesh.file.data).positions[3] -
                 (units.empty() ? 1 : 25.4) * Vec3{2, 1, 1}) < 1e-12);
  }
}

TEST_CASE_FIXTURE(HeightShop, "a size in a matrix's header is used, or named") {
  const std::string rows = "1e-7\t2e-7\t7e-7\t3e-7\n3e-7\t5e-7\t4e-7\t2e-7\n";
  write("t.csv",
        "# Channel: Height\n# Width: 4.00 \u00B5m\n# Height: 500 nm\n# Value units: m\n" + rows);
  CHECK(measure() == "3 x 0.25, 0.1 to 0.7 um");
  CHECK(measure("", R"(, "units": "nm")") == "3000 x 250, 100 to 700 nm");
  CHECK(measure(R"(, "spacing": 1e-6)") == "3e-06 x 1e-06, 1e-07 to 7e-07 m");
  CHECK(measure("", kOld) == "3 x 1, 1e-07 to 7e-07 ");
  CHECK_CONTAINS(fit_error(R"(, "units": "mm", "mesh": {"grid": {"size": 9, "vertices": [9, 9]}})"),
                 "but the mesh is 9 wide");
  for (const std::string header : {"# Breite: 4,0 \u00B5m\n# H\u00F6he: 2,0 \u00B5m\n",
                                   "# Field 4x2um\n", "# Pixel size (um): 1\n"}) {
    write("t.csv", header + rows);
    CHECK_CONTAINS(measure(), R"(as "spacing")");
    CHECK(measure(R"(, "spacing": 2)") == "6 x 2, 1e-07 to 7e-07 ");
    CHECK(measure("", kOld) == "3 x 1, 1e-07 to 7e-07 ");
  }
  write("t.csv", "# Scan 3 in room 12, at 4 pm\n# Wavelength: 633 nm\n" + rows + "\t\t\t\n");
  CHECK(measure() == "3 x 1, 1e-07 to 7e-07 ");
  CHECK(measure("", kOld) == "3 x 2, 1e-07 to 7e-07 ");
}

TEST_CASE_FIXTURE(HeightShop, "a usual marker is a gap, and one that may be a height is named") {
  const auto mark = [&](double marker, double other = 120) {
    write_heights("t.csv", 12, 12, [&](double x, double y) {
      return x > 10 ? (y > 5 ? marker : other) : 100 + x * y / 2;
    });
  };
  for (const double marker : {-9999.0, -99999.9999, -999.0, -32768.0, 9999.0, -3.4e38}) {
    INFO(marker);
    mark(marker);
    CHECK(measure() == "11 x 11, 100 to 155 ");
  }
  mark(-9999, 1e30);
  CHECK(measure() == "11 x 11, 100 to 155 ");
  mark(-9999);
  CHECK(measure("", kOld) == "11 x 11, -9999 to 155 ");
  mark(-9999, 0);
  CHECK_CONTAINS(measure(), R"("nodata": [-9999, 0])");
  mark(65535);
  CHECK_CONTAINS(measure(), R"("nodata": [65535])");
  CHECK(measure(R"(, "nodata": 65535)") == "11 x 11, 100 to 155 ");
  CHECK(measure(R"(, "nodata": [])").starts_with("11 x 11, 100 to 6.55"));
  mark(90);
  CHECK(measure() == "11 x 11, 90 to 155 ");
  write_heights("t.csv", 12, 12, [](double x, double) { return x > 5 ? 255 : 0; });
  CHECK(measure() == "11 x 11, 0 to 255 ");
}

TEST_CASE_FIXTURE(HeightShop, "a stray point is left out, and a line profile is named") {
  for (const Point corner : {Point{500000, 5000000}, Point{40, 30}}) {
    write_points("x,y,z\n", {1, 1}, corner, "0,0,0\n");
    CHECK(measure() == "7 x 4, 100 to 128 ");
  }
  CHECK(measure("", kOld).starts_with("47 x 34,"));
  write_points("x,y,z\n", {1, 1}, {500000, 5000000}, "0,0,0\n");
  CHECK_NOTHROW(
      load(config(R"(, "keep_strays": true)", R"(, "grow": {"count": 1})"), Purpose::kFit));
  write_points("x,y,z\n", {1, 1}, {900, 900}, "0,0,110\n1,0,111\n0,1,112\n");
  CHECK_CONTAINS(measure(), "keep_strays");
  std::string profile;
  std::string line = "x,y,z\n";
  for (int k = 0; k < 20; ++k) {
    profile += fmt::format("{},{}\n", k / 2.0, std::sin(k));
    line += fmt::format("{},{},{}\n", k, 2 * k, std::sin(k));
  }
  write("t.csv", profile);
  CHECK_CONTAINS(measure(), "line profile");
  CHECK(measure("", kOld).starts_with("1 x 19,"));
  write("t.csv", line);
  CHECK_CONTAINS(fit_error(""), "line profile");
  write("t.csv", encode_npy({3, 20, std::vector(60, 1.0)}));
  CHECK_CONTAINS(measure(), "list of points");
}

TEST_CASE_FIXTURE(HeightShop,
                  "a raster or a mask is stretched out of its proportions only on request") {
  write_heights("t.csv", 9, 9, [](double x, double y) { return 100 + x * y; });
  const std::string mesh = R"(, "mesh": {"grid": {"size": [80, 40], "vertices": [17, 9]}})";
  CHECK_CONTAINS(measure("", mesh), R"("spacing": 5 and "origin": [20, 0])");
  CHECK(measure(R"(, "stretch": ["target"])", mesh) == "80 x 40, 100 to 164 ");
  CHECK(measure("", mesh + kOld) == "80 x 40, 100 to 164 ");
  write("m.obj", "v 0 0 0\nv 8 0 0\nv 8 2 0\nv 0 2 0\nf 1 2 3 4\n");
  CHECK(measure("", R"(, "mesh": {"file": "m.obj"})" + std::string(kOld)) == "8 x 2, 100 to 164 ");
  write("m.csv", "1,1,1,1\n1,1,1,1\n");
  CHECK_CONTAINS(measure(R"(, "mask": "m.csv")"), R"("stretch": ["mask"])");
  CHECK(measure(R"(, "mask": "m.csv")", kOld) == "8 x 8, 100 to 164 ");
}

}  // namespace bumpfit::test
