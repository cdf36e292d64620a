// EULUMDAT, which has one field on each line.
#include <fmt/format.h>

#include "core/io/photometry/table_text.hpp"

namespace bumpfit {

Photometry parse_eulumdat(TableFields fields) {
  const auto pass_over = [&](std::size_t lines, const char* what) {
    for (std::size_t k = 0; k < lines; ++k) fields.text(what);
  };
  pass_over(1, "the maker's name");
  fields.number("the type");
  const std::size_t symmetry = fields.count("the symmetry", 0, 4);
  const std::size_t planes = fields.count("the count of C-planes", 1);
  if (symmetry > 1 && planes % (symmetry == 2 ? 2 : 4) != 0)
    fields.fail(fmt::format("{} C-planes cannot have the symmetry {}", planes, symmetry));
  pass_over(1, "the step of the C-planes");
  const std::size_t rows = fields.count("the count of gamma angles", 2);
  pass_over(17, "the end of the luminaire's names and sizes");
  const double conversion = fields.number("the conversion factor", {0, kInfinity});
  pass_over(1, "the tilt");
  // Further sets are other lamps that the luminaire may hold.
  const std::size_t sets = fields.count("the count of lamp sets", 1);
  pass_over(2, "the lamps' count and type");
  const double lumens = fields.number("the lamps' flux", {0, kInfinity});
  pass_over(6 * sets - 3, "the end of the lamp sets");
  pass_over(10, "the end of the direct ratios");

  const std::vector<double> all = fields.angles("a C-plane", planes, 360);
  Photometry table;
  table.polar = fields.angles("a gamma angle", rows, 180);
  // A table that is symmetric about the plane from 90 to 270 degrees starts at 270.
  const std::size_t first = symmetry == 3 ? 3 * planes / 4 : 0;
  const std::array<std::size_t, 5> stored = {planes, 1, planes / 2 + 1, planes / 2 + 1,
                                             planes / 4 + 1};
  for (std::size_t k = 0; k < stored[symmetry]; ++k)
    table.planes.push_back(all[(first + k) % planes]);
  // The intensities are candela for each 1,000 lumens.
  table.candela = fields.intensities(rows * table.planes.size(), conversion * lumens / 1000);
  fields.finish();
  return all_round(table, {symmetry == 2 || symmetry == 4, symmetry >= 3});
}

}  // namespace bumpfit
