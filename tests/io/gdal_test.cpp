// GDAL's own programs write these rasters, and read them again to say what is right.
#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstring>

#include "core/io/raster/formats.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

std::ptrdiff_t gap_count(const Raster& raster) {
  return std::ranges::count_if(raster.values, [](double value) { return std::isnan(value); });
}

/// These keys mark a result of version 1.
constexpr const char* kOldResult =
    R"(, "version": 1, "units": "", "field": {"fixed": [], "bounds": {}}, "optimizer": {"seed": 0})";

class MapShop : public Workshop {
 public:
  static constexpr int kColumns = 40;
  static constexpr int kRows = 30;

  /// Writes hill.asc, whose last ten columns are a gap, and full.asc, which has none.
  MapShop() {
    for (const bool has_gap : {true, false}) {
      std::string text =
          fmt::format("ncols 40\nnrows 30\nxllcorner 500000\nyllcorner 5000000\ncellsize 10\n{}",
                      has_gap ? "nodata_value 0\n" : "");
      for (int i = 0; i < kColumns * kRows; ++i)
        text += fmt::format("{}\n", has_gap && i % kColumns >= 30 ? 0 : hill(i));
      write(has_gap ? "hill.asc" : "full.asc", text);
    }
  }

  static double hill(int i) {
    const int row = i / kColumns;
    return 100 +
           std::round(50 * std::exp(-(std::pow(i % kColumns - 10, 2) + std::pow(row - 8, 2)) / 60));
  }

  std::string must(const std::string& command) {
    const ProgramRun result = shell("set -e; " + command);
    REQUIRE_MESSAGE(result.status == 0, command, result.err);
    return result.out;
  }
  void translate(const std::string& arguments) { must("gdal_translate -q " + arguments); }
  nlohmann::json info(const std::string& name) {
    return nlohmann::json::parse(must("gdalinfo -json " + name));
  }
  Raster raster(const std::string& name) { return read_raster(path(name), {}, notes); }
  std::string complaint(const std::string& name) {
    return error_of([&] { raster(name); });
  }
  Design target(const std::string& name, const std::string& keys = "",
                const std::string& rest = "") {
    return load(fmt::format(R"({{"losses": [{{"type": "height", "target": "{}"{}}}]{}}})", name,
                            keys, rest));
  }

  /// Compares our heights, gaps and placement with GDAL's, and returns the number of gaps.
  int compare(const std::string& name) {
    INFO(name);
    const auto as_doubles = [&](const char* options) {
      translate(fmt::format("-of ENVI -ot Float64 {} {} raw", options, name));
      std::vector<double> values(std::size_t{kColumns} * kRows);
      const std::string bytes = read("raw");
      REQUIRE(bytes.size() == sizeof(double) * values.size());
      std::memcpy(values.data(), bytes.data(), bytes.size());
      return values;
    };
    const std::vector<double> heights = as_doubles("-b 1 -unscale");
    const std::vector<double> mask = as_doubles("-b mask");
    const Design design = target(name);
    const HeightTarget& ours = *design.problem.height_target();
    REQUIRE(ours.target.size() == heights.size());
    int gaps = 0;
    double worst = 0;
    for (std::size_t i = 0; i < heights.size(); ++i) {
      const Index vertex = design.domain.vertices[i];
      const std::size_t k = (kRows - 1 - vertex / kColumns) * kColumns + vertex % kColumns;
      gaps += mask[k] == 0 ? 1 : 0;
      worst = strict_max(
          worst, (mask[k] == 0) != (ours.mask[i] == 0) ? kInfinity
                 : mask[k] == 0                        ? 0
                                : std::abs(ours.datum + ours.height * ours.target[i] - heights[k]));
    }
    CHECK(worst < 1e-5);
    const std::vector<double> t = info(name)["geoTransform"];
    CHECK(length(design.domain.box.low - Point{t[0] + t[1] / 2, t[3] + (kRows - 0.5) * t[5]}) <
          1e-6);
    CHECK(length(design.domain.box.size() - Point{(kColumns - 1) * t[1], (1 - kRows) * t[5]}) <
          1e-6);
    return gaps;
  }
};

}  // namespace

