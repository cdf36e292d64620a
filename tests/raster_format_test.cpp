// TIFF, NPZ and ESRI grids, and masks.
#include <doctest/doctest.h>
#include <zip.h>

#include <cmath>

#include "core/base/memory.hpp"
#include "core/io/raster/formats.hpp"
#include "core/io/raster/tiff_file.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

constexpr std::uint32_t kColumns = 21;
constexpr std::uint32_t kRows = 19;

/// Sample (x, y) holds 100 y + x - 5, and -5 is its nodata.
template <class Sample>
std::string make_tiff(bool tiled, int compression, bool pixel_is_point) {
  const TiffFile file({});
  TIFF* tiff = file.get();
  std::string name = "geo";
  const auto field = [&](ttag_t tag, TIFFDataType type) {
    return TIFFFieldInfo{tag,
                         TIFF_VARIABLE,
                         TIFF_VARIABLE,
                         type,
                         FIELD_CUSTOM,
                         1,
                         static_cast<unsigned char>(type != TIFF_ASCII),
                         name.data()};
  };
  const std::array fields = {field(kPixelScaleTag, TIFF_DOUBLE), field(kTiePointTag, TIFF_DOUBLE),
                             field(kGeoKeysTag, TIFF_SHORT), field(kNodataTag, TIFF_ASCII)};
  TIFFMergeFieldInfo(tiff, fields.data(), fields.size());
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, kColumns);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, kRows);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * sizeof(Sample)));
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
               std::is_integral_v<Sample> ? SAMPLEFORMAT_INT : SAMPLEFORMAT_IEEEFP);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression);
  TIFFSetField(tiff, kPixelScaleTag, 3, std::array{10.0, 20.0, 0.0}.data());
  TIFFSetField(tiff, kTiePointTag, 6, std::array{0.0, 0.0, 0.0, 500000.0, 5000000.0, 0.0}.data());
  if (pixel_is_point)
    TIFFSetField(tiff, kGeoKeysTag, 8,
                 std::array<std::uint16_t, 8>{1, 1, 0, 1, 1025, 0, 1, 2}.data());
  TIFFSetField(tiff, kNodataTag, "-5");
  const std::uint32_t width = tiled ? 16 : kColumns;
  TIFFSetField(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, 16);
  if (tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16);
  for (std::uint32_t k = 0; k < (tiled ? 4 : 2); ++k) {
    const std::uint32_t top = tiled ? k / 2 * 16 : k * 16;
    std::vector<Sample> block;
    for (std::uint32_t y = top; y < (tiled ? top + 16 : std::min(top + 16, kRows)); ++y) {
      for (std::uint32_t x = 0; x < width; ++x)
        block.push_back(static_cast<Sample>(100.0 * y + x + (tiled ? k % 2 * 16 : 0) - 5));
    }
    (tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
        tiff, k, block.data(), static_cast<tmsize_t>(block.size() * sizeof(Sample)));
  }
  TIFFFlush(tiff);
  return file.written();
}

void write_npz(const std::filesystem::path& file,
               const std::vector<std::pair<std::string, std::string>>& members) {
  zip_t* archive = zip_open(file.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, bytes] : members)
    zip_file_add(archive, name.c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0),
                 0);
  REQUIRE(zip_close(archive) == 0);
}

}  // namespace

TEST_CASE("a GeoTIFF in strips or tiles gives its values, its nodata and its place") {
  Sandbox box;
  for (const bool tiled : {false, true}) {
    for (const std::string& bytes : {make_tiff<float>(tiled, COMPRESSION_LZW, tiled),
                                     make_tiff<std::int16_t>(tiled, COMPRESSION_NONE, tiled),
                                     make_tiff<double>(tiled, COMPRESSION_ADOBE_DEFLATE, tiled)}) {
      const Raster raster = read_raster(box.write("t.tif", bytes), {}, box.notes);
      REQUIRE(raster.values.size() == kColumns * kRows);
      CHECK(std::isnan(raster.values[0]));
      int wrong = 0;
      for (std::size_t i = 1; i < raster.values.size(); ++i) {
        const std::size_t row = i / kColumns;
        wrong += raster.values[i] + 5 == static_cast<double>(100 * row + i % kColumns) ? 0 : 1;
      }
      CHECK(wrong == 0);
      const Design design = box.load(R"({"losses": [{"type": "height", "target": "t.tif"}]})");
      CHECK(design.domain.box.low == (tiled ? Point{500000, 4999640} : Point{500005, 4999630}));
      CHECK(design.domain.box.size() == Point{200, 360});
      CHECK_CONTAINS(error_of([&] {
                       read_raster(box.write("t.tif", bytes.substr(0, bytes.size() / 2)), {},
                                   box.notes);
                     }),
                     "t.tif: is a damaged TIFF");
    }
  }
}

TEST_CASE("an NPZ gives its one matrix, or the one that is named") {
  Sandbox box;
  const std::string first = encode_npy({2, 2, {1, 2, 3, 4}});
  std::string vector = first;
  vector.replace(vector.find("(2, 2)"), 6, "(4,)  ");
  write_npz(box.path("t.npz"), {{"x.npy", vector}, {"z.npy", first}});
  CHECK(read_raster(box.path("t.npz"), {}, box.notes).values[3] == 4);
  write_npz(box.path("t.npz"), {{"a.npy", first}, {"b.npy", encode_npy({2, 2, {5, 6, 7, 8}})}});
  CHECK_CONTAINS(error_of([&] { read_raster(box.path("t.npz"), {}, box.notes); }),
                 R"("a", "b"; choose one)");
  CHECK(read_raster(box.path("t.npz"), {{}, {}, "b"}, box.notes).values[3] == 8);
  write_npz(box.path("t.npz"), {{"xl/workbook.xml", "<a/>"}});
  CHECK_CONTAINS(error_of([&] { read_raster(box.path("t.npz"), {}, box.notes); }),
                 "save the sheet as CSV");
}

TEST_CASE("an ESRI grid gives its values, its nodata and its place") {
  Sandbox box;
  const std::string text =
      "NCOLS 3\r\nnrows 2\r\nxllcorner 100\r\nYLLCENTER 7,5\r\ncellsize 2\r\nNODATA_value "
      "-9999\r\n1 2,5\r\n-9999 4 5 6\r\n";
  const Raster raster = read_raster(box.write("t.asc", text), {}, box.notes);
  CHECK(raster.columns == 3);
  CHECK(raster.values[1] == 2.5);
  CHECK(std::isnan(raster.values[2]));
  CHECK(raster.placement.value().origin == Point{101, 7.5});
  CHECK_CONTAINS(error_of([&] {
                   read_raster(box.write("t.asc", text.substr(0, text.size() - 4)), {}, box.notes);
                 }),
                 "holds 5");
}

TEST_CASE("a matrix's axes place it, and what only looks like a header is flagged") {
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
  for (const char* text : {"0,20,10,0\n5,1,2,3\n7,4,5,6\n9,7,9,8\n", "--,--,4\n5,1,2\n7,4,9\n",
                           "5,1\n7,4\n\n3,8\n2,9\n"}) {
    INFO(std::string(text));
    read(text);
    CHECK(box.notes.warnings.size() == 1);
  }
}

TEST_CASE("a mask leaves vertices out and weighs the rest") {
  Workshop shop;
  shop.write("t.csv", "0,4\n900,900\n");
  shop.write("mask.csv", "30,10\n0,\n");
  const auto report = shop.run(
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
  CHECK_CONTAINS(error_of([] { require_memory(1e18, "this"); }), "this needs at least 1e+09 GB");
}

}  // namespace bumpfit::test
