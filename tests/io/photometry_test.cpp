// Tables of a lamp's intensity.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "core/base/groups.hpp"
#include "core/io/photometry/photometry_file.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {
namespace {

/// It has the vertical angles 0 and 90, and a multiplier of 2.
std::string ies_table(int count, const std::string& planes, const std::string& candela) {
  return fmt::format(
      "IESNA:LM-63-2002\r\n[MORE] TILT=3\r\nTILT=NONE\r\n1 -1 2 2 {} 1 2 0 0 0\r\n1,1,5\r\n0 "
      "90\r\n{}\r\n{}\r\n",
      count, planes, candela);
}

/// It has four C-planes and the gamma angles 0 and 90. The first of its two lamps has 500 lumens.
std::string eulumdat_table(int symmetry, const std::string& intensities) {
  const auto ones = [](std::size_t count) {
    std::string lines;
    while (count-- > 0) lines += "1\n";
    return lines;
  };
  return fmt::format(
      "Maker\n1\n{}\n4\n90\n2\n90\n\nname\n\n\n\n{}1,"
      "0\n0\n2\n1\nLED\n500\n3000\n80\n5\n1\nLED\n900\n{}"
      "0\n90\n180\n270\n0\n90\n{}",
      symmetry, ones(11), ones(13), intensities);
}

}  // namespace

TEST_CASE("both formats unfold each of their symmetries") {
  Sandbox box;
  const auto round_rim = [&](const std::string& text) {
    const Photometry table = read_photometry(box.write("lamp", text));
    return by_index(5, [&](int k) { return table.at({90, k < 4 ? 90.0 * k : 315}); });
  };
  using Rim = std::vector<double>;
  CHECK(round_rim(ies_table(1, "0", "9 1")) == Rim{2, 2, 2, 2, 2});
  CHECK(round_rim(ies_table(2, "0 90", "9 1 9 2")) == Rim{2, 4, 2, 4, 3});
  CHECK(round_rim(ies_table(3, "0 90 180", "9 1 9 2 9 3")) == Rim{2, 4, 6, 4, 3});
  CHECK(round_rim(ies_table(3, "90 180 270", "9 1 9 2 9 3")) == Rim{4, 2, 4, 6, 5});
  CHECK(round_rim(ies_table(4, "0 90 180 270", "9 1 9 2 9 3 9 4")) == Rim{2, 4, 6, 8, 5});
  CHECK(round_rim(eulumdat_table(0, "9\n2\n9\n4\n9\n6\n9\n8\n")) == Rim{1, 2, 3, 4, 2.5});
  CHECK(round_rim(eulumdat_table(1, "9\n2,5\n\n")) == Rim(5, 1.25));
  CHECK(round_rim(eulumdat_table(2, "9\n2\n9\n4\n9\n6\n")) == Rim{1, 2, 3, 2, 1.5});
  CHECK(round_rim(eulumdat_table(3, "9\n2\n9\n4\n9\n6\n")) == Rim{2, 3, 2, 1, 1.5});
  CHECK(round_rim(eulumdat_table(4, "9\n2\n9\n4\n")) == Rim{1, 2, 1, 2, 1.5});
}

TEST_CASE("a table that is written reads back, with the flux of its formula") {
  Photometry table{by_index(91, [](double k) { return k; }), {0, 120, 240, 360}, {}};
  table.candela = row_by_row(91, 4, [](double polar, double plane) {
    return (plane == 1 ? 400 : 100) * std::cos(polar * kRadiansPerDegree);
  });
  Sandbox box;
  const Photometry read = read_photometry(box.write("a.ies", encode_ies(table, 700, {})));
  CHECK(std::abs(read.flux() / (200 * kPi) - 1) < 1e-4);
  CHECK(std::abs(read.at({60, 60}) - 125) < 1e-3);
  CHECK(read.at({91, 0}) == 0);
}

TEST_CASE("a bad table is refused with its line") {
  Sandbox box;
  std::string type_b = ies_table(1, "0", "9 1");
  type_b.replace(type_b.find("1 2 0 0 0"), 1, "2");
  const std::vector<std::pair<std::string, const char*>> cases = {
      {ies_table(1, "0", "9"), "8: the file ends before an intensity"},
      {ies_table(1, "0", "9 1\n7"), "9: has more numbers"},
      {ies_table(1, "0", "9 -1"), "8: an intensity is -1, below 0"},
      {ies_table(1, "0", "9 nan"), "8: expected a number for an intensity"},
      {ies_table(1, "0", "0 0"), "has no light"},
      {ies_table(2, "90 0", "9 1 9 1"), "7: a horizontal angle of 0 follows 90"},
      {ies_table(2, "0 45", "9 1 9 1"), "7: the horizontal angles must run"},
      {type_b, "4: has photometry of type A or B"},
      {eulumdat_table(5, ""), "3: the symmetry is 5, above 4"},
      {eulumdat_table(0, "9\n2\n"), "ends before an intensity"},
      {"", "is neither an IES file"}};
  for (const auto& bad : cases)
    CHECK_CONTAINS(error_of([&] { read_photometry(box.write("a.ies", bad.first)); }), bad.second);
}

}  // namespace bumpfit::test