TEST_CASE_FIXTURE(MapShop,
                  "heights, gaps and placement equal GDAL's reading" * doctest::skip(!kHasGdal)) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"-ot Byte -co COMPRESS=PACKBITS", "tif"},
      {"-ot Int16 -co COMPRESS=DEFLATE -co PREDICTOR=2 -co ENDIANNESS=BIG -a_scale 0.01 -a_offset "
       "100",
       "tif"},
      {"-ot UInt16 -co NBITS=12 -co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=16 -co "
       "SPARSE_OK=YES",
       "tif"},
      {"-ot UInt32 -co BIGTIFF=YES -co COMPRESS=ZSTD -mo AREA_OR_POINT=Point", "tif"},
      {"-ot Float32 -co COMPRESS=LZW -co PREDICTOR=3 -a_srs EPSG:32632+5773 -a_scale 2 -a_offset "
       "-7",
       "tif"},
      {"-ot Float32 -co NBITS=16", "tif"},
      {"-ot Float64 -co COMPRESS=LERC -a_srs EPSG:32632", "tif"},
      {"-ot Float32 -a_nodata none -mask mask --config GDAL_TIFF_INTERNAL_MASK YES", "tif"},
      {"-ot Float32 -a_nodata none -mask mask --config GDAL_TIFF_INTERNAL_MASK NO", "tif"},
      {"-ot Byte -a_nodata none -b 1 -b mask -co ALPHA=YES", "tif"},
      {"-ot Int16 -co PROFILE=BASELINE -a_scale 3", "tif"},
      {"-of COG -ot Float32", "tif"},
      {"-of AAIGrid -ot Float64", "asc"},
      {"-of GSAG", "grd"},
      {"-of GSBG -ot Float32", "grd"},
      {"-of GS7BG -ot Float64", "grd"},
      {"-of EHdr -ot Int16", "bil"},
      {"-of SAGA -ot Float32", "sdat"},
      {"-of PNG -ot UInt16 -co WORLDFILE=YES -a_scale 0.5", "png"}};
  for (std::size_t k = 0; k < cases.size(); ++k) {
    INFO(cases[k].first);
    const std::string name = fmt::format("t{}.{}", k, cases[k].second);
    translate(cases[k].first + " hill.asc " + name);
    CHECK(compare(name) == 300);
  }
  translate("-co PROFILE=BASELINE -co TFW=YES --config GDAL_PAM_ENABLED NO full.asc world.tif");
  CHECK(compare("world.tif") == 0);
  write("grass.txt",
        "north: 5000300\nsouth: 5000000\neast: 500400\nwest: 500000\nrows: 30\ncols: 40\nnull: 0" +
            read("hill.asc").substr(read("hill.asc").find("value 0") + 7));
  CHECK(compare("grass.txt") == 300);
}

TEST_CASE_FIXTURE(MapShop, "a rounded nodata, a float alpha and a south-up raster are understood" *
                               doctest::skip(!kHasGdal)) {
  const auto gaps = [&](const char* name) { return gap_count(raster(name)); };
  must("gdalwarp -q -ot Float32 -dstnodata -3.4028234663852886e+38 hill.asc lowest.tif");
  translate("-a_nodata -3.4e+38 lowest.tif rounded.tif");
  CHECK(gaps("rounded.tif") == 300);
  must("gdalwarp -q -ot Float32 -dstalpha -dstnodata none hill.asc alpha.tif");
  CHECK(gaps("alpha.tif") == 300);
  translate("-a_ullr 0 0 40 60 full.asc south.tif");
  CHECK(raster("south.tif").values[21 * kColumns + 10] == 150);
  CHECK(raster("south.tif").placement.value().origin == Point{0.5, 1});
}

TEST_CASE_FIXTURE(MapShop,
                  "a config's scale wins over the file's, and a result holds what was used" *
                      doctest::skip(!kHasGdal)) {
  translate("-a_scale 0.5 -a_offset 10 full.asc t.tif");
  const auto top = [](const Design& design) {
    const HeightTarget& t = *design.problem.height_target();
    return t.datum + t.height * std::ranges::max(t.target);
  };
  CHECK(std::abs(top(target("t.tif", R"(, "scale": 1, "offset": 0)")) - 150) < 1e-4);
  CHECK_CONTAINS(notes.warnings.at(0), "states the scale 0.5");
  must("bumpfit init height t.tif > i.json; bumpfit apply i.json -o o");
  CHECK(std::abs(top(load(read("i.json"))) - 85) < 1e-4);
  CHECK(read_json("o/result.json")["losses"][0]["scale"] == 0.5);
}

