// X3P and SDF, and the refusal of the instruments' own formats.
#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include "core/base/groups.hpp"
#include "core/io/files/binary.hpp"
#include "core/io/raster/raster_file.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

template <class... T>
std::string packed_numbers(T... values) {
  return (std::string(bytes_of(values)) + ...);
}

/// Every scan has 3 x 2 points, 2 and 5 um apart. The first row is 1, 2 and a gap, in um.
struct ScanShop : Workshop {
  static constexpr const char* kShown = "4 5 6 1 2 nan";
  static constexpr const char* kLink =
      "<DataLink><PointDataLink>bindata/data.bin</PointDataLink></DataLink>";
  static constexpr const char* kSdfHeader =
      "NumPoints = 3\nNumProfiles = 2\nXscale = 2e-6\nYscale = 5E-06\nZscale = 1e-6\n";

  static std::string axis(char name, char kind, char type, double increment, double offset = 0) {
    return fmt::format(
        "<C{0}><AxisType>{1}</AxisType><DataType>{2}</DataType><Increment>{3}</Increment>"
        "<Offset>{4}</Offset></C{0}>",
        name, kind, type, increment, offset);
  }

  static std::string main_xml(const std::string& z, const std::string& data, int layers = 1,
                              const std::string& plane = axis('X', 'I', 'D', 2e-6, 1e-5) +
                                                         axis('Y', 'I', 'D', 5e-6)) {
    return fmt::format(
        "<p:ISO5436_2><Record1><FeatureType>SUR</FeatureType><Axes>{}{}</Axes></Record1><Record3>"
        "<MatrixDimension><SizeX>3</SizeX><SizeY>2</SizeY><SizeZ>{}</SizeZ></MatrixDimension>{}"
        "</Record3></p:ISO5436_2>",
        plane, z, layers, data);
  }

  std::filesystem::path x3p(const std::string& xml, const std::string& points = "") {
    write_zip("t.x3p", {{"main.xml", xml}, {"bindata/data.bin", points}});
    return path("t.x3p");
  }

  /// Returns the heights in um from the top row down, or the refusal.
  std::string shown(const std::filesystem::path& file, const RasterOptions& options = {}) try {
    const Raster raster = read_raster(file, options, notes);
    CHECK(length(raster.placement.value().spacing - Point{2, 5}) < 1e-12);
    return fmt::format("{:.5g}",
                       fmt::join(mapped(raster.values, [](double v) { return 1e6 * v; }), " "));
  } catch (const InputError& error) {
    return error.what();
  }

  std::string extent(const std::string& file, const std::string& keys = "",
                     const std::string& rest = "") {
    const Design design = load(fmt::format(
        R"({{"losses": [{{"type": "height", "target": "{}"{}}}]{}}})", file, keys, rest));
    const Box& box = design.domain.box;
    return fmt::format("{:.4g} to {:.4g} x {:.4g}, mean {:.4g} {}", box.low.x, box.high.x,
                       box.high.y, design.problem.height_target()->datum, design.spec.units);
  }
};

}  // namespace

