// IES LM-63, from 1986 to 2019, with photometry of type C.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/io/photometry/photometry_file.hpp"
#include "core/io/photometry/table_text.hpp"

namespace bumpfit {

Photometry parse_ies(TableFields fields, std::string_view tilt) {
  // How the flux changes as the lamp is tilted does not shape its light, so that is passed over.
  if (lowered(tilt) == "include") {
    fields.number("the lamp's geometry");
    for (std::size_t k = 2 * fields.count("the count of tilts", 0); k > 0; --k)
      fields.number("a tilt or its factor");
  }
  fields.number("the count of lamps");
  fields.number("the lumens of a lamp");
  double factor = fields.number("the multiplier", {0, kInfinity});
  const std::size_t rows = fields.count("the count of vertical angles", 2);
  const std::size_t planes = fields.count("the count of horizontal angles", 1);
  if (fields.count("the photometric type", 1, 3) != 1)
    fields.fail("has photometry of type A or B; convert it to type C, which is 1 here");
  fields.count("the unit of length", 1, 2);
  for (const char* size : {"the width", "the length", "the height"}) fields.number(size);
  factor *= fields.number("the ballast factor", {0, kInfinity});
  // The meaning of the next number differs between the editions.
  fields.number("the field after the ballast factor");
  fields.number("the watts");

  Photometry table;
  table.polar = fields.angles("a vertical angle", rows, 180);
  table.planes = fields.angles("a horizontal angle", planes, 360);
  // The range of the planes tells the symmetry. Some makers leave the last of a full turn out.
  const Range range{table.planes.front(), table.planes.back()};
  const bool is_quarter = range.low == 0 && range.high == 90;
  const TableMirrors mirrors{is_quarter || (range.low == 0 && range.high == 180),
                             is_quarter || (range.low == 90 && range.high == 270)};
  if (planes > 1 && !mirrors.at_0 && !mirrors.at_90 && range.size() <= 180)
    fields.fail("the horizontal angles must run from 0 to 90, 180 or 360, or from 90 to 270");
  table.candela = fields.intensities(rows * planes, factor);
  fields.finish();
  return all_round(table, mirrors);
}

std::string encode_ies(const Photometry& table, double lumens, Point opening) {
  // This keeps every line within the 132 characters that old readers take.
  constexpr std::size_t kPerLine = 10;
  std::string text = fmt::format(
      "IESNA:LM-63-2002\r\n[TEST] Traced from the design, and not measured\r\n[TESTLAB] bumpfit\r\n"
      "[ISSUEDATE] None\r\n[MANUFAC] None\r\n[LUMINAIRE] A lamp behind a freeform part\r\n"
      "TILT=NONE\r\n1 {:.3f} 1 {} {} 1 2 {:.6f} {:.6f} 0\r\n1 1 0\r\n",
      lumens, table.polar.size(), table.planes.size(), opening.y, opening.x);
  const auto add = [&](std::span<const double> list) {
    for (std::size_t k = 0; k < list.size(); ++k) {
      text += fmt::format("{:.3f}{}", list[k],
                          (k + 1) % kPerLine == 0 || k + 1 == list.size() ? "\r\n" : " ");
    }
  };
  add(table.polar);
  add(table.planes);
  for (std::size_t k = 0; k < table.planes.size(); ++k)
    add(std::span(table.candela).subspan(k * table.polar.size(), table.polar.size()));
  return text;
}

}  // namespace bumpfit