TEST_CASE_FIXTURE(MapShop,
                  "exports lie where the input did, in degrees too, and can keep its gaps" *
                      doctest::skip(!kHasGdal)) {
  translate("-a_srs EPSG:32632 hill.asc utm.tif");
  translate("-a_srs EPSG:4326 -a_ullr 11 60.015 11.04 59.985 hill.asc degrees.tif");
  // At 60 degrees north, a degree spans 55,800 m to the east and 111,412 m to the north.
  CHECK(length(target("degrees.tif").domain.box.size() - Point{39 * 55.8, 29 * 111.412}) < 0.1);
  for (const std::string name : {"utm.tif", "degrees.tif"}) {
    run("apply", fmt::format(R"({{"losses": [{{"type": "height", "target": "{}"}}],
        "export": {{"heightmap": {{"format": "tiff", "keep_gaps": true}}, "residual": true}}}})",
                             name));
    must("bumpfit apply o/result.json -o p");
    const nlohmann::json input = info(name);
    for (const char* output : {"o/heightmap.tiff", "p/residual.tiff"}) {
      const nlohmann::json exported = info(output);
      CHECK(exported["coordinateSystem"] == input["coordinateSystem"]);
      for (int k = 0; k < 6; ++k)
        CHECK(std::abs(exported["geoTransform"][k].get<double>() -
                       input["geoTransform"][k].get<double>()) < 1e-9);
      CHECK(gap_count(raster(output)) == 300);
    }
  }
  run("apply",
      R"({"losses": [{"type": "height", "target": "utm.tif", "origin": [0, 0]}], "export": {"residual": true}})");
  CHECK_FALSE(info("o/residual.tiff").contains("coordinateSystem"));
}

TEST_CASE_FIXTURE(MapShop,
                  "tiles in degrees keep their places to one another" * doctest::skip(!kHasGdal)) {
  translate("-a_srs EPSG:4326 -a_ullr 11 60.03 11.04 60 full.asc a.tif");
  translate("-a_srs EPSG:4326 -a_ullr 11.01 60.03 11.05 60 full.asc b.tif");
  const Design design = load(
      R"({"losses": [{"type": "height", "target": "a.tif"}, {"type": "height", "target": "b.tif"}]})");
  CHECK(std::ranges::count(design.problem.losses[1].heights->mask, 0) == 300);
}

TEST_CASE_FIXTURE(
    MapShop, "an old result's mesh in degrees, or one that ignored a world file, keeps its target" *
                 doctest::skip(!kHasGdal)) {
  translate("-a_srs EPSG:4326 -a_ullr 11 60.03 11.04 60 full.asc degrees.tif");
  translate("-co PROFILE=BASELINE -co TFW=YES --config GDAL_PAM_ENABLED NO full.asc world.tif");
  const std::vector<double> right = target("full.asc").problem.height_target()->target;
  for (const auto& [name, grid] : std::map<std::string, std::string>{
           {"degrees.tif", R"("size": [0.039, 0.029], "origin": [11.0005, 60.0005])"},
           {"world.tif", R"("size": [39, 29])"}}) {
    const Design design = target(
        name, "", R"(, "mesh": {"grid": {"vertices": [40, 30], )" + grid + "}}" + kOldResult);
    const std::vector<double>& ours = design.problem.height_target()->target;
    CHECK(std::abs(std::ranges::max(ours) - std::ranges::max(right)) < 1e-6);
    CHECK(std::abs(design.problem.scales.datum - target("full.asc").problem.scales.datum) < 1e-6);
  }
}