TEST_CASE_FIXTURE(ScanShop, "an X3P gives the same heights however it stores them") {
  const double gap = NAN;
  const std::string doubles = packed_numbers(1e-6, 2e-6, gap, 4e-6, 5e-6, 6e-6);
  CHECK(shown(x3p(main_xml(axis('Z', 'A', 'D', 1), kLink), doubles)) == kShown);
  CHECK(shown(x3p(main_xml(axis('Z', 'A', 'F', 1e-6, 1e-6), kLink),
                  packed_numbers(0.F, 1.F, NAN, 3.F, 4.F, 5.F))) == kShown);
  // An increment that would leave no relief is a resolution.
  CHECK(shown(x3p(main_xml(axis('Z', 'A', 'D', 1e-9), kLink), doubles)) == kShown);
  const std::string with_bits =
      "<DataLink><PointDataLink>./bindata\\data.bin</PointDataLink>"
      "<ValidPointsLink>valid.bin</ValidPointsLink></DataLink>";
  using Short = std::int16_t;
  for (const auto& [type, points] :
       {std::pair{'L', packed_numbers(-2, -1, 0, 1, 2, 3)},
        {'I', packed_numbers<Short, Short, Short, Short, Short, Short>(-2, -1, 0, 1, 2, 3)}}) {
    write_zip("in a folder.zip",
              {{"__MACOSX/a/._main.xml", "?"},
               {"a/main.xml", main_xml(axis('Z', 'A', type, 1e-6, 3e-6), with_bits)},
               {"a/bindata/data.bin", points},
               {"a/valid.bin", {0b111011}}});
    CHECK(shown(path("in a folder.zip")) == kShown);
  }
  const std::string datums =
      "<Datum>1</Datum><Datum> 2.0 </Datum><Datum/><Datum>4</Datum><Datum>5e0</Datum>";
  const auto listed = [&](const std::string& more, int layers = 1) {
    return x3p(main_xml(axis('Z', 'A', 'D', 1e-6), "<DataList>" + more + "</DataList>", layers));
  };
  CHECK(shown(listed(datums + "<Datum>6</Datum>")) == kShown);
  CHECK_CONTAINS(shown(listed(datums)), "has 5 points, and not 6");
  CHECK_CONTAINS(shown(listed(datums + "<Datum>6;7</Datum>")), "its Datum 6");
  const auto layers = listed(datums + "<Datum>9</Datum>" + datums + "<Datum>6</Datum>", 2);
  CHECK_CONTAINS(shown(layers), R"(has 2 layers; set "band")");
  RasterOptions second;
  second.band = 2;
  CHECK(shown(layers, second) == kShown);
  CHECK(shown(x3p(main_xml(axis('Z', 'A', 'D', 1), kLink, 1,
                           axis('X', 'I', 'D', -2e-6) + axis('Y', 'I', 'D', -5e-6)),
                  doubles)) == "nan 2 1 6 5 4");
}

TEST_CASE_FIXTURE(ScanShop, "an X3P keeps its place, in micrometres or in the config's unit") {
  x3p(main_xml(axis('Z', 'A', 'L', 1e-6), kLink), packed_numbers(1, 2, 3, 4, 5, 6));
  CHECK(extent("t.x3p") == "10 to 14 x 5, mean 3.5 um");
  CHECK(extent("t.x3p", "", R"(, "units": "mm")") == "0.01 to 0.014 x 0.005, mean 0.0035 mm");
  CHECK(extent("t.x3p", R"(, "units": "mm")") == "1e-05 to 1.4e-05 x 5e-06, mean 3.5e-06 mm");
  x3p(main_xml(axis('Z', 'A', 'L', 1e-6), kLink, 1,
               axis('X', 'A', 'L', 2e-6, 1e-5) + axis('Y', 'I', 'D', 5e-6)),
      packed_numbers(0, 1, 1, 2, 2, 3, 0, 4, 1, 5, 2, 6));
  CHECK(extent("t.x3p") == "10 to 14 x 5, mean 3.5 um");
}

TEST_CASE_FIXTURE(ScanShop, "a faulty X3P is refused with its fault") {
  const std::string sound = main_xml(axis('Z', 'A', 'L', 1e-6), kLink);
  for (const auto& [from, to, message] : std::vector<std::array<std::string, 3>>{
           {">SUR<", ">PRF<", "line profile"},
           {"<SizeY>2", "<SizeY>1", "line profile"},
           {"<SizeY>2", "<SizeY>3", "fewer than the 36 bytes"},
           {"<SizeX>3", "<SizeX>2", "more than the 16 bytes"},
           {"<SizeX>3", "<SizeX>3000000000", "claims 3000000000 x 2"},
           {">L<", ">Q<", "its DataType"},
           {"2e-06", "0", "needs an Increment"},
           {"2e-06", "1e305", "too large"},
           {"data.bin", "other.bin", "is missing"},
           {"</Axes>", "", "is not XML"}}) {
    const std::string xml = std::string(sound).replace(sound.find(from), from.size(), to);
    CHECK_CONTAINS(shown(x3p(xml, packed_numbers(1, 2, 3, 4, 5, 6))), message);
  }
  write_zip("t.x3p", {{"a.xml", sound}});
  CHECK_CONTAINS(shown(path("t.x3p")), "has no main.xml");
}