TEST_CASE_FIXTURE(MapShop,
                  "a text grid is checked before GDAL reads it" * doctest::skip(!kHasGdal)) {
  const std::string text =
      "\xEF\xBB\xBFNCOLS 3\r\nnrows 2\r\nxllcorner 100\r\nYLLCENTER 7,5\r\ncellsize "
      "2\r\nNODATA_value "
      "-9999\r\nnan 2,5\r\n-9999 4 5000000.125 6\r\n";
  write("t.asc", text);
  const Raster grid = raster("t.asc");
  CHECK(fmt::format("{}", fmt::join(grid.values, " ")) == "nan 2.5 nan 4 5000000.125 6");
  CHECK(grid.placement.value().origin == Point{101, 7.5});
  write("t.asc", text.substr(0, text.size() - 4));
  CHECK_CONTAINS(complaint("t.asc"), "holds 5");
  write("t.asc", text.substr(0, text.size() - 3) + "six\n");
  CHECK_CONTAINS(complaint("t.asc"), "t.asc:8: \"six\"");
  write("g.txt", "north: 2\nsouth: 0\neast: 2\nwest: 0\nrows: 2\ncols: 2\n0 *\n1.5 2\n");
  CHECK(fmt::format("{}", fmt::join(raster("g.txt").values, " ")) == "0 nan 1.5 2");
  write("s.grd", "DSAA\n2 2\n10 11\n0 3\n1 4\n1 2\n3 1.70141e38\n");
  CHECK(fmt::format("{}", fmt::join(raster("s.grd").values, " ")) == "3 nan 1 2");
  write("t.asc", "ncols 2\nnrows 2\nxllcorner 0\ncellsize 1\n1 2\n3 4\n");
  CHECK_CONTAINS(complaint("t.asc"), "lacks \"yllcorner\"");
}

TEST_CASE_FIXTURE(MapShop,
                  "a map has its lengths on the ground, in one unit" * doctest::skip(!kHasGdal)) {
  const auto measure = [&](const char* name, const std::string& rest = "") {
    const Design design = target(name, "", rest);
    const HeightTarget& t = *design.problem.height_target();
    return fmt::format("{:.4g} x {:.4g} {}", design.domain.box.size().x,
                       t.datum + t.height * std::ranges::max(t.target), design.spec.units);
  };
  translate("-a_srs EPSG:32632 full.asc utm.tif");
  CHECK(measure("utm.tif") == "390 x 150 m");
  CHECK(target("utm.tif").domain.box.low == Point{500005, 5000005});
  CHECK(measure("utm.tif", R"(, "units": "km")") == "0.39 x 0.15 km");
  translate("-a_srs EPSG:2263+5703 -a_ullr 990000 200000 990400 199700 full.asc feet.tif");
  CHECK(measure("feet.tif") == "390 x 492.1 ft");
  CHECK(measure("feet.tif", R"(, "units": "m")") == "118.9 x 150 m");
  CHECK(measure("feet.tif", kOldResult) == "390 x 150 ");
  translate("-a_srs EPSG:3857 -a_ullr 1000000 8399888 1000400 8399588 full.asc web.tif");
  CHECK(measure("web.tif") == "195.5 x 150 m");
  CHECK(measure("web.tif", kOldResult) == "390 x 150 ");
  CHECK_CONTAINS(shell("PROJ_DATA=. PROJ_LIB=. bumpfit init height web.tif").err, "proj.db");

  // An export lies on the map again, and says which unit its heights have.
  run("apply",
      R"({"units": "km", "field": {"offset": 0.1}, "losses": [{"type": "height", "target": "web.tif"}],
      "export": {"heightmap": {"format": "tiff"}}})");
  CHECK(measure("o/heightmap.tiff") == "195.5 x 100 m");
}