TEST_CASE_FIXTURE(ScanShop, "an SDF gives the same heights in each version, as text or binary") {
  const auto text = [&](const char* version, const char* rest) {
    return shown(write("t.sdf", fmt::format("{}\r\n{}{}", version, kSdfHeader, rest)));
  };
  CHECK(text("aISO-1.0", "DataType = 7\n*\n1 2,0\nBAD 4\t5\n6\n*\nOperator = 7\n*\n") == kShown);
  CHECK(extent("t.sdf") == "0 to 4 x 5, mean 3.6 um");
  CHECK(text("aISO-2.0", "DataType = 5\n*\n1 2 -32768\n4 5 6") == kShown);
  CHECK(text("ABCR-1.0", "DataType = INTEGER ; a\nCompression = NULL\n*\n1 2 32767 4 5 6\n*") ==
        kShown);
  CHECK_CONTAINS(text("aISO-1.0", "DataType = 7\n*\n1 2 3 4 5\n*"), "has 5 of the 6 heights");
  CHECK_CONTAINS(text("aISO-1.0", "DataType = 7\n*\n1 2 3 4 5 6 7\n*"), "more than the 6");
  CHECK_CONTAINS(text("aISO-1.0", "DataType = 7\n*\n1 2 3\n4 x 6\n*"), "t.sdf:10");
  CHECK_CONTAINS(text("aISO-1.0", "DataType = 7\nCompression = 1\n*\n"), "is compressed");
  CHECK_CONTAINS(text("aISO-1.0", "*\n"), "has no DataType");

  const auto binary = [&](const char* version, auto columns, char type, const std::string& data) {
    return shown(write("t.sdf", version + std::string(34, '0') +
                                    packed_numbers(columns, decltype(columns){2}, 2e-6, 5e-6, 1e-6,
                                                   -1.0, '\0', type, '\0') +
                                    data));
  };
  const float least = std::numeric_limits<float>::lowest();
  CHECK(binary("bISO-1.0", std::uint16_t{3}, 6, packed_numbers(1, 2, INT32_MIN, 4, 5, 6)) ==
        kShown);
  CHECK(binary("bISO-2.0", 3U, 3, packed_numbers(1.F, 2.F, least, 4.F, 5.F, 6.F) + "a") == kShown);
  CHECK(binary("bBCR-1.0", std::uint16_t{3}, 0, "\1\2\xFF\4\5\6") == kShown);
  CHECK_CONTAINS(binary("bISO-2.0", 3U, 7, packed_numbers(1.0, 2.0)), "has 2 of the 6 heights");
  CHECK_CONTAINS(binary("bISO-2.0", 1U << 30U, 7, ""), "claims");
}

TEST_CASE_FIXTURE(ScanShop, "an instrument's own format is refused by name, with the way out") {
  using namespace std::string_literals;
  write_zip("t.plux", {{"index.xml", "<a/>"}});
  for (const auto& [name, start, maker] : std::vector<std::array<std::string, 3>>{
           {"t.dat", "\x88\x1B\x03\x6F", "Zygo MetroPro"},
           {"t.datx", "\x89HDF", "Zygo Mx"},
           {"t.asc", "Zygo ASCII Data File - Format 2\n", "Zygo ASCII"},
           {"t.opd", "\1\0Directory"s, "OPD"},
           {"t.OPDx", "VCA DATA", "OPDx"},
           {"t.sur", "DIGITAL SURF", "SUR"},
           {"t.plu", "Mon Jan 01", "PLU"},
           {"t.plux", read("t.plux"), "PLUX"},
           {"t.vk6", "BM", "VK6"},
           {"t.gwy", "GWYP", "Gwyddion file"}}) {
    write(name, start + std::string(8, '\0'));
    const auto reading = [&, file = name] { extent(file); };
    CHECK_CONTAINS(error_of(reading), maker);
    CHECK_CONTAINS(error_of(reading), "export the heights as X3P or SDF");
  }
}

}  // namespace bumpfit::test