TEST_CASE_FIXTURE(MapShop, "a mask keeps its own place, and two coordinate systems are named" *
                               doctest::skip(!kHasGdal)) {
  translate("-a_srs EPSG:32632 full.asc a.tif");
  translate("-a_srs EPSG:32632+5773 full.asc same.tif");
  translate("-a_srs EPSG:32633 full.asc b.tif");
  translate("-srcwin 0 0 20 15 a.tif corner.tif");
  const auto counted = [&](const std::string& rest) {
    const Design design = target("a.tif", R"(, "mask": "corner.tif")", rest);
    return std::ranges::count_if(design.problem.height_target()->mask,
                                 [](double w) { return w > 0; });
  };
  CHECK(counted("") == 300);
  CHECK(counted(R"(, "units": "km")") == 300);
  CHECK(counted(kOldResult) == 1200);
  CHECK_CONTAINS(error_of([&] { target("a.tif", R"(, "mask": "b.tif")"); }),
                 "another coordinate system");
  const auto pair = [&](const std::string& second, const char* rest) {
    return error_of(
        [&] { target("a.tif", R"(}, {"type": "height", "target": ")" + second + '"', rest); });
  };
  CHECK(pair("same.tif", "") == "no error");
  CHECK_CONTAINS(pair("b.tif", ""), R"(place it with "origin")");
  CHECK(pair("b.tif", kOldResult) == "no error");
}

TEST_CASE_FIXTURE(MapShop, "a microscope's TIFF gives its pixel size" * doctest::skip(!kHasGdal)) {
  const auto save = [&](const std::string& description) {
    translate(fmt::format(
        "--config GDAL_PAM_ENABLED NO -co PROFILE=BASELINE -mo TIFFTAG_XRESOLUTION=2 -mo "
        "TIFFTAG_YRESOLUTION=4 -mo 'TIFFTAG_IMAGEDESCRIPTION={}' full.asc t.tif",
        description));
  };
  for (const std::string description :
       {"ImageJ=1.54f\nunit=micron\n", "ImageJ=1.54f\nunit=\\u00B5m",
        R"(<OME><Pixels PhysicalSizeX="0.5" PhysicalSizeY="0.25"/></OME>)"}) {
    save(description);
    const Design design = target("t.tif");
    CHECK(design.domain.box.size() == Point{19.5, 7.25});
    CHECK(design.spec.units == "um");
  }
  CHECK(target("t.tif", "", kOldResult).domain.box.size() == Point{39, 29});
  save("Any other words");
  CHECK(target("t.tif").domain.box.size() == Point{39, 29});
  const double stored = target("t.tif").problem.scales.datum;
  save("ImageJ=1.54f\ncf=0\nc0=500\nc1=2\nvunit=nm\nunit=um\n");
  CHECK(target("t.tif").problem.scales.datum == doctest::Approx(0.5 + 0.002 * stored));
  CHECK(target("t.tif", "", kOldResult).problem.scales.datum == stored);
  save("ImageJ=1.54f\nvunit=Gray Value\nunit=um\n");
  CHECK(target("t.tif").problem.scales.datum == doctest::Approx(stored));
  save("ImageJ=1.54f\nunit=cubit\n");
  CHECK_CONTAINS(complaint("t.tif"), R"(the unit "cubit")");
}

TEST_CASE_FIXTURE(MapShop, "a TIFF's resolution gives its size, unless it is one for print" *
                               doctest::skip(!kHasGdal)) {
  const auto width = [&](int resolution, int unit, const char* rest = "") {
    translate(
        fmt::format("--config GDAL_PAM_ENABLED NO -co PROFILE=BASELINE -mo TIFFTAG_XRESOLUTION={0} "
                    "-mo TIFFTAG_YRESOLUTION={0} -mo TIFFTAG_RESOLUTIONUNIT={1} full.asc t.tif",
                    resolution, unit));
    return target("t.tif", "", rest).domain.box.size().x;
  };
  CHECK(width(20000, 3) == 19.5);
  CHECK(width(20000, 3, kOldResult) == 39);
  CHECK(width(12700, 2) == 78);
  CHECK(width(4800, 2) == 39);
  CHECK(width(9600, 2) == 39);
}

TEST_CASE_FIXTURE(MapShop, "bands that differ are named, and a false size at once" *
                               doctest::skip(!kHasGdal)) {
  translate("-b 1 -b 1 -scale_2 0 1 0 2 -scale_1 0 1 0 1 full.asc two.tif");
  CHECK_CONTAINS(complaint("two.tif"), R"(set "band")");
  const double first = target("full.asc").problem.scales.datum;
  CHECK(target("two.tif", R"(, "band": 2)").problem.scales.datum == doctest::Approx(2 * first));
  CHECK(target("two.tif", "", kOldResult).problem.scales.datum == first);
  must(
      "gdal_create -q -outsize 16000 16000 -co SPARSE_OK=YES -co TILED=YES -co BLOCKXSIZE=8000 -co "
      "BLOCKYSIZE=8000 big.tif");
  CHECK_CONTAINS(complaint("big.tif"), "claims 16000 x 16000 samples, but has only");
  // The file is long enough for its samples, but not for a block of this many bytes.
  must(
      "gdal_create -q -outsize 16000 16000 -ot Float32 -co SPARSE_OK=YES -co COMPRESS=DEFLATE "
      "-co BLOCKYSIZE=16000 long.tif");
  write("long.tif", read("long.tif") + std::string(20000, '\0'));
  CHECK_CONTAINS(complaint("long.tif"), "claims 16000 x 16000 samples, but has only");
}

TEST_CASE_FIXTURE(MapShop, "an SRTM tile is placed by its name" * doctest::skip(!kHasGdal)) {
  std::string samples;
  for (int i = 0; i < 1201 * 1201; ++i) samples += i == 1 ? std::string("\x80\0", 2) : "\x01\x02";
  write("N45E007.hgt", samples);
  const Raster tile = raster("N45E007.hgt");
  CHECK(tile.values[0] == 258);
  CHECK(std::isnan(tile.values[1]));
  CHECK(length(tile.placement.value().origin - Point{7, 45}) < 1e-9);
  write("tile.hgt", samples);
  CHECK_CONTAINS(complaint("tile.hgt"), "must keep its name");
}

TEST_CASE_FIXTURE(MapShop,
                  "pictures come through GDAL as they do from a PNG" * doctest::skip(!kHasGdal)) {
  must(
      "export GDAL_PAM_ENABLED=NO; t() { gdal_translate -q -ot Byte $@; }; t full.asc p.png; t "
      "p.png p.bmp; t p.png p.pgm; t p.png p.gif;"
      "t -co PHOTOMETRIC=MINISWHITE -scale 0 255 255 0 p.png white.tif; t -b 1 -b 1 -b 1 p.png "
      "rgb.tif; t -co LOSSLESS=YES rgb.tif p.webp");
  const Raster right = light_of(read_picture(path("p.png")), kColumns, false);
  for (const std::string name : {"p.bmp", "p.pgm", "p.gif", "white.tif", "rgb.tif", "p.webp"}) {
    INFO(name);
    const Raster light = light_of(read_picture(path(name)), kColumns, false);
    double worst = 0;
    for (std::size_t i = 0; i < right.values.size(); ++i)
      worst = strict_max(worst, std::abs(light.values.at(i) - right.values[i]));
    CHECK(worst < 1e-12);
    if (name != "white.tif") CHECK(raster(name).values == raster("p.png").values);
  }
  CHECK(notes.warnings.empty());
  write("ten.pgm", std::string("P5\n# 10 bits\n2 2\n1023\n\x03\xFF\0\0\0\0\0\0", 30));
  CHECK(read_picture(path("ten.pgm")).value(0, 0) == 1);
  translate("hill.asc -ot Byte gap.tif");
  CHECK(read_picture(path("gap.tif")).value(39, 1) == 0);
}

TEST_CASE_FIXTURE(MapShop, "a damaged file is refused, and no file leads to another" *
                               doctest::skip(!kHasGdal)) {
  translate("full.asc t.tif");
  write("cut.tif", read("t.tif").substr(0, 2000));
  CHECK_CONTAINS(complaint("cut.tif"), "cut.tif: is a damaged TIFF");
  translate("-of VRT t.tif v.vrt");
  CHECK_CONTAINS(complaint("v.vrt"), "is a GDAL VRT");
  write("v.bil", read("v.vrt"));
  CHECK_CONTAINS(complaint("v.bil"), "needs its .hdr");
  write("t.tif.msk", read("v.vrt"));
  CHECK_CONTAINS(complaint("t.tif"), "t.tif.msk: is no TIFF");
  std::filesystem::remove(path("t.tif.msk"));
  write(
      "t.tif.aux.xml",
      fmt::format(
          R"(<PAMDataset><Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{}</MDI></Metadata></PAMDataset>)",
          path("cut.tif").string()));
  CHECK_CONTAINS(complaint("t.tif"), "names another file");
  CHECK_CONTAINS(error_of([&] { read_raster("/vsimem/t.tif", {}, notes); }), "no such file");
  translate("-co PROFILE=BASELINE --config GDAL_PAM_ENABLED NO full.asc w.tif");
  write("w.tfw", "10\n0\n0\n");
  CHECK_CONTAINS(complaint("w.tif"), "w.tfw: is no world file");
  write("w.tfw", "10\n1\n1\n-10\n0\n0\n");
  CHECK_CONTAINS(complaint("w.tif"), "north up");
}

TEST_CASE_FIXTURE(MapShop, "without GDAL other jobs run, and its formats say what to install") {
  write_heights("t.csv", 4, 4, [](double x, double y) { return x * y; });
  write("c.json", R"({"losses": [{"type": "height", "target": "t.csv"}]})");
  const std::string command = "BUMPFIT_GDAL=absent.so bumpfit apply c.json -o o ";
  CHECK(shell(command).status == 0);
  for (const char* change : {"--target hill.asc", "--set export.residual=true"}) {
    const ProgramRun refused = shell(command + change);
    CHECK(refused.status == 2);
    CHECK_CONTAINS(refused.err, "libgdal-dev");
  }
}

}  // namespace bumpfit::test
